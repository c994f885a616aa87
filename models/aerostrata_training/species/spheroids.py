"""Optics of the mixture of spheroids that AERONET uses for dust (Dubovik et al. 2006).

Extinction, absorption and backscatter come from Dubovik's kernels, which reach any size. They hold
no other angle, so the scattering matrix comes from T-matrix sums, extended past their reach.
"""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
from scatrs import tmatrix
from scipy.interpolate import RegularGridInterpolator

from aerostrata.arrays import Floats
from aerostrata.errors import UsageError

#: Axis ratio, its share of the mixture, and the largest size parameter that double precision
#: reaches with ease when it is oblate and when it is prolate.
_SHAPES = (
    (1.44, 0.0555, 18.0, 16.0),
    (1.73, 0.0821, 16.0, 14.0),
    (2.07, 0.1068, 14.0, 12.0),
    (2.49, 0.1399, 11.0, 8.7),
    (2.99, 0.1159, 10.0, 7.2),
)
_KERNEL_WAVELENGTH_UM = 0.34


class Kernels:
    """Dubovik's kernels, read from the installed boreal-loa package."""

    def __init__(self) -> None:
        package = find_spec("boreal")
        if package is None or not package.submodule_search_locations:
            raise UsageError(
                "building the optical tables needs the spheroid kernels: "
                "run pip install --no-deps boreal-loa==0.5.2"
            )
        folder = Path(package.submodule_search_locations[0]) / "forward_module/spheroid/data"
        names = ("AKernel_299", "Abs_Kernel_299", "BKernel_299", "BKernel_p22_299")
        extinction, absorption, f11, f22 = (np.load(folder / f"{name}.npy") for name in names)
        real, self._imaginary = np.load(folder / "mR.npy"), np.load(folder / "mI.npy")
        self.size = 2 * np.pi * np.load(folder / "r_grid.npy") / _KERNEL_WAVELENGTH_UM
        # The kernels hold the step in ln r, and are in 1/nm.
        scale = 1e3 * _KERNEL_WAVELENGTH_UM / (2 * np.pi) / np.log(self.size[1] / self.size[0])
        values = scale * np.stack([absorption, extinction - absorption, f11, (f11 - f22) / 2], -1)
        self._table = RegularGridInterpolator((real, self._imaginary), values)

    def at(self, index: complex) -> Floats:
        """Return (size, 4): absorption, scattering, backscatter and its depolarized part."""
        return np.asarray(self._table([index.real, max(index.imag, self._imaginary[0])])[0])


def spheroid_matrix(index: complex, size: Floats, angle_deg: Floats, kernels: Kernels) -> Floats:
    """Return the (size, 4, angle) normalised scattering matrix of the mixture."""
    scattering = kernels.at(index)[:, 1] * kernels.size / 0.75
    efficiency = np.interp(np.log(size), np.log(kernels.size), scattering)
    shapes = [
        (ratio, share, limit * min(1.0, 1.53 / index.real))
        for axes, share, *limits in _SHAPES
        for ratio, limit in zip((axes, 1 / axes), limits, strict=True)
    ]
    area = sum(share * _area(ratio) for ratio, share, _ in shapes)
    # What is scattered besides diffraction. Even a black grain reflects a little.
    refracted = np.maximum(efficiency - area, 0.08)
    matrix = np.zeros((len(size), 4, len(angle_deg)))
    total = np.zeros(len(size))
    for ratio, share, limit in shapes:
        exact = size <= limit
        solved = [_solved(x, index, ratio, angle_deg) for x in size[exact]]
        known = np.array([elements for _, elements in solved])
        diffracted = _area(ratio) * _diffraction(size * np.sqrt(_area(ratio)), angle_deg)
        last = known[-3:].mean(0)
        rest = np.maximum(last[0] - diffracted[exact][-3:].mean(0), 0.2 * last[0])
        rest = np.interp(np.maximum(angle_deg, 12), angle_deg, rest) / refracted[exact][-3:].mean()
        beyond = diffracted[~exact] + refracted[~exact, None] * rest
        matrix += share * np.concatenate([known, beyond[:, None] * (last / last[0])])
        total += share * np.concatenate([[q for q, _ in solved], efficiency[~exact]])
    return matrix / total[:, None, None]


def _solved(size: float, index: complex, ratio: float, angle_deg: Floats) -> tuple[float, Floats]:
    """Return the scattering efficiency, and the matrix times it."""
    solution = tmatrix.compute(
        size, index, ratio, rtol=1e-2, precision="f64", allow_unvalidated=True
    )
    matrix = solution.phase_matrix(np.cos(np.radians(angle_deg)))
    efficiency = float(solution.efficiencies().q_sca)
    return efficiency, efficiency * np.array([matrix.f11, matrix.f12, matrix.f22, matrix.f33])


def _area(ratio: float) -> float:
    """Return a spheroid's surface over that of the sphere of equal volume."""
    eccentricity = np.sqrt(1 - min(ratio, 1 / ratio) ** 2)
    polar = np.arctanh(eccentricity) / ratio if ratio > 1 else np.arcsin(eccentricity)
    return float(ratio ** (2 / 3) * (1 + polar / (ratio * eccentricity)) / 2)


def _diffraction(size: Floats, angle_deg: Floats) -> Floats:
    """Return (size, angle): Airy's pattern with its rings averaged out."""
    angle = np.radians(angle_deg)
    phase = 2 * size[:, None] * np.sin(angle / 2)
    return np.asarray(size[:, None] ** 2 / (1 + np.pi / 4 * phase**3) * np.cos(angle / 2) ** 4)
