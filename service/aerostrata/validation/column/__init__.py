"""The column's composition: its emulators, the paper's experiments, and real AERONET files."""

from aerostrata.validation.column import information, real, simulated
from aerostrata.validation.report import Setup, Table


def run(setup: Setup) -> list[Table]:
    """Return the tables. Simulated spectra come from Mie theory, which needs the `train` extra."""
    tables = [*simulated.run(setup), information.run()]
    if setup.data:
        tables += real.run(setup.data / "column" / "aeronet", quick=setup.quick)
    return tables
