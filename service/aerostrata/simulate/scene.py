"""What happens over a simulated station, as a pure function of time."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from aerostrata.arrays import Floats
from aerostrata.physics.sun import solar_elevation
from aerostrata.simulate.aerosols import TYPES, AerosolType
from aerostrata.times import DAY, HOUR

_WAVES = 12


@dataclass(frozen=True, kw_only=True)
class Scene:
    """A place and its climate. The default is a mixed season in Beijing."""

    seed: int = 0
    latitude: float = 39.96
    longitude: float = 116.31
    altitude_m: float = 50.0
    #: Factors on the usual amount of each aerosol; 0 leaves it out.
    pollution: float = 1.0
    desert_dust: float = 1.0
    mineral_dust: float = 1.0
    marine: float = 0.0
    smoke: float = 0.0
    #: Whether there are spells of cloud (some with rain) and of fog.
    clouds: bool = True
    fog: bool = True
    #: Instead of spells at random, every day has lofted dust and a cloud, and every night turns
    #: from dust to pollution.
    showcase: bool = False
    types: Mapping[str, AerosolType] = field(default_factory=lambda: TYPES)

    def wander(self, name: str, time: Floats, period_s: float) -> Floats:
        """Return smooth noise of mean 0 and variance 1, fixed by the seed and the name."""
        frequency, phase = _waves(self.seed, name)
        angle = np.multiply.outer(time / period_s, frequency) + phase
        return np.asarray(np.sin(angle).sum(axis=-1) * np.sqrt(2 / _WAVES))

    def solar_hour(self, time: Floats) -> Floats:
        """Return the local mean solar time in hours, from 0 to 24."""
        return (time / HOUR + self.longitude / 15) % 24


@dataclass(frozen=True, kw_only=True)
class Spells:
    """How far each kind of episode has set in, from 0 to 1, and the level of pollution."""

    #: Dry PM2.5 in ug m-3 that a mixing layer 1 km deep would have.
    pollution: Floats
    lofted_dust: Floats
    low_dust: Floats
    mineral_dust: Floats
    cloud: Floats
    rain: Floats
    fog: Floats


def step(value: Floats, low: Floats | float, high: Floats | float) -> Floats:
    """Return 0 below `low`, 1 above `high`, and a smooth rise between."""
    x = np.clip((value - low) / (high - low), 0, 1)
    return np.asarray(x * x * (3 - 2 * x))


def convection(scene: Scene, time: Floats) -> Floats:
    """Return how far the mixing layer has grown: 0 at night, 1 in the afternoon."""
    hour = scene.solar_hour(time)
    noon, midnight = (
        np.sin(np.radians(solar_elevation(moment, scene.latitude, scene.longitude)))
        for moment in (time + (12 - hour) * HOUR, time - hour * HOUR)
    )
    sunset_cosine = np.clip((noon + midnight) / np.minimum(midnight - noon, -1e-6), -0.85, 0.7)
    half_day = np.degrees(np.arccos(sunset_cosine)) / 15
    return step(hour, 13 - half_day, 14.0) * (1 - step(hour, 11 + half_day, 13 + half_day))


def spells(scene: Scene, time: Floats) -> Spells:
    """Return the episodes under way at POSIX times."""
    return _showcase(scene, time) if scene.showcase else _season(scene, time)


def _season(scene: Scene, time: Floats) -> Spells:
    hour = scene.solar_hour(time)
    dust = scene.wander("dust", time, 7 * DAY)
    front = scene.wander("front", time, 3 * DAY)
    rain = (front > 1.75) & scene.clouds
    broken = front + 0.3 * scene.wander("gaps", time, HOUR / 2)
    low_dust = step(dust + 0.5 * scene.wander("descent", time, 2 * DAY), 0.4, 1.4)
    haze = 0.6 * scene.wander("haze", time, 6 * DAY) + 0.15 * scene.wander("plumes", time, DAY / 3)
    damp = scene.wander("moisture", time, 5 * DAY) > 1.4
    return Spells(
        pollution=30 * np.exp(haze) * (1 - 0.6 * low_dust) * (1 - 0.6 * step(front, 1.5, 2.0)),
        lofted_dust=step(dust, -0.1, 1.0),
        low_dust=low_dust,
        mineral_dust=step(scene.wander("mineral dust", time, 4 * DAY), 0.6, 1.6),
        cloud=1.0 * (((broken > 1.1) & scene.clouds) | rain),
        rain=1.0 * rain,
        fog=1.0 * (damp & (hour > 3) & (hour < 7.5) & scene.fog),
    )


def _showcase(scene: Scene, time: Floats) -> Spells:
    hour = scene.solar_hour(time)
    since_noon = (hour - 12) % 24
    low_dust = step(since_noon, 2.0, 6.0) * (1 - step(since_noon, 10.5, 14.0))
    haze = np.exp(0.15 * scene.wander("haze", time, 2 * DAY))
    never = np.zeros_like(time)
    return Spells(
        pollution=38 * haze * (1 - 0.9 * low_dust),
        lofted_dust=0.75 + 0.25 * np.tanh(scene.wander("dust", time, DAY)),
        low_dust=low_dust,
        mineral_dust=never,
        cloud=1.0 * ((hour > 12.6) & (hour < 15) & scene.clouds),
        rain=never,
        fog=never,
    )


@cache
def _waves(seed: int, name: str) -> tuple[Floats, Floats]:
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    octaves = (np.arange(_WAVES) + rng.random(_WAVES)) / _WAVES * 3 - 1.5
    return 2 * np.pi * 2**octaves, rng.uniform(0, 2 * np.pi, _WAVES)
