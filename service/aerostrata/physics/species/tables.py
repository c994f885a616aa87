"""Optics of lognormal size bins, as splines over refractive index and size parameter.

The size parameter is that of a bin's volume median, so one table serves every wavelength and every
degree of swelling. Values are cross-sections per unit volume, divided by 2 pi / wavelength.
"""

from dataclasses import dataclass

import numpy as np

from aerostrata.arrays import Floats

#: ln(sigma) of fine and of coarse bins. Each width has a table of its own.
WIDTHS = (0.35, 0.5)
#: The absorption axis is ln(k + this), which reaches k = 0.
ABSORPTION_OFFSET = 5e-4
REAL_INDEX = np.linspace(1.31, 1.694, 25)
LOG_ABSORPTION = np.linspace(np.log(ABSORPTION_OFFSET), np.log(0.3), 13)
#: (width, node)
LOG_SIZE = np.linspace(np.log([0.25, 1.8]), np.log([18.0, 170.0]), 22).T

#: What `Tables.bulk` holds. Backscatter is per steradian, and `CROSS` is its depolarized part.
ABSORPTION, SCATTERING, BACKSCATTER, CROSS, FORWARD = range(5)
#: Orders of the expansion: enough for eight streams and their forward peak.
ORDERS = 9
#: The scattering angles that a sun and a view within 70 degrees of the zenith can make.
ANGLE_DEG = np.arange(40.0, 181.0, 2.0)


@dataclass(frozen=True)
class Tables:
    """Spline coefficients, each (width, real index, absorption, size, shape, quantity).

    The shapes are spheres, then spheroids.
    """

    bulk: Floats
    #: Times `patterns`, this is the scattering matrix times the scattering: 4 x `ORDERS` moments,
    #: then F11 and F12 at `ANGLE_DEG`.
    angular: Floats
    patterns: Floats

    def at_angles(self, angle_deg: Floats) -> Floats:
        """Return a table of absorption, the moments, and F11 and F12 at these angles."""
        moments, matrix = np.split(self.patterns, [4 * ORDERS], axis=1)
        blend = np.array([np.interp(angle_deg, ANGLE_DEG, row) for row in np.eye(len(ANGLE_DEG))])
        sampled = (matrix.reshape(len(matrix), 2, -1) @ blend).reshape(len(matrix), -1)
        patterns = np.hstack([moments, sampled]).astype(np.float32)
        table = np.empty((*self.bulk.shape[:-1], 1 + patterns.shape[1]), np.float32)
        flat = table.reshape(-1, table.shape[-1])
        flat[:, 1:] = self.angular.reshape(len(flat), -1) @ patterns
        table[..., :2] = self.bulk[..., [ABSORPTION, SCATTERING]]
        return table


def spline_coefficients(values: Floats) -> Floats:
    """Return the coefficients of the quadratic spline through a table's values at its nodes."""
    for axis in (1, 2, 3):
        count = values.shape[axis]
        system = np.zeros((count + 2, count + 2))
        system[:count] = sum(w * np.eye(count, count + 2, k) for k, w in enumerate((1, 6, 1))) / 8
        # No third difference at the two ends.
        system[count, :4] = system[count + 1, -4:] = (1, -3, 3, -1)
        solved = np.tensordot(np.linalg.inv(system)[:, :count], values, (1, axis))
        values = np.moveaxis(solved, 0, axis)
    return values


def interpolate(
    table: Floats, width: int, real: Floats, log_absorption: Floats, log_size: Floats
) -> Floats:
    """Return (..., 4, shape, quantity): a table's value and its slopes along the three axes.

    Beyond an axis the value stays that of its end.
    """
    nodes = table[width]
    (i, n), (j, k), (m, x) = (
        _weights(real, REAL_INDEX),
        _weights(log_absorption, LOG_ABSORPTION),
        _weights(log_size, LOG_SIZE[width]),
    )
    index = n[..., [0, 1, 0, 0], :, None] * k[..., [0, 0, 1, 0], None, :]
    weights = index[..., None] * x[..., [0, 0, 0, 1], None, None, :]
    offsets = np.ravel_multi_index(tuple(np.indices((3, 3, 3))), nodes.shape[:3]).ravel()
    corner = (i * nodes.shape[1] + j) * nodes.shape[2] + m
    near = nodes.reshape(-1, nodes[0, 0, 0].size).take(corner[..., None] + offsets, axis=0)
    values = weights.reshape(*corner.shape, 4, 27) @ near
    return np.asarray(values.reshape(*corner.shape, 4, *nodes.shape[3:]))


def _weights(value: Floats, axis: Floats) -> tuple[np.ndarray, Floats]:
    """Return the first of three coefficients, and (..., 2, 3): their weights in value and slope."""
    step = axis[1] - axis[0]
    position = (value - axis[0]) / step
    inside = np.clip(np.nan_to_num(position), -0.25, len(axis) - 0.75)
    first = np.rint(inside)
    t = inside - first
    level = np.stack([(t - 0.5) ** 2 / 2, 0.75 - t**2, (t + 0.5) ** 2 / 2], -1)
    slope = np.stack([t - 0.5, -2 * t, t + 0.5], -1) * ((inside == position) / step)[..., None]
    return first.astype(np.intp), np.stack([level, slope], -2).astype(np.float32)
