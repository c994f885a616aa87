"""Results of typing and of the conversion to mass."""

from dataclasses import dataclass

from aerostrata.arrays import Floats, Ints
from aerostrata.pipeline.results.base import Result


@dataclass(frozen=True, kw_only=True, eq=False)
class Mass(Result):
    """The best estimate of dry mass. Arrays are (time, height), in ug m-3 or, for optics, m-1."""

    description = "PM2.5 profile"

    #: Non-negative, and the sum of the next three.
    pm25: Floats
    pm25_uncertainty: Floats
    anthropogenic: Floats
    anthropogenic_uncertainty: Floats
    fine_dust: Floats
    fine_dust_uncertainty: Floats
    sea_salt: Floats
    sea_salt_uncertainty: Floats
    #: Mass between 2.5 and 10 um; 0 where the lidar sees none.
    coarse: Floats
    #: All particles at 532 nm, ambient and dried.
    extinction: Floats
    extinction_uncertainty: Floats
    extinction_dry: Floats
    extinction_dry_uncertainty: Floats
    flags: Ints
