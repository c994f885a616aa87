"""Results of checking the lidar's clock against the sun."""

from dataclasses import dataclass

from aerostrata.arrays import Floats
from aerostrata.pipeline.results.base import Result
from aerostrata.times import DAY


@dataclass(frozen=True, kw_only=True, eq=False)
class SkySamples(Result):
    """An hour's sky brightness in steps of a few minutes."""

    latitude: float
    longitude: float
    #: Each (sample).
    time: Floats
    count_rate_hz: Floats
    analog_noise_v: Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class PlausibleClock(Result):
    """Nothing in the sky light around this day contradicts the files' times."""

    period = DAY
