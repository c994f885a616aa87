import pytest

from aerostrata.errors import InputError
from aerostrata.readers.lidar.units import si_factor


@pytest.mark.parametrize(
    ("unit", "dimension", "factor"),
    [
        *((unit, "per_length", 1) for unit in ("1/m", "m^-1.sr^-1", "1/(m∙sr)", "1/m 1/sr")),
        ("1E-6*1/(m*sr)", "per_length", 1e-6),
        ("10^-4 m-1", "per_length", 1e-4),
        ("Mm-1", "per_length", 1e-6),
        ("km⁻¹ sr⁻¹", "per_length", 1e-3),
        ("kilometers", "length", 1e3),
        ("%", "ratio", 0.01),
    ],
)
def test_spellings(unit, dimension, factor):
    assert si_factor(unit, dimension, "x") == pytest.approx(factor)


@pytest.mark.parametrize("unit", ["", "m", "m-2", "counts", "photons m^2"])
def test_other_units_are_refused(unit):
    with pytest.raises(InputError, match="expected one like"):
        si_factor(unit, "per_length", "x")
