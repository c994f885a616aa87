"""From a table's column to a quantity in its canonical unit."""

import numpy as np

from aerostrata.arrays import Floats
from aerostrata.config.monitor import MonitorRule, Quantity
from aerostrata.errors import InputError
from aerostrata.readers.monitors.quantities import (
    GAPS,
    NO_USUAL_UNIT,
    QUANTITIES,
    converted,
    is_unit,
    unit_in_heading,
)
from aerostrata.readers.table import Column, Table, key

_COMPASS = "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW"
_BEARINGS = {point: 22.5 * number for number, point in enumerate(_COMPASS.split())}


def measured(
    table: Table,
    quantity: Quantity,
    column: Column,
    settings: MonitorRule,
    above: Table | None = None,
) -> Floats:
    """Return a column. `above` has the rows before the first record, which may hold units."""
    position = table.position(column)
    heading, kind = table.headings[position], QUANTITIES[quantity]
    numbers = table.numbers(position, (*GAPS, *settings.missing_values))
    if quantity == "wind_direction":
        points = [_BEARINGS.get(cell.upper(), np.nan) for cell in table.text(position)]
        numbers = np.fmin(numbers, points)
    _note_unread(table, position, numbers)

    stated = [unit_in_heading(quantity, heading), *(above.text(position)[:3] if above else ())]
    unit = next((u for u in [*stated, settings.units.get(quantity)] if is_unit(quantity, u)), None)
    values = converted(quantity, numbers, unit or kind.usual_unit)
    present, possible = np.isfinite(numbers), np.isfinite(values)
    doubt = None
    if unit is None and (unknown := settings.units.get(quantity) or stated[0]):
        doubt = f"{unknown!r} is not a known unit of {quantity}, such as {kind.usual_unit}"
    elif unit is None and present.any():
        too_small = present.sum() > 2 and 0 < numbers[present].max() <= kind.surely_reached
        if too_small or 2 * possible.sum() < present.sum():
            row = int(np.argmax(present & ~possible if not too_small else present))
            doubt = (
                f"{heading!r} does not look like {kind.usual_unit}: "
                f"it is {numbers[row]:g} on line {table.lines[row]}"
            )
        elif NO_USUAL_UNIT.fullmatch(key(heading)):
            doubt = f"{heading!r} may be in ng/m3 or in ug/m3"
    if doubt:
        table.reading.need(doubt, f"monitor.units.{quantity}")
    elif impossible := np.sum(present & ~possible):
        table.reading.note(f"dropped {impossible} impossible values of {quantity}")
    return values


def measured_in_stated_units(
    table: Table, quantity: Quantity, value: Column, unit: Column, settings: MonitorRule
) -> Floats:
    """Return a column whose unit stands in each row."""
    numbers, units = table.numbers(value, (*GAPS, *settings.missing_values)), table.text(unit)
    _note_unread(table, table.position(value), numbers)
    present = np.isfinite(numbers)
    values = np.full(len(table), np.nan)
    stated = sorted(set(units[present]))
    known = [name for name in stated if is_unit(quantity, name)]
    if stated and not known:
        raise InputError(f"{stated[0]!r} is not a known unit of {quantity}")
    for name in known:
        values[units == name] = converted(quantity, numbers[units == name], name)
    if lost := np.sum(present & np.isnan(values)):
        table.reading.note(f"dropped {lost} impossible values of {quantity}")
    return values


def _note_unread(table: Table, position: int, numbers: Floats) -> None:
    """Say so if cells such as `<2` or `12 ug` were passed over: they are more than gaps."""
    if unread := table.unread(position, numbers):
        table.reading.note(
            f"passed over {len(unread)} cells that are not numbers, first {unread[0]}"
        )
