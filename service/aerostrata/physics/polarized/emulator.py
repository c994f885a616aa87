"""Multiple scattering from a network that has learned the reference solver.

The network sees one band's layers and the sun, and answers for a fixed grid of views. Any other
view is a Fourier and polynomial interpolation of these. Wavelengths, views, species and the ground
are all outside it, so one network serves any polarimeter.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from aerostrata.arrays import Floats
from aerostrata.physics.dual import Dual, concatenate, stack
from aerostrata.physics.polarized.geometry import Geometry
from aerostrata.physics.polarized.layers import Diffuse, Layers, exposure

#: Takes (band, input). Returns (band, output) and the (band, output, input) Jacobian.
Network = Callable[[Floats], list[Floats]]

#: Above ground. The last layer reaches to space and holds molecules alone.
LAYER_BASES_M = np.array([0.0, 600, 1200, 2000, 2800, 3600, 4800, 6000, 8000, 12000])
#: Of the sun and of any view.
MOST_ZENITH_DEG = 70.0
#: Of particles, in any band.
MOST_DEPTH = 8.0
AZIMUTH_TERMS = 6

_NODES = 6
_LOWEST = np.cos(np.radians(MOST_ZENITH_DEG))
_COSINES = _LOWEST + (1 - _LOWEST) * (chebpts1(_NODES) + 1) / 2
_AZIMUTHS = (np.arange(AZIMUTH_TERMS) + 0.5) * np.pi / AZIMUTH_TERMS
#: How many of the outputs are path reflectances.
PATH_OUTPUTS = 3 * _NODES * AZIMUTH_TERMS


def view_grid(sun: float) -> Geometry:
    """Return the views for which the network answers."""
    return Geometry(sun, np.repeat(_COSINES, AZIMUTH_TERMS), np.tile(_AZIMUTHS, _NODES))


def inputs_of(layers: Layers, sun: float) -> Dual:
    """Return (band, input): the layers, each weighted by the light that reaches it."""
    bands = len(layers.molecular)
    depth = layers.depth.sum(1)
    opacity = 1 - (-depth).exp()
    weight = exposure(layers.depth, np.ones(1))[..., 0] / opacity[:, None]
    moments = layers.moments
    profile = [layers.absorption, layers.scattering, moments[:, :, 0, 1], moments[:, :, 3, 2]]
    mean = (moments[..., 2:] * weight[..., None, None]).sum(1)
    whole = [depth.log(), opacity, layers.molecular * depth**-1, layers.scattering.sum(1) / depth]
    sun_inputs = Dual.constant(np.tile([sun, np.sqrt(1 - sun**2)], (bands, 1)))
    shares = stack(profile, 1) * weight[:, None]
    parts = [shares.reshape(bands, -1), mean.reshape(bands, -1), stack(whole, 1), sun_inputs]
    return concatenate(parts, 1)


def outputs_of(diffuse: Diffuse, layers: Layers, sun: float) -> Floats:
    """Return (band, output): what the network should say of diffuse light on the `view_grid`."""
    path = diffuse.path.value * (view_grid(sun).view + sun)[:, None]
    up = diffuse.up.value[:, ::AZIMUTH_TERMS]
    parts = [path.reshape(len(path), -1), up[..., 0], up[..., 1], diffuse.spherical_albedo.value]
    return np.asarray(np.column_stack(parts) / _strength(layers).value[:, None])


class Emulator:
    """Diffuse light in one geometry."""

    def __init__(self, network: Network, geometry: Geometry) -> None:
        self._network, self._sun = network, geometry.sun
        harmonics = _harmonics(geometry) / (geometry.view + geometry.sun)[:, None, None]
        self._path = harmonics.reshape(-1, harmonics.shape[-1]) @ _harmonic_fit()
        cosines = np.append(geometry.view, geometry.sun)
        self._level = _polynomials(cosines) @ np.linalg.inv(_polynomials(_COSINES))

    def __call__(self, layers: Layers) -> Diffuse:
        """Return the diffuse light of layers with the bases of `LAYER_BASES_M`."""
        inputs = inputs_of(layers, self._sun)
        value, jacobian = self._network(inputs.value)
        found = Dual(value.astype(np.float64), jacobian @ inputs.slope) * _strength(layers)[:, None]
        bands = len(value)
        level = found[:, PATH_OUTPUTS:-1].reshape(bands, 2, -1).transformed(self._level, 2)
        return Diffuse(
            path=found[:, :PATH_OUTPUTS].transformed(self._path, 1).reshape(bands, -1, 3),
            up=stack([level[:, 0, :-1], level[:, 1, :-1]], 2),
            down=level[:, 0, -1],
            spherical_albedo=found[:, -1],
        )


def _strength(layers: Layers) -> Dual:
    """Return (band): roughly how diffuse light scales, which the network need not learn."""
    return layers.scattering.sum(1) / (layers.depth.sum(1) + 1)


def _polynomials(cosine: Floats) -> Floats:
    return np.asarray(chebvander(2 * (cosine - _LOWEST) / (1 - _LOWEST) - 1, _NODES - 1))


def _harmonics(geometry: Geometry) -> Floats:
    """Return (view, 3, term): fields of I, Q and U that are smooth, at the nadir too."""
    sine = np.sqrt(1 - geometry.view**2)
    fields = []
    for m in range(AZIMUTH_TERMS):
        even, odd, zero = np.cos(m * geometry.azimuth), np.sin(m * geometry.azimuth), 0 * sine
        fields += [
            sine**m * np.array([even, zero, zero]),
            sine ** abs(m - 2) * np.array([zero, even, odd]),
            sine ** (m + 2) * np.array([zero, even, -odd]),
        ]
    terms = np.einsum("fsv,vp->vsfp", np.array(fields), _polynomials(geometry.view))
    return np.asarray(terms.reshape(len(sine), 3, -1))


@cache
def _harmonic_fit() -> Floats:
    on_grid = _harmonics(view_grid(1.0))
    return np.linalg.pinv(on_grid.reshape(-1, on_grid.shape[-1]), rtol=1e-3)
