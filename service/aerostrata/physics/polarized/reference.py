"""Multiple scattering by sasktran2's discrete ordinates: the emulator's teacher and judge."""

import numpy as np

from aerostrata.arrays import Floats
from aerostrata.errors import MissingExtraError
from aerostrata.physics.dual import Dual
from aerostrata.physics.polarized.geometry import Geometry
from aerostrata.physics.polarized.layers import Diffuse, Layers

_THICKNESS_M = 1000.0


def solve_diffuse(layers: Layers, geometry: Geometry, *, azimuth_terms: int = 0) -> Diffuse:
    """Return the diffuse light, with as many streams as the layers have orders.

    `azimuth_terms` limits the Fourier series; 0 leaves it whole.
    """
    path = reflectance(layers, geometry, np.zeros(1), azimuth_terms)[0]
    # A Lambertian ground of albedo A adds A T(sun) T(view) / (1 - S A): two albedos give T and S.
    cosines, where = np.unique(np.append(geometry.view, geometry.sun), return_inverse=True)
    level = Geometry(geometry.sun, cosines, np.zeros(len(cosines)))
    black, grey, white = reflectance(layers, level, np.array([0.0, 0.5, 1.0]), 1)[:, :, where, :2]
    direct = np.exp(-layers.depth.value.sum(1)[:, None] / cosines[where])
    bounced = (direct * direct[:, -1:])[..., None] * [1, 0]
    half, whole = grey - black + bounced / 2, white - black + bounced
    ratio = whole[:, -1, 0] / (2 * half[:, -1, 0])
    spherical_albedo = (ratio - 1) / (ratio - 0.5)
    both = whole * (1 - spherical_albedo)[:, None, None]
    diffuse = both / np.sqrt(both[:, -1:, :1]) - direct[..., None] * [1, 0]
    parts = (path, diffuse[:, :-1], diffuse[:, -1, 0], spherical_albedo)
    return Diffuse(*map(Dual.constant, parts))


def reflectance(
    layers: Layers,
    geometry: Geometry,
    albedo: Floats,
    azimuth_terms: int = 0,
    kernels: tuple[float, float] | None = None,
) -> Floats:
    """Return (albedo, band, view, 3): all but the light that is scattered or reflected just once.

    With `kernels`, the weights of Ross's and Li's relative to the one albedo, the ground is not
    Lambertian. That is fifty times slower, and serves to check our own coupling.
    """
    try:
        import sasktran2 as sk
    except ImportError:
        raise MissingExtraError("Radiative transfer", "train") from None

    bands, count, _, orders = layers.moments.value.shape
    config = sk.Config()
    config.num_stokes, config.num_threads = 3, 1
    config.num_streams = config.num_singlescatter_moments = orders
    config.multiple_scatter_source = sk.MultipleScatterSource.DiscreteOrdinates
    config.single_scatter_source = sk.SingleScatterSource.NoSource
    config.delta_m_scaling = False
    if azimuth_terms:
        config.num_forced_azimuth = azimuth_terms
    heights = np.arange(count + 1) * _THICKNESS_M
    method, flat = sk.InterpolationMethod.LowerInterpolation, sk.GeometryType.PlaneParallel
    grid = sk.Geometry1D(geometry.sun, 0.0, 6.372e6, heights, method, flat)
    rays = sk.ViewingGeometry()
    for cosine, azimuth in zip(geometry.view, geometry.azimuth, strict=True):
        # Straight down, the frame of Q and U would be lost.
        rays.add_ray(sk.GroundViewingSolar(geometry.sun, azimuth, min(cosine, 1 - 1e-8), 2e5))

    def on_levels(values: Floats) -> Floats:
        """Turn (band, layer, ...) into (..., level, case). A level holds the layer above it."""
        return np.concatenate([values[:, [*range(count), -1]]] * len(albedo)).T

    depth, scattering = layers.depth.value, layers.scattering.value
    cases = np.linspace(400, 800, bands * len(albedo))
    air = sk.Atmosphere(grid, config, wavelengths_nm=cases, calculate_derivatives=False)
    air.storage.total_extinction[:] = on_levels(depth / _THICKNESS_M)
    air.storage.ssa[:] = on_levels(np.minimum(scattering / depth, 1 - 1e-7))
    for row, name in enumerate(("a1", "a2", "a3", "b1")):
        moments = layers.moments.value[:, :, row] / scattering[..., None]
        getattr(air.leg_coeff, name)[:] = on_levels(moments)
    if kernels is None:
        air.surface.albedo[:] = np.repeat(albedo, bands)
    else:
        sk.constituent.MODIS(*(albedo[0] * np.array([1, *kernels]))).add_to_atmosphere(air)
    radiance = sk.Engine(config, grid, rays).calculate_radiance(air)["radiance"].to_numpy()
    return np.asarray(np.pi / geometry.sun * radiance.reshape(len(albedo), bands, -1, 3))
