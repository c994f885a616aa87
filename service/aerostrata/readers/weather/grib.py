"""Weather and aerosol models as GRIB 1 or 2. Needs the `grib` extra."""

from collections.abc import Iterator

from aerostrata.errors import MissingExtraError
from aerostrata.observations.base import Observation
from aerostrata.readers.format import Format, Reading
from aerostrata.readers.source import Source


def _recognises(source: Source) -> bool:
    # A bulletin's short heading may come first.
    start = source.data.find(b"GRIB", 0, 128)
    return start >= 0 and source.data[start + 7 : start + 8] in {b"\x01", b"\x02"}


def _read(source: Source, reading: Reading) -> Iterator[Observation]:
    try:
        from aerostrata.readers.weather.grid_grib import cells
    except (ImportError, RuntimeError):  # The second: the bindings are there, but not the library.
        raise MissingExtraError("reading GRIB", "grib") from None
    from aerostrata.readers.priors.model_aerosol import AEROSOL_FIELDS, aerosol_in
    from aerostrata.readers.weather.model_weather import WEATHER_FIELDS, weather_in

    for cell in cells(source.data, WEATHER_FIELDS | AEROSOL_FIELDS, reading):
        yield from weather_in(cell, reading)
        yield from aerosol_in(cell, reading)


FORMATS = (
    Format(
        name="grib",
        title="GRIB 1 and 2 (ERA5, ECMWF, CAMS, GFS); needs the `grib` extra",
        content="weather and aerosol in the station's cell",
        tested_on_real_files=True,
        recognises=_recognises,
        read=_read,
    ),
)
