"""Mud checks: dial readings to viscosities, with the known correlations beside them."""

import re

import numpy as np

from drymodel.arrays import Array
from drymodel.data.log import Finding, Log
from drymodel.data.names import folded
from drymodel.data.rows import Rows
from drymodel.data.spec import MudSpec
from drymodel.physics.mud import DENSITY_UNITS, FUNNEL_OFFSETS_S, dial_properties, funnel_baselines

_UNIT_SPELLINGS = {
    "kg/m3": r"kg.?m.?3",
    "g/cm3": r"g.?cm.?3|g.?cc|g.?ml|\bsg\b",
    "ppg": r"ppg|lbs?.?gal",
    "lb/ft3": r"lbs?.?ft.?3|pcf",
}
# From aerated to the heaviest muds, in g/cm³. No two units overlap within it.
_LIGHTEST, _HEAVIEST = 0.5, 3.2


def density_unit_in(name: str) -> str | None:
    plain = folded(name)
    return next((unit for unit, form in _UNIT_SPELLINGS.items() if re.search(form, plain)), None)


def _density_unit(mud: MudSpec) -> str | None:
    return mud.density_unit or density_unit_in(mud.density or "")


def mud_columns(mud: MudSpec) -> list[str]:
    """The columns that these settings are enough to derive."""
    known = mud.density and mud.funnel and _density_unit(mud)
    return ["av", "pv", "yp", *(FUNNEL_OFFSETS_S if known else ())]


def mud_checks(rows: Rows, mud: MudSpec, log: Log) -> Rows:
    high, low = rows[mud.dial600], rows[mud.dial300]
    impossible = np.flatnonzero((low > high) | (low < 0))
    swapped = 2 * len(impossible) > len(rows)
    rows.refuse(
        impossible[:3] if swapped else impossible,
        mud.dial300,
        lambda row: f"A dial cannot read {low[row]:g} at 300 rpm and {high[row]:g} at 600 rpm.",
        "Are data.mud.dial600 and dial300 the wrong way round?"
        if swapped
        else f"Correct the readings, or add to data: {rows.exclusion(impossible)}.",
        log,
    )
    derived = dial_properties(high, low)
    rows.report(
        np.flatnonzero(derived["yp"] < 0),
        mud.dial300,
        lambda row: f"{high[row]:g} and {low[row]:g} give a yield point below zero. It was kept.",
        log,
    )
    if mud.density and mud.funnel:
        if unit := _density_unit(mud):
            density = _in_g_cm3(rows, mud.density, unit, log)
            derived |= funnel_baselines(density, rows[mud.funnel])
        else:
            message = "Without it, Pitt's and Almahdawi's correlations cannot be worked out."
            log.findings.append(Finding("data.mud.density_unit", message))
    return rows.with_columns(derived)


def _in_g_cm3(rows: Rows, name: str, unit: str, log: Log) -> Array:
    density = rows[name] * DENSITY_UNITS[unit]
    unlikely = np.flatnonzero((density < _LIGHTEST) | (density > _HEAVIEST))

    def message(row: int) -> str:
        return f"No mud has a density of {rows[name][row]:g} {unit}."

    if 2 * len(unlikely) > len(rows):
        fix = f"Set data.mud.density_unit to one of {', '.join(DENSITY_UNITS)}."
        rows.refuse(unlikely[:1], name, message, fix, log)
    else:
        rows.report(unlikely, name, message, log)
    return density
