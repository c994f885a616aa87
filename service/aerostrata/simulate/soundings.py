"""Radiosondes through a scene, in the University of Wyoming's CSV layout."""

import numpy as np

from aerostrata.physics.humidity import ZERO_CELSIUS, dew_point, mixing_ratio
from aerostrata.simulate.scene import Scene
from aerostrata.simulate.truth import atmosphere
from aerostrata.times import DAY, utc

_HEADER = (
    "time,longitude,latitude,pressure_hPa,geopotential height_m,temperature_C,"
    "dew point temperature_C,ice point temperature_C,relative humidity_%,humidity wrt ice_%,"
    "mixing ratio_g/kg,wind direction_degree,wind speed_m/s\n"
)
_HEIGHTS_M = np.concatenate([np.arange(0, 5000, 50.0), np.arange(5000, 25001, 500.0)])
_EARTH_RADIUS_M = 6_356_766.0


def sounding_file(scene: Scene, launch: float) -> bytes:
    """Return the sounding launched at a POSIX time. Each sonde has its own humidity bias of 4 %."""
    truth = atmosphere(scene, launch, _HEIGHTS_M)
    bias = 1 + 0.04 * scene.wander("sonde", truth.time, DAY / 10)
    pressure, temperature = truth.pressure_pa[0], truth.temperature_k[0]
    humidity = np.clip(truth.relative_humidity[0] * bias, 1, 100)
    altitude = scene.altitude_m + _HEIGHTS_M
    columns = (
        pressure / 100,
        altitude * _EARTH_RADIUS_M / (_EARTH_RADIUS_M + altitude),
        temperature - ZERO_CELSIUS,
        dew_point(humidity, temperature) - ZERO_CELSIUS,
        humidity,
        1e3 * mixing_ratio(humidity, pressure, temperature),
        np.degrees(np.arctan2(-truth.wind_u[0], -truth.wind_v[0])) % 360,
        np.hypot(truth.wind_u[0], truth.wind_v[0]),
    )
    row = (
        f"{utc(launch):%Y-%m-%d %H:%M:%S},{scene.longitude:.4f},{scene.latitude:.4f},"
        "{:6.1f},{:5.0f},{:5.1f},{:5.1f},     ,{:3.0f},   ,{:5.2f},{:3.0f},{:4.1f}\n"
    )
    return (_HEADER + "".join(row.format(*level) for level in zip(*columns, strict=True))).encode()
