"""Stages from photometer records to the column's composition."""

from aerostrata.pipeline.stage import Stage

STAGES: tuple[Stage, ...] = ()
