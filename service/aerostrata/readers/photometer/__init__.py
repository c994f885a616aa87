"""Readers of sun-photometer and FTIR files."""

#: Reader modules in the order in which they are tried. Each has a tuple `FORMATS`.
MODULES: tuple[str, ...] = ("aeronet_inversion", "aeronet_aod", "ftir")
