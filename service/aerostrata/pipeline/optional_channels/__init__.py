"""Stages for channels that only some lidars have: polarization, fluorescence, water vapour."""

from aerostrata.pipeline.stage import NOW, Stage

STAGES: tuple[Stage, ...] = (
    Stage(
        name="humidity",
        function="aerostrata.pipeline.optional_channels.humidity:run",
        results={"air": NOW},
        publishes="profiles",
    ),
)
