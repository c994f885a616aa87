"""The `[monitor]` section."""

from aerostrata.config.section import Section


class Monitor(Section):
    """Monitors at the ground."""
