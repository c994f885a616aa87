"""Stages for channels that only some lidars have: polarization, fluorescence, water vapour."""

from aerostrata.pipeline.stage import NOW, Stage, Window
from aerostrata.times import DAY

_INPUTS = dict.fromkeys(("place", "air", "signals", "optics"), NOW)

STAGES: tuple[Stage, ...] = (
    Stage(
        name="clean_air",
        function="aerostrata.pipeline.optional_channels.pairs:sample_clean_air",
        results=_INPUTS,
    ),
    Stage(
        name="depolarization",
        function="aerostrata.pipeline.optional_channels.depolarization:run",
        observations={"lidar": NOW},
        results={**_INPUTS, "clean_air": Window(back=7 * DAY)},
        assets=("depolarization",),
        publishes="profiles",
    ),
    Stage(
        name="fluorescence",
        function="aerostrata.pipeline.optional_channels.fluorescence:run",
        observations={"lidar": NOW},
        results=_INPUTS,
        publishes="profiles",
    ),
    Stage(
        name="vapour_sample",
        function="aerostrata.pipeline.optional_channels.humidity:sample",
        results=_INPUTS,
    ),
    Stage(
        name="humidity",
        function="aerostrata.pipeline.optional_channels.humidity:run",
        observations={"lidar": NOW},
        results={**_INPUTS, "vapour_sample": Window(back=7 * DAY)},
        publishes="profiles",
    ),
)
