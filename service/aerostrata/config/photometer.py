"""The `[photometer]` section."""

from aerostrata.config.section import Section


class Photometer(Section):
    """Sun photometers and FTIR spectrometers."""
