"""The true atmosphere of a scene, on any times and heights."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from aerostrata.arrays import Floats
from aerostrata.physics.atmosphere import DRY_AIR_CONSTANT, GRAVITY
from aerostrata.simulate.aerosols import Particles
from aerostrata.simulate.scene import Scene, Spells, convection, spells, step
from aerostrata.times import DAY

_LAPSE_RATE = 6.2e-3
_TROPOPAUSE_M = 11_500.0
_CLOUD_DEPTH_M = 300.0
_FOG_DEPTH_M = 220.0


@dataclass(frozen=True, kw_only=True)
class Truth:
    """Arrays are (time, height) unless marked. Optics are of aerosol alone, without droplets."""

    #: (time) in POSIX seconds, and (height) in metres above ground.
    time: Floats
    height_m: Floats
    #: By type: `pollution`, `desert_dust`, `mineral_dust`, `marine`, `smoke`.
    particles: dict[str, Particles]
    pressure_pa: Floats
    temperature_k: Floats
    #: In % over water.
    relative_humidity: Floats
    wind_u: Floats
    wind_v: Floats
    #: Of cloud, fog and rain, in m-1 at every wavelength.
    droplet_extinction: Floats
    #: Each (time). The cloud base is NaN under a clear sky, and 0 in fog.
    mixing_height_m: Floats
    cloud_base_m: Floats

    @property
    def pm25(self) -> Floats:
        """Dry mass below 2.5 um, in ug m-3."""
        return self._total(lambda part: part.pm25)

    @property
    def pm25_anthropogenic(self) -> Floats:
        """The part of it that is neither dust nor sea salt."""
        return self.particles["pollution"].pm25 + self.particles["smoke"].pm25

    @property
    def pm10(self) -> Floats:
        """Dry mass below 10 um, in ug m-3."""
        return self._total(lambda part: part.pm25 * part.kind.pm10_over_pm25)

    @property
    def extinction_dry(self) -> Floats:
        """Extinction of the dried particles at 532 nm, in m-1."""
        return self._total(lambda part: part.extinction_dry)

    def extinction(self, wavelength_nm: float) -> Floats:
        """Return the ambient extinction in m-1."""
        return self._total(lambda part: part.extinction(wavelength_nm))

    def backscatter(self, wavelength_nm: float) -> Floats:
        """Return the ambient backscatter in m-1 sr-1."""
        return self._total(lambda part: part.backscatter(wavelength_nm))

    def cross_backscatter(self, wavelength_nm: float) -> Floats:
        """Return the cross-polarized part of the backscatter."""
        return self._total(lambda part: part.cross_backscatter(wavelength_nm))

    def fluorescence_backscatter(self) -> Floats:
        """Return the fluorescence around 466 nm in m-1 sr-1."""
        return self._total(Particles.fluorescence_backscatter)

    def particle_depolarization(self, wavelength_nm: float) -> Floats:
        """Return the particles' linear depolarization ratio; NaN where there are none."""
        cross = self.cross_backscatter(wavelength_nm)
        with np.errstate(invalid="ignore"):
            return cross / (self.backscatter(wavelength_nm) - cross)

    def fluorescence_capacity(self, reference_nm: float = 355.0) -> Floats:
        """Return fluorescence over particle backscatter; NaN where there are no particles."""
        with np.errstate(invalid="ignore"):
            return self.fluorescence_backscatter() / self.backscatter(reference_nm)

    def _total(self, quantity: Callable[[Particles], Floats]) -> Floats:
        present = (quantity(part) for part in self.particles.values() if part.pm25.any())
        return sum(present, np.zeros_like(self.pressure_pa))


@dataclass(frozen=True)
class _Moment:
    """The scene at a column of times, (time, 1), that broadcasts against heights."""

    scene: Scene
    time: Floats
    spells: Spells
    convection: Floats
    mixing_height: Floats
    #: The afternoon's mixing height, up to which the residual layer stays overnight.
    residual_height: Floats

    def wander(self, name: str, days: float) -> Floats:
        return self.scene.wander(name, self.time, days * DAY)

    def factor(self, name: str, spread: float, days: float = 4.0) -> Floats:
        return np.asarray(np.exp(spread * self.wander(name, days)))


def atmosphere(scene: Scene, time: ArrayLike, height_m: ArrayLike) -> Truth:
    """Return the truth at POSIX times and heights above ground. No value depends on the grid."""
    height = np.atleast_1d(np.asarray(height_m, np.float64))
    now = _moment(scene, np.atleast_1d(np.asarray(time, np.float64))[:, None])
    cloud_base = now.residual_height + 1100 + 700 * np.tanh(now.wander("cloud base", 2))
    cloud = now.spells.cloud * _layer(height, cloud_base, cloud_base + _CLOUD_DEPTH_M, 30)
    fog = now.spells.fog * _below(height, _FOG_DEPTH_M, 30)
    rain = now.spells.rain * _below(height, cloud_base, 30)
    humidity = _humidity(now, height)
    humidity += (100 - humidity) * np.maximum(np.maximum(cloud, fog), 0.75 * rain)
    pressure, temperature = _pressure_and_temperature(now, height)
    shear = (0.05 + height / 1000) ** 0.3
    visible_base = np.where(now.spells.cloud > 0, cloud_base, np.nan)
    return Truth(
        time=now.time[:, 0],
        height_m=height,
        particles={
            name: _particles(now, name, mass, humidity)
            for name, mass in _masses(now, height).items()
        },
        pressure_pa=pressure,
        temperature_k=temperature,
        relative_humidity=humidity,
        wind_u=(3 + 6 * now.spells.low_dust + 2.5 * now.wander("wind u", 2)) * shear,
        wind_v=(1.5 - 8 * now.spells.low_dust + 2.5 * now.wander("wind v", 2)) * shear,
        droplet_extinction=0.02 * (cloud + fog) + 7e-4 * rain,
        mixing_height_m=now.mixing_height[:, 0],
        cloud_base_m=np.where(now.spells.fog > 0, 0.0, visible_base)[:, 0],
    )


def _moment(scene: Scene, time: Floats) -> _Moment:
    grown = convection(scene, time)
    night = 560 + 120 * np.tanh(scene.wander("night layer", time, 2 * DAY))
    day = 1500 + 450 * np.tanh(scene.wander("day layer", time, 4 * DAY))
    return _Moment(scene, time, spells(scene, time), grown, night + (day - night) * grown, day)


def _below(height: Floats, top: Floats | float, edge: float) -> Floats:
    return 1 - step(height, top - edge, top + edge)


def _layer(height: Floats, base: Floats, top: Floats, edge: float) -> Floats:
    return _below(height, top, edge) - _below(height, base, edge)


def _masses(now: _Moment, height: Floats) -> dict[str, Floats]:
    """Return each type's dry PM2.5 in ug m-3."""
    scene, episodes = now.scene, now.spells
    mixed = _below(height, now.mixing_height, 110)
    low = _below(height, now.residual_height, 160)
    # Emissions pile up in a shallow layer, and near the ground when nothing stirs it.
    dilution = (1000 / now.mixing_height) ** 0.45
    unstirred = 1 + 0.1 * (1 - now.convection) * np.exp(-height / 120)
    residual = 0.5 * now.factor("residual layer", 0.2, 2) * low * (1 - mixed)
    background = 0.6 * _below(height, 3000.0, 3000)
    pollution = episodes.pollution * (dilution * unstirred * mixed + residual) + background
    dust_base = 2500 + 450 * np.tanh(now.wander("dust base", 1.5))
    lofted = _layer(height, dust_base, dust_base + 1200 * now.factor("dust depth", 0.15, 1), 350)
    dust = 45 * episodes.lofted_dust * lofted + 70 * episodes.low_dust * low
    smoke_base = 4000 + 400 * np.tanh(now.wander("smoke base", 2))
    smoke = 18 * step(now.wander("smoke", 5), -0.6, 0.8)
    return {
        "pollution": scene.pollution * pollution,
        "desert_dust": scene.desert_dust * now.factor("dust load", 0.2, 1) * dust,
        "mineral_dust": scene.mineral_dust * 40 * episodes.mineral_dust * mixed,
        "marine": scene.marine * 9 * now.factor("sea spray", 0.3) * mixed,
        "smoke": scene.smoke * smoke * _layer(height, smoke_base, smoke_base + 700, 250),
    }


def _particles(now: _Moment, name: str, pm25: Floats, humidity: Floats) -> Particles:
    kind = now.scene.types[name]
    swelling = np.minimum(humidity, 98)
    kappa = kind.kappa * now.factor(f"{name} kappa", 0.15)
    return Particles(
        kind=kind,
        pm25=pm25,
        extinction_dry=pm25 * (1e-6 * kind.efficiency * now.factor(f"{name} efficiency", 0.1)),
        growth=1 + kappa * swelling / (100 - swelling),
        lidar_ratio_drift=now.factor(f"{name} lidar ratio", 0.07),
        depolarization_drift=now.factor(f"{name} depolarization", 0.06),
        fluorescence_drift=now.factor(f"{name} fluorescence", 0.08),
    )


def _humidity(now: _Moment, height: Floats) -> Floats:
    """Return the humidity of clear air in %: highest at night and under the mixing layer's top."""
    moisture = now.wander("moisture", 5) * (0.3 if now.scene.showcase else 1.0)
    low = 0.1 + 0.7 * moisture - 0.9 * now.spells.low_dust
    mixed = low + 0.5 - 1.1 * now.convection + np.minimum(height, 2500) / 2000
    free = -0.9 + 0.4 * now.wander("free troposphere", 3) - 3 * step(height, 7000.0, 14000.0)
    logit = free + (low - 0.2 - free) * _below(height, now.residual_height, 200)
    logit += (mixed - logit) * _below(height, now.mixing_height, 150)
    return np.asarray(98 / (1 + np.exp(-logit)))


def _pressure_and_temperature(now: _Moment, height: Floats) -> tuple[Floats, Floats]:
    """Return Pa and K: a constant lapse rate, with a night inversion and a capping one."""
    scene = now.scene
    summer = -np.cos(2 * np.pi * (now.time / DAY - 20) / 365.25) * scene.latitude / 40
    sea_level = 301 - 0.35 * abs(scene.latitude) + 12 * summer + 2.5 * now.wander("warmth", 6)
    altitude = scene.altitude_m + height
    smooth = sea_level - _LAPSE_RATE * np.minimum(altitude, _TROPOPAUSE_M)
    depth = np.log(sea_level / smooth) / _LAPSE_RATE
    depth += np.maximum(altitude - _TROPOPAUSE_M, 0) / smooth
    pressure = (101500 + 600 * now.wander("pressure", 6)) * np.exp(
        -GRAVITY / DRY_AIR_CONSTANT * depth
    )
    ground = (9 * now.convection - 6) * np.clip(1 - height / now.mixing_height, 0, 1) ** 1.5
    above = height - now.residual_height
    cap = 3 * step(above, -100.0, 100.0) * (1 - step(above, 100.0, 2000.0))
    return pressure, smooth + ground + cap
