"""The `[weather]` section."""

from aerostrata.config.section import Section


class Weather(Section):
    """Weather profiles, surface weather and aerosol models."""
