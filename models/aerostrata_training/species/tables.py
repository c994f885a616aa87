"""Building the optical tables of lognormal bins."""

import io
from collections.abc import Callable
from itertools import product

import numpy as np
from scatrs import mie
from scipy.interpolate import RegularGridInterpolator

from aerostrata.arrays import Floats
from aerostrata.physics.particles import volume_distribution
from aerostrata.physics.polarized.expansion import moments_of
from aerostrata.physics.species import tables as grid
from aerostrata_training.species.spheroids import Kernels, spheroid_matrix

_ANGLE_DEG = np.arange(181.0)
# Clear spheres backscatter in narrow resonances, which only a dense grid averages.
_SPHERE_SIZE = np.concatenate([np.geomspace(0.04, 3, 150)[:-1], np.geomspace(3, 700, 3500)])
_SPHEROID_SIZE = np.geomspace(0.05, 700, 60)
# A normalised matrix of mixed shapes changes slowly with the index, and each index is costly.
_SPHEROID_REAL = np.array([1.38, 1.52, 1.62])
_SPHEROID_IMAGINARY = np.array([5e-4, 3e-3, 0.015, 0.1])
_PATTERNS = 56


def build_tables(progress: Callable[[int, int], None]) -> bytes:
    """Return the tables as the content of an `.npz` file."""
    kernels = Kernels()
    costly = list(product(_SPHEROID_REAL, _SPHEROID_IMAGINARY))
    imaginary = np.maximum(np.exp(grid.LOG_ABSORPTION) - grid.ABSORPTION_OFFSET, 0)
    indices = [complex(n, k) for n, k in product(grid.REAL_INDEX, imaginary)]
    total = 30 * len(costly) + len(indices)

    matrices = []
    for real, absorption in costly:
        matrix = spheroid_matrix(complex(real, absorption), _SPHEROID_SIZE, _ANGLE_DEG, kernels)
        matrices.append(_angular(matrix))
        progress(30 * len(matrices), total)
    axes = (_SPHEROID_REAL, np.log(_SPHEROID_IMAGINARY))
    blend = RegularGridInterpolator(axes, np.reshape(matrices, (3, 4, *matrices[0].shape)))

    rows = []
    for index in indices:
        nearest = np.clip(index.imag, *_SPHEROID_IMAGINARY[[0, -1]])
        angular = blend([np.clip(index.real, *_SPHEROID_REAL[[0, -1]]), np.log(nearest)])[0]
        rows.append(np.stack([sphere_bins(index), _spheroid_bins(index, angular, kernels)], -2))
        progress(30 * len(costly) + len(rows), total)
    values = np.reshape(rows, (len(grid.REAL_INDEX), len(imaginary), *rows[0].shape))
    return _packed(np.moveaxis(values, 2, 0))


def sphere_bins(index: complex) -> Floats:
    """Return (width, size, quantity) for spheres: the bulk quantities, then the angular ones."""
    spheres = mie.efficiencies(_SPHERE_SIZE, index)
    found = mie.phase_matrix(_SPHERE_SIZE, index, np.cos(np.radians(_ANGLE_DEG)))
    angular = _angular(np.stack([found.f11, found.f12, found.f11, found.f33], -2))
    scattering = spheres.q_sca
    bulk = [spheres.q_ext - scattering, scattering, spheres.q_back / (4 * np.pi), 0 * scattering]
    efficiencies = np.column_stack([*bulk, scattering * spheres.g, scattering[:, None] * angular])
    return np.asarray(_shares(_SPHERE_SIZE) @ (0.75 * efficiencies / _SPHERE_SIZE[:, None]))


def _spheroid_bins(index: complex, angular: Floats, kernels: Kernels) -> Floats:
    kernel = kernels.at(index)
    bulk = _shares(kernels.size) @ kernel
    scattering = np.exp(
        np.interp(np.log(_SPHEROID_SIZE), np.log(kernels.size), np.log(kernel[:, 1]))
    )
    mixed = _shares(_SPHEROID_SIZE) @ (scattering[:, None] * angular)
    mixed *= bulk[..., 1:2] / mixed[..., :1]
    return np.concatenate([bulk, mixed[..., 1:2] / 3, mixed], -1)


def _shares(size: Floats) -> Floats:
    """Return (width, node, size): how each bin's volume is spread."""
    return volume_distribution(size, np.exp(grid.LOG_SIZE), np.array(grid.WIDTHS)[:, None])


def _angular(matrix: Floats) -> Floats:
    moments = moments_of(matrix, _ANGLE_DEG, grid.ORDERS)
    column = matrix[:, :2, np.searchsorted(_ANGLE_DEG, grid.ANGLE_DEG)]
    return np.hstack([moments.reshape(len(matrix), -1), column.reshape(len(matrix), -1)])


def _packed(values: Floats) -> bytes:
    """Keep the angular quantities as their leading singular patterns, a third of the size."""
    angular = values[..., 5:].reshape(-1, values.shape[-1] - 5)
    normalised = angular / angular[:, :1]
    # Polarization is judged against the intensity at its angle.
    typical = np.median(normalised[:, 4 * grid.ORDERS :][:, : len(grid.ANGLE_DEG)], axis=0)
    scale = np.concatenate([np.ones(4 * grid.ORDERS), typical, typical])
    patterns = np.linalg.svd(normalised / scale, full_matrices=False)[2][:_PATTERNS]
    coefficients = grid.spline_coefficients(values)
    buffer = io.BytesIO()
    np.savez_compressed(
        buffer,
        bulk=coefficients[..., :5].astype(np.float32),
        angular=(coefficients[..., 5:] / scale @ patterns.T).astype(np.float16),
        patterns=patterns * scale,
    )
    return buffer.getvalue()
