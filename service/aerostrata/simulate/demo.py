"""The station that `aerostrata demo` runs."""

from collections.abc import Iterator

from aerostrata.simulate.inbox import inbox_files, station_toml
from aerostrata.simulate.lidar import Instrument
from aerostrata.simulate.scene import Scene

SCENE = Scene(showcase=True)
INSTRUMENT = Instrument()
STATION_TOML = station_toml(SCENE, INSTRUMENT, "demo") + '\n[column]\nsite_type = "urban"\n'


def demo_files(start: float, end: float) -> Iterator[tuple[str, bytes]]:
    """Yield the path and content of each inbox file completed after `start` and by `end`."""
    return inbox_files(SCENE, INSTRUMENT, start, end)
