"""The `[species]` section."""

from aerostrata.config.section import Section


class Species(Section):
    """Profiles of eight species."""
