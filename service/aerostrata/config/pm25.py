"""The `[pm25]` section."""

from aerostrata.config.section import Section


class Pm25(Section):
    """Aerosol typing and the conversion to mass."""
