"""Stages for channels that only some lidars have: polarization, fluorescence, water vapour."""

from aerostrata.pipeline.stage import Stage

STAGES: tuple[Stage, ...] = ()
