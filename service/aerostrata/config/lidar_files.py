"""The `[lidar]` keys that decide how files are read. Changing one has the files read again."""

from aerostrata.config.section import Section, TimeZone


class LidarFiles(Section):
    """How to read the lidar's files."""

    timezone: TimeZone | None = None
    """Clock of formats that state none. If left out, UTC is taken and checked against sky light."""
    dark_folders: tuple[str, ...] = ("dark", "darks", "dark_*", "*_dark", "darkcurrent")
    """Patterns of folder names that hold dark measurements, in any letter case."""
