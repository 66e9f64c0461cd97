"""Tell the curves apart, and put each one's readings in time order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from drymodel.arrays import Array, Indices, Mask
from drymodel.data.cells import Cells, as_text
from drymodel.data.columns import distinct, levels
from drymodel.data.log import Log
from drymodel.data.rows import Rows
from drymodel.data.spec import CURVE_LABEL, DryingSpec


@dataclass(frozen=True)
class Curves:
    """Rows that run curve by curve, each in time order."""

    rows: Rows
    curve: Indices  # Each row's curve, numbered from 0.
    file_order: Indices  # Each row's position before sorting.
    group: str
    drying: DryingSpec
    # By curve, the cell where a reading at time 0 was to be.
    blank_starts: Mapping[str, str] = field(default_factory=dict)

    @property
    def time(self) -> Array:
        return self.rows[self.drying.time]

    @cached_property
    def first(self) -> Mask:
        mask: Mask = np.diff(self.curve, prepend=-1) != 0
        return mask

    @cached_property
    def last(self) -> Mask:
        return np.roll(self.first, -1)

    def at_start(self, values: Cells) -> Cells:
        """For each row, the value in its curve's first row."""
        return values[self.first][self.curve]

    def at_end(self, values: Cells) -> Cells:
        return values[self.last][self.curve]

    def quantity(self, value: float | str) -> Array:
        return self.rows[value] if isinstance(value, str) else np.full(len(self.rows), value)

    def name(self, row: int) -> str:
        return f"curve {self.rows[CURVE_LABEL][row]!r}"

    def shown(self, row: int) -> str:
        """A reading as a message shows it."""
        return f"{self.rows[self.drying.reading][row]:.6g}"


def curve_labels(
    rows: Rows, group: str, conditions: Sequence[str], time: str | None, log: Log
) -> Cells:
    """Each row's curve. `time` is None where it holds clock times, which tell of no restart."""
    parts = np.array([part.label for part in rows.parts], dtype=object)[rows.part_of]
    if group in rows.columns:
        names = rows[group] if rows[group].dtype == object else levels(rows[group])
        # A group that is itself a condition has to keep its values.
        fixed = group in conditions or rows[group].dtype != object
        if (
            fixed
            or len(rows.parts) == 1
            or _combined([names]).max() == _combined([names, parts]).max()
        ):
            return names
        log.note(f"The same {group!r} stands in several places, so each was told by its place.")
        labels: Cells = parts + " " + names
        return labels
    # A condition that was logged as it drifted does not set curves apart.
    steady = [name for name in conditions if 2 * len(distinct(rows[name])[1]) <= len(rows)]
    code = _combined([rows.part_of, *(rows[name] for name in steady)])
    turn = np.zeros(len(rows), dtype=np.intp)
    if time:
        times = pd.Series(rows[time]).groupby(code)
        start = times.transform("min")
        restarts = (times.diff() < 0) & (rows[time] == start) & (times.transform("first") == start)
        turn = restarts.groupby(code).cumsum().to_numpy()
    repeated = pd.Series(turn).groupby(code).transform("max").to_numpy() > 0
    curve = _combined([code, turn])
    by_part = _combined([rows.part_of]).max() == code.max()
    differing = [] if by_part else [name for name in steady if len(distinct(rows[name])[1]) > 1]
    named = [
        " ".join(
            [
                parts[row],
                *(f"{name}={as_text(rows[name][row])}" for name in differing),
                f"#{turn[row] + 1}" * bool(repeated[row]),
            ]
        ).strip()
        or "1"
        for row in np.unique(curve, return_index=True)[1]
    ]
    if differing or repeated.any():
        log.note(
            f"With no data.group, {len(named)} curves were told apart by their conditions and "
            "by where time starts again."
        )
    return np.array(named, dtype=object)[curve]


def _combined(columns: Sequence[Cells]) -> Indices:
    """Number each distinct combination from 0, in order of appearance."""
    code: Indices = np.zeros(len(columns[0]), dtype=np.intp)
    for column in columns:
        codes, cells = pd.factorize(column, use_na_sentinel=False)
        code = pd.factorize(code * len(cells) + codes)[0]
    return code


def one_value_each(rows: Rows, curve: Indices, key: str, name: str, log: Log) -> Array:
    """A curve's constant, such as its dry mass, may be written once or in every row."""
    column = pd.Series(rows[name])
    value = column.groupby(curve).transform("first")

    def first_of_curve(mask: "pd.Series[bool]") -> Indices:
        found = np.flatnonzero(mask)
        return found[np.unique(curve[found], return_index=True)[1]]

    rows.refuse(
        first_of_curve(value.isna()),
        name,
        lambda _: "This curve has no value here.",
        f"data.drying.{key} needs one for each curve. Fill it in, or exclude the curve.",
        log,
    )
    rows.refuse(
        first_of_curve((column - value).abs() > 1e-9 * value.abs()),
        name,
        lambda row: f"{column[row]:g} differs from the {value[row]:g} higher up the same curve.",
        f"A curve has one {key}. Correct the cell or, if these are two curves, data.group.",
        log,
    )
    return value.to_numpy()


def in_time_order(rows: Rows, curve: Indices, group: str, drying: DryingSpec, log: Log) -> Curves:
    """Sort, and leave one reading for each time."""
    time = rows[drying.time]
    in_order = np.all((np.diff(curve) > 0) | ((np.diff(curve) == 0) & (np.diff(time) >= 0)))
    order = np.arange(len(rows)) if in_order else np.lexsort((time, curve))
    curves = Curves(rows if in_order else rows.take(order), curve[order], order, group, drying)
    again = ~curves.first & (np.diff(curves.time, prepend=0) == 0)
    if not again.any():
        return curves
    if drying.repeated_times == "stop":
        _refuse_repeats(curves, again, log)
    dropped = np.roll(again, -1) if drying.repeated_times == "keep_last" else again
    reason = "Its curve has another reading for the same time."
    kept = curves.rows.leave_out(dropped, reason, log, drying.time)
    return Curves(kept, curves.curve[~dropped], order[~dropped], group, drying)


def _refuse_repeats(curves: Curves, again: Mask, log: Log) -> None:
    rows, time = curves.rows, curves.drying.time
    reading = rows[curves.drying.reading]
    # A row pasted twice says nothing new, and is only left out.
    differing = np.flatnonzero(again & (np.diff(reading, prepend=0) != 0))
    if not len(differing):
        return
    mingled = len(differing) > max(2, len(rows) / 8)
    fix = (
        "Correct the times, or set data.drying.repeated_times to keep_first or keep_last."
        if not mingled
        else "So many repeated times mean that several curves are taken for one. Set data.group "
        "to a column that names each experiment"
        + (", or remove it to tell curves by condition." if curves.group != CURVE_LABEL else ".")
    )
    rows.refuse(
        differing[:3] if mingled else np.flatnonzero(again),
        time,
        lambda row: (
            f"Time {curves.time[row]:g} is repeated in {curves.name(row)}, with "
            f"{curves.shown(row)} here and {curves.shown(row - 1)} in row {rows.numbers[row - 1]}."
        ),
        fix,
        log,
    )
    if mingled:
        log.stop_on_faults()
