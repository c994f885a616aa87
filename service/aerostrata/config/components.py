"""The `[components]` section."""

from aerostrata.config.section import Section


class Components(Section):
    """Chemical composition of PM2.5."""
