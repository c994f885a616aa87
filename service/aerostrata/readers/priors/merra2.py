"""MERRA-2 aerosol diagnostics (M2T1NXAER), and GEOS-FP's, which have the same layout."""

from collections.abc import Iterator
from dataclasses import replace

from aerostrata.errors import NoDataError
from aerostrata.observations.base import Observation
from aerostrata.readers.format import Format, Reading
from aerostrata.readers.source import Source
from aerostrata.times import HOUR


def _recognises(source: Source) -> bool:
    return source.has_variables("lat", "lon", "time") and any(
        name.endswith("EXTTAU") for name in source.netcdf.variables
    )


def _read(source: Source, reading: Reading) -> Iterator[Observation]:
    from aerostrata.readers.priors.model_aerosol import AEROSOL_FIELDS, aerosol_in
    from aerostrata.readers.weather.grid_netcdf import cells

    name = str(getattr(source.netcdf, "Filename", ""))
    if "tavgM" in name or "tavgU" in name:
        raise NoDataError("a monthly mean is no hour's value; download the hourly M2T1NXAER")
    half = HOUR * (1.5 if "tavg3" in name else 0 if "inst" in name else 0.5)
    model = "GEOS-FP" if name.startswith("GEOS.fp") else "MERRA-2"
    for cell in cells(source.netcdf, AEROSOL_FIELDS, model, reading):
        for prior in aerosol_in(cell, reading):
            # A mean is stamped with the middle of its period.
            yield replace(prior, start=prior.start - half, end=prior.end + half)


FORMATS = (
    Format(
        name="merra2",
        title="MERRA-2 aerosol diagnostics (M2T1NXAER)",
        content="optical depth by species (the real sample has the total only)",
        tested_on_real_files=True,
        recognises=_recognises,
        read=_read,
    ),
)
