"""Results that describe the station's place and its air."""

from dataclasses import dataclass

from aerostrata.arrays import Floats, Ints
from aerostrata.pipeline.results.base import Result


@dataclass(frozen=True, kw_only=True, eq=False)
class Air(Result):
    """The hour's weather on the context's heights. There is always one, if only assumed."""

    description = "weather profile"

    #: Each (height) and finite: Pa, K, % over water.
    pressure_pa: Floats
    temperature_k: Floats
    relative_humidity: Floats
    relative_humidity_uncertainty: Floats
    #: Each (height), NaN where unknown: m s-1, and Pa s-1 positive downward.
    wind_u: Floats
    wind_v: Floats
    omega: Floats
    #: (height): `STANDARD_ATMOSPHERE` and `ASSUMED_HUMIDITY` bits.
    flags: Ints
    source: str
