"""The `[column]` section."""

from aerostrata.config.section import Section


class Column(Section):
    """Composition of the column."""
