"""A small trace of each instrument's presence, which outlives its bulky records."""

from dataclasses import dataclass

from aerostrata.observations.base import Observation


@dataclass(frozen=True, kw_only=True, eq=False)
class Sighting(Observation):
    """An instrument measured at `site` in the hour that opens at `start`."""

    stream = "site"
    section = "station"
    per_record = ()

    is_lidar: bool
