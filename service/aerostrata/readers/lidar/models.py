"""What is known of each make of automatic lidar, and that its files do not say."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Model:
    """Cautious figures for a make, not measurements of one instrument."""

    wavelength_nm: float
    #: Nearer than this, the maker's overlap correction leaves artefacts.
    lowest_range_m: float
    #: Of the factory calibration; relative.
    calibration_uncertainty: float


CL31 = Model(910.0, 70.0, 0.3)
CL51 = Model(910.0, 100.0, 0.3)
CL61 = Model(910.55, 100.0, 0.2)
CHM15K = Model(1064.0, 240.0, 0.35)
CHM8K = Model(905.0, 120.0, 0.35)
MPL = Model(532.0, 250.0, 0.0)

#: By the name in E-PROFILE files, in capitals.
BY_NAME = {"CL31": CL31, "CL51": CL51, "CL61": CL61, "CHM15K": CHM15K, "CHM8K": CHM8K}
