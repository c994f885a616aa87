"""What a polarimeter measures above the atmosphere."""

from collections.abc import Callable

from aerostrata.physics.dual import Dual, concatenate
from aerostrata.physics.polarized.geometry import Geometry
from aerostrata.physics.polarized.layers import Diffuse, Layers, single_scattering
from aerostrata.physics.polarized.surface import Ground, Surface


def top_of_atmosphere(
    layers: Layers,
    geometry: Geometry,
    ground: Ground,
    surface: Surface,
    solver: Callable[[Layers], Diffuse],
) -> Dual:
    """Return the (band, view, 3) reflectance in I, Q and U. `solver` gives multiple scattering."""
    diffuse = solver(layers)
    path = single_scattering(layers, geometry) + diffuse.path
    return path + ground.reflectance(surface, layers, diffuse)


def normalised(stokes: Dual) -> Dual:
    """Return (band, view, 4): I, Q / I, U / I and the degree of linear polarization."""
    ratios = stokes[..., 1:] / stokes[..., :1]
    degree = ((ratios * ratios).sum(2) + 1e-8) ** 0.5
    return concatenate([stokes[..., :1], ratios, degree[..., None]], 2)
