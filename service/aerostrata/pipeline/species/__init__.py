"""Stages that retrieve profiles of eight species."""

from aerostrata.pipeline.stage import NOW, Priority, Stage, Window
from aerostrata.times import DAY, HOUR

_EARLIER = ("place", "air", "signals", "optics", "depolarization", "humidity", "mass")

STAGES: tuple[Stage, ...] = (
    Stage(
        name="species",
        function="aerostrata.pipeline.species.station:run",
        observations={
            "lidar": NOW,
            "aod": NOW,
            "intensity": NOW,
            "inversion": Window(back=3 * HOUR),
        },
        results={**dict.fromkeys(_EARLIER, NOW), "langley": Window(back=60 * DAY, ahead=-DAY)},
        assets=("species",),
        publishes="species",
        priority=Priority.SIDELINE,
    ),
    Stage(
        name="overpass",
        function="aerostrata.pipeline.species.overpass:run",
        anchors=("overpass",),
        observations={"overpass": NOW},
        assets=("species",),
        publishes="overpass",
        priority=Priority.SIDELINE,
    ),
)
