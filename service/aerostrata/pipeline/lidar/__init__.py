"""Stages from lidar records to particle optics."""

from aerostrata.pipeline.stage import Stage

SIGNAL_STAGES: tuple[Stage, ...] = ()
OPTICS_STAGES: tuple[Stage, ...] = ()
