"""Stages that describe the air over the station."""

from aerostrata.pipeline.stage import Stage

STAGES: tuple[Stage, ...] = ()
