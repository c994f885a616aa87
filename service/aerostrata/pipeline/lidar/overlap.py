"""The overlap function: tracked from recent Raman hours, or calibrated once and stored."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from aerostrata.errors import NoDataError
from aerostrata.pipeline.calibrations import load_calibration
from aerostrata.pipeline.context import Context
from aerostrata.pipeline.results.lidar import Calibration, CalibrationSample
from aerostrata.retrieval.lidar.overlap import OVERLAP_RANGE_M, Overlap
from aerostrata.retrieval.lidar.tracking import track
from aerostrata.times import DAY

ASSET_KIND = "overlap"


class StoredOverlap(BaseModel):
    """What `calibrate overlap` found for one wavelength, on the ranges where it is known."""

    instrument: str
    wavelength_nm: float
    hours: int
    range_m: list[float]
    overlap: list[float]
    #: Relative.
    uncertainty: list[float]

    def save(self, folder: Path) -> None:
        """Write it into an asset folder."""
        path = folder / f"{self.wavelength_nm:.0f}.json"
        path.write_text(self.model_dump_json(indent=2) + "\n")

    def range_of(self, share: float) -> float:
        """Return the range (m) from which the overlap stays above a share."""
        short = np.flatnonzero(np.array(self.overlap) < share)
        return self.range_m[min(short[-1] + 1, len(self.range_m) - 1) if len(short) else 0]


def stored_overlap(context: Context, instrument: str, wavelength_nm: float) -> Overlap | None:
    """Return the newest calibration of an instrument's line that is valid in this hour."""
    for folder in context.assets.get(ASSET_KIND, ()):
        if (path := folder / f"{wavelength_nm:.0f}.json").exists():
            stored = load_calibration(StoredOverlap, path)
            if stored.instrument == instrument:
                value, spread = (
                    np.interp(OVERLAP_RANGE_M, stored.range_m, column, left=np.nan)
                    for column in (stored.overlap, stored.uncertainty)
                )
                return Overlap(value, spread)
    return None


def tracked_overlap(
    samples: Sequence[tuple[int, CalibrationSample]], *, with_density: bool = False
) -> Overlap | None:
    """Return the overlap function from samples and their ages in seconds; None without any.

    A station without weather files takes it `with_density`, so that the nights also mend the
    standard atmosphere's error, which bends an elastic signal in the same way.
    """
    measured = [(age, sample.overlap) for age, sample in samples if sample.overlap is not None]
    if not measured:
        return None
    ages, rows = (np.array(column, np.float64) for column in zip(*measured, strict=True))
    shape = rows[:, 0] * rows[:, 2] if with_density else rows[:, 0]
    value, spread = track(ages, shape, rows[:, 1], memory_s=DAY, daily_drift=0.0)
    value[np.isfinite(rows[:, 0]).mean(axis=0) < 0.3] = np.nan
    return Overlap(value, spread)


def calibrate(hours: Sequence[Calibration], *, least_hours: int = 3) -> list[StoredOverlap]:
    """Return each line's overlap from the latest instrument's clear Raman hours.

    Hours count by their precision, so the cleanest nights, whose particles matter least, rule.
    """
    lines: dict[float, list[tuple[int, CalibrationSample]]] = defaultdict(list)
    for hour in hours:
        for sample in hour.samples:
            if sample.overlap is not None and hour.instrument == hours[-1].instrument:
                lines[sample.wavelength_nm].append((0, sample))
    found = []
    for wavelength, samples in sorted(lines.items()):
        if len(samples) >= least_hours and (overlap := tracked_overlap(samples)):
            known = np.isfinite(overlap.value)
            found.append(
                StoredOverlap(
                    instrument=hours[-1].instrument,
                    wavelength_nm=wavelength,
                    hours=len(samples),
                    range_m=OVERLAP_RANGE_M[known].tolist(),
                    overlap=overlap.value[known].round(4).tolist(),
                    uncertainty=overlap.uncertainty[known].round(4).tolist(),
                )
            )
    if not found:
        most = max(map(len, lines.values()), default=0)
        raise NoDataError(
            f"the overlap needs {least_hours} night hours with a Raman channel and clean air "
            f"aloft; there are {most}. Without a Raman channel, set lidar.full_overlap_m"
        )
    return found
