"""The keys of `[photometer]` that decide how its files are read."""

from aerostrata.config.section import Section, TimeZone


class PhotometerFiles(Section):
    """How photometer and FTIR files are read."""

    site: str | None = None
    """The AERONET site to take from files that hold several. By default, the nearest."""
    timezone: TimeZone = "UTC"
    """Zone of the times in FTIR tables, unless they carry an offset. AERONET is always UTC."""
