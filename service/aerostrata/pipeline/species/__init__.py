"""Stages that retrieve profiles of eight species."""

from aerostrata.pipeline.stage import Stage

STAGES: tuple[Stage, ...] = ()
