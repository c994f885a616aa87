"""Where the station is."""

from dataclasses import dataclass

from aerostrata.pipeline.results.base import Result


@dataclass(frozen=True, kw_only=True, eq=False)
class Place(Result):
    """The station's position: the station file's, or else that in the instrument's files."""

    description = "station position"

    #: Degrees north and east; None if nobody says.
    latitude: float | None
    longitude: float | None
    #: Of the ground above sea level; 0 if nobody says.
    altitude_m: float
    altitude_known: bool = True
    #: The files were written by the simulator.
    simulated: bool = False
