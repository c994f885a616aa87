"""Readers of satellite overpasses."""

#: Reader modules in the order in which they are tried. Each has a tuple `FORMATS`.
MODULES: tuple[str, ...] = ("overpass",)
