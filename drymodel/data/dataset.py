"""From the config's `data:` block to the table that models learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from drymodel.data.cells import Cells, filled
from drymodel.data.columns import (
    holds_numbers,
    labelled_simulated,
    levels,
    numbers,
    refuse_near_twins,
    wholly_numbers,
)
from drymodel.data.drying.clock import clock_seconds, has_clock_times
from drymodel.data.drying.derive import derived_columns
from drymodel.data.drying.prepare import drying_curves
from drymodel.data.files import File, digest, open_files
from drymodel.data.giveaway import (
    refuse_hidden_giveaways,
    refuse_named_giveaways,
    refuse_one_column_twice,
)
from drymodel.data.layout import gather
from drymodel.data.log import Finding, LeftOut, Log
from drymodel.data.mud import mud_checks, mud_columns
from drymodel.data.names import matches, unique
from drymodel.data.rows import Rows
from drymodel.data.selection import selected, selection_columns
from drymodel.data.spec import CURVE_LABEL, DataSpec
from drymodel.data.tidy import Wanted
from drymodel.errors import InputError

_NEEDS_MOISTURE = (
    "To derive it, give data.drying the mass and dry_mass, a moisture column, or "
    "initial_moisture_wb beside mr."
)
_HINTS = {
    "mr": "To derive it, name the readings in data.drying: time, and mass with dry_mass. "
    "If it has another header, give that under data.columns: {mr: HEADER}.",
    **dict.fromkeys(("dr", "moisture_db", "moisture_wb"), _NEEDS_MOISTURE),
    **dict.fromkeys(("av", "pv", "yp"), "To derive it, name dial600 and dial300 in data.mud."),
}


@dataclass(frozen=True)
class Dataset:
    # The columns used and derived, named as in the config, in the file's order of rows.
    # Numbers are float64 and only targets and derived columns may hold NaN; the rest is text.
    frame: pd.DataFrame
    spec: DataSpec  # With the time unit filled in where clock times settled it.
    sha256: str
    simulated: bool
    left_out: tuple[LeftOut, ...] = ()
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    other_columns: tuple[str, ...] = ()  # The file's and the derived columns that are not inputs.


def load_dataset(spec: DataSpec, also: Sequence[str] = ()) -> Dataset:
    """Read, check and derive. One InputError lists every fault that was found.

    `also` names further columns to keep, such as the one that gives each row's subset.
    """
    derived = derived_columns(spec.drying) if spec.drying else []
    derived += mud_columns(spec.mud) if spec.mud else []
    refuse_named_giveaways(spec, derived)
    measured = _measured(spec)
    used = unique(*spec.inputs, *spec.targets, spec.group, *measured, *also)
    # By each spelling in the config, the derived column that it means.
    made = {name: derived[found[0]] for name in used if (found := matches(name, derived))}
    read = [n for n in used if (n not in made or n in measured) and n != CURVE_LABEL]

    log = Log()
    files = open_files(Path(spec.path), spec)
    date = spec.drying.date if spec.drying else None
    wanted = Wanted(
        required=unique(*read, date, *selection_columns(spec), *spec.categorical),
        text=unique(spec.group, *spec.categorical),
        optional=["source", CURVE_LABEL, "mr"],
        hints=_HINTS,
    )
    rows = selected(gather(spec, files, wanted, log), spec, log)
    _refuse_if_empty(rows, spec, log)
    labelled = labelled_simulated(rows)
    clock = spec.drying is not None and has_clock_times(rows[spec.drying.time], spec.drying)
    rows = _complete(_parsed(rows, spec, read, clock, log), spec, log)
    _refuse_if_empty(rows, spec, log)
    if spec.drying:
        rows = drying_curves(rows, spec, spec.drying, clock, log)
        if clock and spec.drying.time_unit is None:
            drying = spec.drying.model_copy(update={"time_unit": "min"})
            spec = spec.model_copy(update={"drying": drying})
    if spec.mud:
        rows = mud_checks(rows, spec.mud, log)
    log.stop_on_faults()
    _refuse_if_empty(rows, spec, log)
    rows = rows.with_columns({name: rows[column] for name, column in made.items()})
    refuse_one_column_twice(rows, spec)
    refuse_hidden_giveaways(rows, spec)
    _count_missing_targets(rows, spec, made, log)

    kept = unique(*used, *derived, "source" if labelled else None)
    others = unique(*rows.headers, *kept)
    return Dataset(
        pd.DataFrame({name: rows[name] for name in kept}),
        spec,
        digest(files),
        spec.simulated or labelled or any(map(_titled_simulated, files)),
        tuple(log.left_out),
        tuple(log.findings),
        tuple(log.notes),
        tuple(name for name in others if name not in spec.inputs),
    )


def _titled_simulated(file: File) -> bool:
    first_rows = (row for sheet in file.sheets[:1] for row in sheet.head[:1])
    return any(str(row[0]).casefold().startswith("simulated data") for row in first_rows if row)


def _measured(spec: DataSpec) -> list[str]:
    """The columns of numbers that the drying and mud blocks name."""
    drying, mud = spec.drying, spec.mud
    return unique(
        *([drying.time, drying.reading, *drying.quantity_columns().values()] if drying else []),
        *([mud.dial600, mud.dial300, mud.density, mud.funnel] if mud else []),
    )


def _parsed(rows: Rows, spec: DataSpec, names: Sequence[str], clock: bool, log: Log) -> Rows:
    measured = _measured(spec)
    columns: dict[str, Cells] = {}
    for name in unique(*names, spec.group if spec.group in rows.columns else None):
        # A group that is also an input, such as the temperature, stays a number.
        only_group = name == spec.group and name not in (*spec.inputs, *measured)
        as_text = only_group or bool(matches(name, spec.categorical))
        if as_text and name in measured:
            raise InputError(
                f"data: {name!r} is needed as numbers, so it cannot also be categorical. "
                "Give the column a second name for that under data.columns."
            )
        if spec.drying and clock and name == spec.drying.time:
            columns[name] = clock_seconds(rows, spec.drying, log)
        elif name in (*spec.targets, *measured):
            columns[name] = numbers(rows, name, log)
        elif not as_text and name in spec.inputs and holds_numbers(rows[name]):
            or_else = f"If {name!r} holds categories, list it under data.categorical."
            columns[name] = numbers(rows, name, log, or_else)
        elif not as_text and wholly_numbers(rows[name]):
            columns[name] = numbers(rows, name, log)
        else:
            columns[name] = levels(rows[name])
            if name in (*spec.inputs, spec.group) and not matches(name, spec.categorical):
                refuse_near_twins(rows.with_columns(columns), name, log)
    return rows.with_columns(columns)


def _complete(rows: Rows, spec: DataSpec, log: Log) -> Rows:
    """Without the rows that lack an input or their group."""
    for name in unique(spec.group, *spec.inputs):
        if name not in rows.columns:
            continue
        gaps = ~filled(rows[name])
        if not log.faults and len(rows) and not gaps[0] and gaps.mean() > 0.5:
            raise InputError(
                f"{rows.place(int(gaps.argmax()), name)}: it is empty, as are most cells of this "
                f"column. If that means 'as above', list {name!r} under data.fill_down."
            )
        rows = rows.leave_out(gaps, f"It has no {name}.", log, name)
    return rows


def _count_missing_targets(rows: Rows, spec: DataSpec, made: dict[str, str], log: Log) -> None:
    for target in spec.targets:
        gaps = np.isnan(rows[target])
        if gaps.all():
            raise InputError(f"{rows.parts[0].place}: the target {target!r} has no values.")
        if made.get(target) == "dr":
            log.note(
                f"A curve's last reading has no {target}, so {gaps.sum():,} row(s) are left out "
                "for that target only."
            )
        else:
            rows.leave_out(gaps, f"It has no {target}; left out for that target only.", log, target)


def _refuse_if_empty(rows: Rows, spec: DataSpec, log: Log) -> None:
    if not len(rows):
        log.stop_on_faults()
        place, reason = log.left_out[-1]
        raise InputError(
            f"{Path(spec.path).name}: every row was left out. The last was {place}: {reason}"
        )
