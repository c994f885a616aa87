"""Directions of the sun and of the views, and the frame of Q and U.

Relative azimuth is 0 where light is scattered forward, on the side of the glint. Q is positive for
light polarized in the vertical plane through the view, and U has the sign of Siewert (2000).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aerostrata.arrays import Floats


@dataclass(frozen=True, eq=False)
class Geometry:
    """One sun and several views from above."""

    #: Cosine of the sun's zenith angle.
    sun: float
    #: (view): cosine of the zenith angle, and relative azimuth in radians.
    view: Floats
    azimuth: Floats

    @classmethod
    def from_degrees(cls, sun: float, view: Floats, azimuth: Floats) -> "Geometry":
        """Return the geometry of zenith angles and relative azimuths in degrees."""
        return cls(float(np.cos(np.radians(sun))), np.cos(np.radians(view)), np.radians(azimuth))

    @property
    def air_mass(self) -> Floats:
        """(view): the path down and up, in units of the vertical."""
        return 1 / self.sun + 1 / self.view

    @cached_property
    def sunbeam(self) -> Floats:
        """(3): the direction in which sunlight travels."""
        return np.array([np.sqrt(1 - self.sun**2), 0.0, -self.sun])

    @cached_property
    def frame(self) -> Floats:
        """(view, 3, 3): the ray's direction, then the axes in and across its vertical plane."""
        sine, cosine = np.sqrt(1 - self.view**2), self.view
        east, north = np.cos(self.azimuth), np.sin(self.azimuth)
        rows = [
            [sine * east, sine * north, cosine],
            [cosine * east, cosine * north, -sine],
            [north, -east, 0 * east],
        ]
        return np.moveaxis(np.array(rows), -1, 0)

    @property
    def scattering_cosine(self) -> Floats:
        """(view): of the angle through which sunlight is turned."""
        return np.clip(self.frame[:, 0] @ self.sunbeam, -1, 1)

    @property
    def scattering_angle_deg(self) -> Floats:
        """(view)."""
        return np.degrees(np.arccos(self.scattering_cosine))

    @cached_property
    def rotation(self) -> Floats:
        """(view, 3): the factors that turn F11, F12 and F12 into I, Q and U."""
        along, across = (self.frame[:, 1:] @ self.sunbeam).T
        double = 2 * np.arctan2(across, along)
        return np.column_stack([np.ones_like(double), np.cos(double), np.sin(double)])
