"""Stages from particle optics to aerosol type and PM2.5."""

from aerostrata.pipeline.stage import Stage

STAGES: tuple[Stage, ...] = ()
