"""The `[lidar]` keys that decide how files are read. Changing one has the files read again."""

from pydantic import Field

from aerostrata.config.section import Section, TimeZone


class LidarFiles(Section):
    """How to read the lidar's files."""

    timezone: TimeZone | None = None
    """Clock of formats that state none. If left out, UTC is taken and checked against sky light."""
    dark_folders: tuple[str, ...] = ("dark", "darks", "dark_*", "*_dark", "darkcurrent")
    """Patterns of folder names that hold dark measurements, in any letter case."""
    zenith_deg: float | None = Field(None, ge=0, lt=90)
    """The beam's angle from the vertical. It replaces the angle in the files."""
