"""Pressure on ECMWF's model levels, which files give by number only."""

from importlib.resources import files

import numpy as np

from aerostrata.arrays import Floats
from aerostrata.errors import InputError
from aerostrata.physics.atmosphere import GRAVITY, standard_atmosphere
from aerostrata.readers.format import Reading
from aerostrata.readers.weather.grid import Cell


def level_pressure(cell: Cell, reading: Reading) -> Floats:
    """Return (record, level) pressures in Pa, on either kind of level."""
    if cell.level_kind == "pressure":
        return np.tile(cell.level, (len(cell.time), 1))
    half = _coefficients(int(cell.level.max())) if cell.hybrid is None else cell.hybrid
    index = cell.level.astype(int)
    if index.min() < 1:
        raise InputError("model levels are numbered from 1")
    a, b = (half[:, index - 1] + half[:, index]) / 2
    surface = surface_pressure(cell)
    if surface is None:
        # The levels follow the ground, so their heights above it hardly depend on this.
        surface = np.full(len(cell.time), standard_atmosphere(ground_height(cell, reading))[0])
    return np.asarray(a + b * surface[:, np.newaxis])


def surface_pressure(cell: Cell) -> Floats | None:
    """Return the (record) pressure in Pa under model levels, if the file has it."""
    if "sp" in cell.ground:
        return cell.ground["sp"]
    if "lnsp" in cell.fields:
        return np.asarray(np.exp(np.fmax.reduce(cell.fields["lnsp"], axis=1)))
    return np.exp(cell.ground["lnsp"]) if "lnsp" in cell.ground else None


def ground_height(cell: Cell, reading: Reading) -> float:
    """Return the height (m) of the ground under model levels: the model's, else the station's."""
    # ECMWF files the surface's geopotential under model level 1.
    geopotential = np.ravel(cell.ground.get("z", cell.fields.get("z", [])))
    if np.isfinite(geopotential).any():
        return float(np.nanmin(geopotential)) / GRAVITY
    if reading.config.station.altitude_m is None:
        reading.need("the file does not say how high its ground is", "station.altitude_m")
    return reading.config.station.altitude_m or 0.0


def _coefficients(lowest: int) -> Floats:
    with files(__package__).joinpath("model_levels.csv").open() as stream:
        table = np.loadtxt(stream, delimiter=",")
    if lowest not in table[:, 0]:
        raise InputError(
            f"the lowest model level is {lowest}, so the model is unknown; download the levels "
            "down to 60 (EAC4) or 137 (ERA5 and the forecasts), or pressure levels"
        )
    return np.asarray(table[table[:, 0] == lowest, 1:].T)
