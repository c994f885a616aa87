"""One UTC day of a station's products, as arrays to draw."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
from numpy.typing import NDArray

from aerostrata.arrays import Floats, Ints
from aerostrata.flags import Quality
from aerostrata.products.naming import find_products, product_path
from aerostrata.times import DAY


class Day(ExitStack):
    """Hourly files joined along time. Each interval of the day has a row, NaN without data."""

    def __init__(self, folder: Path, station: str, start: int, kind: str = "profiles") -> None:
        super().__init__()
        self.station = station
        self.start = start
        self._folder = folder
        self._kind = kind
        self._read: dict[tuple[str, float | None], Floats] = {}

    def of_kind(self, kind: str) -> "Day":
        """Return the same day's hourly files of another kind."""
        return self.enter_context(Day(self._folder, self.station, self.start, kind))

    @cached_property
    def hours(self) -> list[netCDF4.Dataset]:
        """The open hourly files that share the last one's grid."""
        files = self._open(self._kind)
        return [file for file in files if _grid(file) == _grid(files[-1])]

    @cached_property
    def column(self) -> netCDF4.Dataset | None:
        """The open column file, if the day has one. Missing values read as NaN."""
        return next(iter(self._open("column")), None)

    @property
    def simulated(self) -> bool:
        """Whether the data come from the simulator."""
        files = [*self.hours, *filter(None, [self.column])]
        return any(file.source == "simulation" for file in files)

    @cached_property
    def time_edges(self) -> Floats:
        """The bounds of the day's intervals, in hours from midnight."""
        return np.linspace(0, 24, 24 * len(self.hours[-1].dimensions["time"]) + 1)

    @property
    def height(self) -> Floats:
        """The centres of the levels, in metres above ground."""
        return np.asarray(self.hours[-1]["height"][:])

    @cached_property
    def flags(self) -> Ints:
        """(time, height): `Quality` bits, `NO_DATA` where there is no file."""
        return np.nan_to_num(self.values("quality_flag"), nan=Quality.NO_DATA).astype(np.int64)

    def has(self, name: str) -> bool:
        """Whether any hour has a value of a variable."""
        return any(
            name in file.variables and np.isfinite(_numbers(file[name])).any()
            for file in self.hours
        )

    def wavelength_near(self, name: str, wavelength_nm: float) -> float:
        """Return the nearest wavelength at which a variable that the day `has` holds values."""
        options = {
            float(wavelength)
            for file in self.hours
            if name in file.variables
            for wavelength in file["wavelength"][:][np.isfinite(file[name][:]).any(axis=(0, 2))]
        }
        return min(sorted(options), key=lambda option: abs(option - wavelength_nm))

    def values(self, name: str, wavelength_nm: float | None = None) -> Floats:
        """Return a variable for the whole day, at one wavelength if it has that dimension."""
        if (name, wavelength_nm) not in self._read:
            self._read[name, wavelength_nm] = self._joined(name, wavelength_nm)
        return self._read[name, wavelength_nm]

    def _joined(self, name: str, wavelength_nm: float | None) -> Floats:
        count = len(self.time_edges) - 1
        rows, parts = [], []
        for file in (file for file in self.hours if name in file.variables):
            part = _numbers(file[name])
            if wavelength_nm is not None:
                if wavelength_nm not in (wavelengths := file["wavelength"][:].tolist()):
                    continue
                part = part[:, wavelengths.index(wavelength_nm)]
            rows.append(((file["time"][:] - self.start) * count // DAY).astype(int))
            parts.append(part)
        joined = np.full((count, *(parts[0].shape[1:] if parts else self.height.shape)), np.nan)
        for row, part in zip(rows, parts, strict=True):
            joined[row] = part
        return joined

    def _open(self, kind: str) -> list[netCDF4.Dataset]:
        files = []
        for key in find_products(self._folder, self.station, self.start):
            if key[0] == kind:
                data = (self._folder / product_path(self.station, *key)).read_bytes()
                files.append(self.enter_context(netCDF4.Dataset("product.nc", memory=data)))
                files[-1].set_auto_mask(False)
        return files


def _grid(file: netCDF4.Dataset) -> Sequence[float]:
    return [len(file.dimensions["time"]), *file["height"][:].tolist()]


def _numbers(variable: "netCDF4.Variable[Any]") -> NDArray[np.float64]:
    values = np.asarray(variable[:], np.float64)
    return np.where(values < 0, np.nan, values) if "flag_values" in variable.ncattrs() else values
