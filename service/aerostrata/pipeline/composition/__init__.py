"""Stages from PM2.5 to its chemical components."""

from aerostrata.pipeline.stage import Stage

STAGES: tuple[Stage, ...] = ()
