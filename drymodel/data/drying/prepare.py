"""The steps from parsed rows to drying curves, in order."""

from dataclasses import replace

import numpy as np

from drymodel.arrays import Array
from drymodel.data.columns import distinct
from drymodel.data.drying.clock import elapsed
from drymodel.data.drying.curves import Curves, curve_labels, in_time_order, one_value_each
from drymodel.data.drying.derive import derive
from drymodel.data.drying.slips import check_curves
from drymodel.data.log import Finding, Log
from drymodel.data.names import time_unit_in
from drymodel.data.rows import Rows
from drymodel.data.spec import CURVE_LABEL, DataSpec, DryingSpec
from drymodel.physics.drying_time import SECONDS

# These describe the sample. Temperature, power and size may be logged as they change.
_CONSTANTS = ("tare", "dry_mass", "initial_mass", "initial_moisture_wb")


def drying_curves(rows: Rows, spec: DataSpec, drying: DryingSpec, clock: bool, log: Log) -> Rows:
    """The rows, still in the file's order, with their curve and the derived columns."""
    group = spec.group or CURVE_LABEL
    conditions = [name for name in spec.inputs if name != drying.time]
    labels = curve_labels(rows, group, conditions, None if clock else drying.time, log)
    curve = distinct(labels)[0]
    named = group not in spec.inputs and group not in drying.quantity_columns().values()
    rows = rows.with_columns({CURVE_LABEL: labels} | ({group: labels} if named else {}))
    for key, name in drying.quantity_columns().items():
        if key in _CONSTANTS or np.isnan(rows[name]).any():
            rows = rows.with_columns({name: one_value_each(rows, curve, key, name, log)})
    if clock:
        rows = rows.with_columns({drying.time: elapsed(rows, curve, drying, log)})
    else:
        _check_time_unit(drying, log)
    unread = np.isnan(rows[drying.reading])
    blanks = np.flatnonzero(unread & (rows[drying.time] == 0)).tolist()
    blank_starts = {labels[row]: rows.place(row, drying.reading) for row in blanks}
    rows = rows.leave_out(unread, f"It has no {drying.reading}.", log, drying.reading)
    if not len(rows) or any(np.isnan(rows[n]).any() for n in drying.quantity_columns().values()):
        return rows
    curves = in_time_order(rows, distinct(curve[~unread])[0], group, drying, log)
    curves = replace(curves, blank_starts=blank_starts)
    if drying.start == "first_reading":
        time = curves.time - curves.at_start(curves.time)
        curves = replace(curves, rows=curves.rows.with_columns({drying.time: time}))
    _check_conditions(curves, conditions, log)
    # A wrong dry mass divides by zero; check_curves then names it.
    with np.errstate(all="ignore"):
        derived, unanchored = derive(curves, log)
        check_curves(curves, derived, unanchored, log)
    _compare_with_file(curves, derived, log)
    return curves.rows.with_columns(derived).take(np.argsort(curves.file_order, kind="stable"))


def _check_time_unit(drying: DryingSpec, log: Log) -> None:
    named = time_unit_in(drying.time)
    if drying.time_unit and named in SECONDS and named != drying.time_unit:
        log.fault(
            [
                Finding(
                    "data.drying.time_unit",
                    f"It says {drying.time_unit}, but the column is named {drying.time!r}.",
                )
            ],
            0,
            "The key states the column's unit and converts nothing. Correct it, or give the column "
            "another name under data.columns.",
        )


def _check_conditions(curves: Curves, conditions: list[str], log: Log) -> None:
    for name in conditions:
        column = curves.rows[name]
        changes = np.flatnonzero(~curves.first & (column != np.roll(column, 1)))
        firsts = changes[np.unique(curves.curve[changes], return_index=True)[1]]

        def message(row: int, name: str = name) -> str:
            return f"{name!r} changes within {curves.name(row)}."

        if column.dtype == object:
            fix = "A curve has one set of conditions. Correct the cell, or data.group."
            curves.rows.refuse(firsts, name, message, fix, log)
        else:
            curves.rows.report(firsts, name, message, log)


def _compare_with_file(curves: Curves, derived: dict[str, Array], log: Log) -> None:
    """A file's own mr is a free check on the dry mass and tare in the config."""
    own = curves.rows.columns.get("mr")
    if own is None or "mr" not in derived or own.dtype == object:
        return
    gap = np.nan_to_num(np.abs(own - derived["mr"]))
    if gap.max() > 0.02:
        curves.rows.report(
            np.array([gap.argmax()]),
            "mr",
            lambda row: (
                f"The file has {own[row]:.3g} where {curves.drying.reading!r} gives "
                f"{derived['mr'][row]:.3g}. The derived mr is the one used."
            ),
            log,
        )
