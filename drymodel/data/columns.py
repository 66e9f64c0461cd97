"""Turn a column of cells into numbers or into levels, and refuse what is neither."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
import pandas as pd

from drymodel.arrays import Array, Indices
from drymodel.data.cells import (
    Cells,
    NotANumber,
    as_level,
    as_text,
    is_blank,
    is_clock,
    is_number,
    unit_beside,
)
from drymodel.data.log import Log
from drymodel.data.names import folded
from drymodel.data.rows import Rows


def distinct(column: Cells) -> tuple[Indices, Cells]:
    """Each row's position among the distinct cells, so that each is looked at only once."""
    codes, cells = pd.factorize(column, use_na_sentinel=column.dtype == object)
    return codes, np.asarray(cells, dtype=object)


def numbers(rows: Rows, name: str, log: Log, or_else: str = "") -> Array:
    """Exact doubles, NaN where there is no value. Every other cell is logged as a fault."""
    column = rows[name]
    if column.dtype != object and not np.isinf(column).any():
        return column
    codes, cells = distinct(column)
    return read_each(rows, name, codes, cells, rows.style.for_column(cells).read, log, or_else)


def read_each(
    rows: Rows,
    name: str,
    codes: Indices,
    cells: Cells,
    read: Callable[[object], float],
    log: Log,
    or_else: str = "",
) -> Array:
    values = np.full(len(cells), np.nan)
    causes: dict[str, dict[int, str]] = defaultdict(dict)
    for code, cell in enumerate(cells):
        try:
            values[code] = read(cell)
        except NotANumber as error:
            causes[error.args[1]][code] = error.args[0]
    for fix, cause in causes.items():
        bad = np.flatnonzero(np.isin(codes, list(cause)))

        def message(row: int, cause: dict[int, str] = cause) -> str:
            return f"{as_text(cells[codes[row]])[:60]!r} {cause[codes[row]]}."

        # One cause that runs down a whole column needs few examples.
        shown = bad if 2 * len(bad) < len(rows) else bad[:3]
        found = rows.findings(shown, name, message)
        in_block = "If it is not a reading, check first_row and last_row." * bool(
            rows.parts[0].column
        )
        log.fault(found, len(bad) - len(found), " ".join(filter(None, [fix, or_else, in_block])))
    return values[codes]


def levels(column: Cells) -> Cells:
    """Text, with "" where there is none."""
    codes, cells = distinct(column)
    return np.array([as_level(cell) for cell in cells], dtype=object)[codes]


def labelled_simulated(rows: Rows) -> bool:
    return "source" in rows.columns and set(levels(rows["source"])) == {"simulated"}


def holds_numbers(column: Cells) -> bool:
    """One number is enough: the other cells are then typos, until the user says otherwise."""
    if column.dtype != object:
        return True
    cells = [cell for cell in distinct(column)[1] if not is_blank(cell)]
    units = {unit_beside(cell) for cell in cells}
    measured = (len(units) == 1 and units != {""}) or (
        len(cells) > 12 and all(map(is_clock, cells))
    )
    return measured or not cells or any(map(is_number, cells))


def wholly_numbers(column: Cells) -> bool:
    return column.dtype != object or all(is_blank(c) or is_number(c) for c in distinct(column)[1])


def refuse_near_twins(rows: Rows, name: str, log: Log) -> None:
    """'VIP' and 'vip.' would silently become two materials, or two curves."""
    codes, cells = distinct(rows[name])
    usual: dict[str, int] = {}
    twin_of = np.arange(len(cells))
    for code in np.argsort(-np.bincount(codes), kind="stable").tolist():
        twin_of[code] = usual.setdefault(folded(cells[code]).rstrip("."), code)
    rows.refuse(
        np.flatnonzero(twin_of[codes] != codes),
        name,
        lambda row: (
            f"{cells[codes[row]]!r} differs from {cells[twin_of[codes[row]]]!r} only in case, "
            "spacing or a full stop."
        ),
        f"Spell them alike or, if they do differ, list {name!r} under data.categorical.",
        log,
    )
