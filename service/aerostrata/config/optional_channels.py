"""Settings of the lidar's polarization and fluorescence channels."""

from pydantic import Field

from aerostrata.config.section import Section


class Depolarization(Section):
    """Calibration of one wavelength's polarization pair."""

    gain_ratio: float | None = Field(None, gt=0)
    """The cross channel's efficiency over the parallel (or total) channel's."""
    molecular: float = Field(0.004, ge=0, le=0.05)
    """Depolarization of clean air, as the receiver's filter sees it."""


class Fluorescence(Section):
    """The fluorescence channel."""

    wavelength_nm: float = Field(gt=355, lt=800)
    """Centre of the channel's filter."""
    efficiency_ratio: float = Field(gt=0)
    """The channel's efficiency over the 387 nm channel's, for the whole Raman band."""
    bandwidth_nm: float | None = Field(None, gt=0)
    """Width of the filter."""
    reference_wavelength_nm: float = 355.0
    """The backscatter that capacity is relative to."""
