"""What all AERONET files share: the site, the data level, and what a row's time stands for."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from aerostrata.arrays import Bools, Floats
from aerostrata.errors import ForeignSiteError
from aerostrata.observations.base import Site
from aerostrata.physics.geodesy import distance_km
from aerostrata.readers.format import Reading
from aerostrata.readers.photometer.channels import series
from aerostrata.readers.source import Source
from aerostrata.readers.table import Table, key, read_table
from aerostrata.times import DAY

DATE = re.compile(r"date\(dd[:-]mm[:-]y+\)")
CLOCK = "time(hh:mm:ss)"

_NAME = ("aeronet_site_name", re.compile(r"(aeronet)*site"))
_LATITUDE = r"(site)?latitude\(degrees\)"
_LONGITUDE = r"(site)?longitude\(degrees\)"
_ELEVATION = r"(site)?elevation\(m\)"
_LEVEL = r"(inversion)?dataqualitylevel|level|datatype"
_DAY_FRACTION = r"dayofyear\(fraction\)|julianday"
_SHARED = re.compile(
    f"(aeronet)*site(name)?|{_LATITUDE}|{_LONGITUDE}|{_ELEVATION}|{_LEVEL}|{_DAY_FRACTION}|dayofyear"
)
_NUMBER = r"=(-?\d+(?:\.\d+)?)"


class Identity(TypedDict):
    """The fields that every observation of AERONET has."""

    instrument: str
    site: Site
    quality_level: float
    start: Floats
    end: Floats


@dataclass(frozen=True)
class SiteRows:
    """One site's rows."""

    table: Table
    identity: Identity


def read_sites(
    source: Source, reading: Reading, keep: Callable[[str], object]
) -> Iterator[SiteRows]:
    """Yield the rows of the station's site, with the columns that `keep` wants."""
    if b"<br>" in source.data[:8192]:
        # The web service answers with a web page unless it is asked not to.
        plain = re.sub(rb"<[^<>]{0,200}>", b"", source.data.replace(b"<br>", b"\n"))
        source = Source(source.path, plain, growing=source.growing)
    table = read_table(
        source, reading, DATE, CLOCK, keep=lambda name: _SHARED.fullmatch(name) or keep(name)
    )
    table, time = table.timed(DATE, CLOCK, zone="UTC", order="day-first")
    preamble = "\n".join(table.header.preamble)
    daily = "dailyaverage" in key(preamble) or any(
        key(heading).startswith("n[") for heading in table.header.headings
    )
    agreed = _agrees_with_day_number(table, time, daily=daily)
    if not agreed.all():
        reading.note(f"dropped {np.sum(~agreed)} rows whose time contradicts their day of the year")
    table, time = table.select(agreed), time[agreed]
    # A daily mean is stamped at noon or at midnight, but stands for the whole UTC day.
    start = time - time % DAY if daily else time
    names = table.text(_NAME) if _NAME in table else np.full(len(table), "")
    position = np.column_stack(
        [
            series(table, _LATITUDE, (-90, 90)),
            series(table, _LONGITUDE, (-180, 360)),
            series(table, _ELEVATION, (-500, 9000)),
        ]
    )
    unique, group = np.unique(names, return_inverse=True)
    members = np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group)))
    sites = {
        _site(str(name), position[rows], preamble): rows
        for name, rows in zip(unique, members, strict=False)
    }
    for site in _chosen(list(sites), reading):
        rows = table.select(sites[site])
        yield SiteRows(
            rows,
            Identity(
                instrument=f"AERONET {site.name}".strip(),
                site=site,
                quality_level=_level(rows, preamble),
                start=start[sites[site]],
                end=start[sites[site]] + (DAY if daily else 0),
            ),
        )


def _agrees_with_day_number(table: Table, time: Floats, *, daily: bool) -> Bools:
    """A row states its time twice, which shows up damage, and a swapped day and month."""
    year = time.astype(np.int64).astype("datetime64[s]").astype("datetime64[Y]")
    day = (time - year.astype("datetime64[s]").astype(np.int64)) / DAY + 1
    fraction, whole = (series(table, name, (1, 367)) for name in (_DAY_FRACTION, "dayofyear"))
    wrong = np.abs(np.floor(day) - whole) > 0
    # The tolerance allows for a copy that was rounded to two decimals.
    return np.asarray(~(wrong | (np.abs(day - fraction) > (1 if daily else 0.006))))


def _site(name: str, position: Floats, preamble: str) -> Site:
    """Return the site from its rows or, in Version 2, from the lines above them."""
    located = position[np.isfinite(position[:, :2]).all(axis=1)]
    stated = [re.search(rf"\b{word}{_NUMBER}", preamble) for word in ("lat", "long", "elev")]
    middle = [float(found[1]) if found else np.nan for found in stated]
    if len(located):
        middle = np.sort(located, axis=0)[len(located) // 2].tolist()
    latitude, longitude, altitude = (value if np.isfinite(value) else None for value in middle)
    titled = re.search(r"Locations?=([\w.-]+)", preamble)
    name = name or (titled[1] if titled else "")
    return Site(name=name, latitude=latitude, longitude=longitude, altitude_m=altitude)


def _chosen(sites: list[Site], reading: Reading) -> list[Site]:
    station, wanted = reading.config.station, reading.config.photometer.site
    listed = ", ".join(site.name[:40] for site in sites[:6]) + (", ..." if len(sites) > 6 else "")
    if wanted is not None and sites:
        named = [site for site in sites if key(site.name) in {key(wanted), ""}]
        if not named:
            raise ForeignSiteError(f"holds {listed}, but photometer.site is {wanted!r}")
        return named[-1:]
    if len(sites) < 2:
        return sites
    distances = {
        site: distance_km(station.latitude, station.longitude, site.latitude, site.longitude)
        for site in sites
        if site.latitude is not None and site.longitude is not None
        if station.latitude is not None and station.longitude is not None
    }
    if distances:
        return [min(distances, key=distances.__getitem__)]
    reading.need(
        f"the file holds {len(sites)} sites ({listed})",
        "photometer.site, or station.latitude and station.longitude,",
    )
    return sites


def _level(table: Table, preamble: str) -> float:
    """Return the data level. Data that do not state theirs count as unscreened."""
    column = re.compile(_LEVEL)
    texts = [preamble, *(sorted(set(table.text(column))) if column in table else ())]
    found = re.search(r"lev(?:el)?[ _]?([12])[.,]?([05])", "\n".join(texts), re.IGNORECASE)
    return float(f"{found[1]}.{found[2]}") if found else 1.0
