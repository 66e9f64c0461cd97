"""Moisture, moisture ratio and drying rate, from whichever readings the lab took."""

import re

import numpy as np

from drymodel.arrays import Array, Mask
from drymodel.data.drying.curves import Curves
from drymodel.data.log import Log
from drymodel.data.names import unit_in
from drymodel.data.spec import LAST_READING, DryingSpec
from drymodel.errors import InputError
from drymodel.physics.moisture import dry_basis, drying_rate, moisture_ratio, wet_basis

_GRAMS = {"mg": 1e-3, "g": 1.0, "kg": 1e3}
# No sample holds this much water per dry matter, 97% of its mass, so such values may be percent.
WETTEST_DB = 30


def derived_columns(drying: DryingSpec) -> list[str]:
    """The columns that these settings are enough to derive."""
    names = [] if drying.reading == "mr" else ["mr"]
    if names or drying.initial_moisture_wb is not None or _has_both_masses(drying):
        names += ["moisture_wb", "moisture_db", "initial_moisture_db", "dr"]
        sized = drying.mass or drying.initial_mass or drying.dry_mass not in (None, LAST_READING)
        if sized and mass_unit(drying):
            names += ["net_mass_g", "water_g"]
    return names


def mass_unit(drying: DryingSpec) -> str | None:
    """As stated, or as the names of the mass columns declare it."""
    masses = (drying.mass, drying.mass_loss, drying.tare, drying.dry_mass, drying.initial_mass)
    units = {name: unit_in(name) for name in masses if isinstance(name, str)}
    units = {name: unit for name, unit in units.items() if unit in _GRAMS}
    if drying.mass_unit is None and len(set(units.values())) > 1:
        raise InputError(
            f"data.drying: {' and '.join(map(repr, units))} are in different units. Convert them "
            "to one or, if their names mislead, set data.drying.mass_unit."
        )
    return drying.mass_unit or next(iter(units.values()), None)


def derive(curves: Curves, log: Log) -> tuple[dict[str, Array], Mask]:
    """The derived columns, and the rows of curves whose moisture at time 0 is not known."""
    drying = curves.drying
    names = derived_columns(drying)
    if not names:
        return {}, np.zeros(len(curves.rows), dtype=bool)
    equilibrium = curves.quantity(drying.equilibrium_moisture_db)
    dry = _dry_mass(curves, log)
    stated = _stated_initial_moisture(curves, dry)
    initial: Array
    if drying.reading == "mr" and stated is not None:
        initial = stated
        moisture: Array = equilibrium + curves.rows["mr"] * (initial - equilibrium)
    else:
        moisture = _moisture(curves, dry, log)
        initial = curves.at_start(moisture)
    late = curves.at_start(curves.time) > 0
    if stated is not None:
        initial = np.where(late | bool(drying.mass_loss), stated, initial)
    # A dry mass that was itself worked out from the first reading cannot stand in for it.
    circular = drying.mass and drying.dry_mass is None and drying.initial_mass is None
    columns = {
        "mr": moisture_ratio(moisture, initial, equilibrium),
        "moisture_wb": wet_basis(moisture),
        "moisture_db": moisture,
        "initial_moisture_db": initial,
        "dr": drying_rate(curves.time, moisture, curves.last),
    }
    if dry is not None and (unit := mass_unit(drying)):
        weighed = net_mass(curves)
        mass = (1 + moisture) * dry if weighed is None else weighed
        columns |= {"net_mass_g": mass * _GRAMS[unit], "water_g": (mass - dry) * _GRAMS[unit]}
    return {name: columns[name] for name in names}, late & bool(stated is None or circular)


def _has_both_masses(drying: DryingSpec) -> bool:
    return drying.initial_mass is not None and drying.dry_mass not in (None, LAST_READING)


def _tare(curves: Curves) -> Array:
    return curves.quantity(curves.drying.tare or 0.0)


def net_mass(curves: Curves) -> Array | None:
    drying = curves.drying
    if drying.mass:
        return curves.rows[drying.mass] - _tare(curves)
    if drying.mass_loss and drying.initial_mass is not None:
        initial, lost = curves.quantity(drying.initial_mass), curves.rows[drying.mass_loss]
        in_percent = _in_percent(drying, doubtful=says_percent(drying.mass_loss))
        return initial - (initial * lost / 100 if in_percent else lost)
    return None


def _initial_wet_basis(curves: Curves) -> Array | None:
    if curves.drying.initial_moisture_wb is None:
        return None
    share = curves.quantity(curves.drying.initial_moisture_wb)
    return share / 100 if share.max() > 1 else share


def _dry_mass(curves: Curves, log: Log) -> Array | None:
    drying, mass = curves.drying, net_mass(curves)
    if drying.dry_mass == LAST_READING:
        log.note("Each curve's last reading was taken as its dry mass.")
        return None if mass is None else curves.at_end(mass)
    if drying.dry_mass is not None:
        return curves.quantity(drying.dry_mass) - _tare(curves) * bool(drying.dry_mass_has_tare)
    initial = None if mass is None else curves.at_start(mass)
    if drying.initial_mass is not None:
        weighed = (curves.at_start(curves.time) == 0) & bool(drying.mass)
        stated = curves.quantity(drying.initial_mass)
        initial = stated if initial is None else np.where(weighed, initial, stated)
    share = _initial_wet_basis(curves)
    if share is None and drying.reading != "mr" and mass is None:
        share = wet_basis(curves.at_start(_moisture(curves, None, log)))
    return None if initial is None or share is None else initial * (1 - share)


def _stated_initial_moisture(curves: Curves, dry: Array | None) -> Array | None:
    drying, share = curves.drying, _initial_wet_basis(curves)
    known_apart = drying.dry_mass is not None or share is not None
    if drying.initial_mass is not None and dry is not None and known_apart:
        return curves.quantity(drying.initial_mass) / dry - 1
    return None if share is None else dry_basis(share)


def _moisture(curves: Curves, dry: Array | None, log: Log) -> Array:
    """On a dry basis, as a fraction."""
    drying, mass = curves.drying, net_mass(curves)
    if mass is not None and dry is not None:
        return (mass - dry) / dry
    values = curves.rows[drying.reading]
    if drying.moisture_db:
        doubtful = says_percent(drying.reading) or values.max() > WETTEST_DB
        return values / 100 if _in_percent(drying, doubtful=bool(doubtful)) else values
    # One typo above 1 must not turn a column of fractions into percentages.
    in_percent = drying.percent if drying.percent is not None else np.quantile(values, 0.75) > 1
    if in_percent:
        log.note(f"{drying.reading!r} was read as percent; derived moisture is a fraction.")
    share = values / 100 if in_percent else values
    curves.rows.refuse(
        np.flatnonzero(share >= 1),
        drying.reading,
        lambda row: f"{curves.shown(row)} is 100% water or more, which a wet basis cannot be.",
        "Correct it or, if the column is on a dry basis, name it with data.drying.moisture_db.",
        log,
    )
    return dry_basis(np.where(share < 1, share, np.nan))


def says_percent(name: str) -> bool:
    return bool(re.search("%|pct|percent", name, re.IGNORECASE))


def _in_percent(drying: DryingSpec, *, doubtful: bool) -> bool:
    if drying.percent is None and doubtful:
        raise InputError(
            f"data.drying: {drying.reading!r} may be in percent. Set data.drying.percent to true "
            "or false."
        )
    return bool(drying.percent)
