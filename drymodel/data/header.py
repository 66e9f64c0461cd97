"""Find a table's header among titles, notes and units."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby

from drymodel.data.cells import Row, as_text, is_blank, is_clock, is_number, is_words
from drymodel.data.names import folded

_UNIT = re.compile(
    r"[(\[].*[)\]]|[-–%°℃]|[°º] ?[cf]|deg ?[cf]?|[ck]|[mkµ]?(g|w|m|pa|j|l)|s|sec|mins?|minutes?"
    r"|h|hrs?|hours?|cm|cp|ppg|rpm|psi|[wd]\.?b\.?|[\w°%. ]{1,8}/[\w²³. ]{1,9}|units?|hh:mm(:ss)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Header:
    row: int
    first_row: int  # Of the readings.
    names: tuple[str, ...]  # One for each column of the sheet, "" where it has none.
    units: tuple[str, ...]  # Empty without a row of units.
    found: int  # How many of the wanted names it has.


def find_header(head: list[Row], wanted: Collection[str] = ()) -> Header | None:
    """The row with most of the wanted names; without any, the row that tops the numbers."""
    row, found = _by_names(head, {folded(name) for name in wanted})
    if row is None and (row := _by_shape(head)) is None:
        return None
    below = [number for number in range(row + 1, len(head)) if _width(head[number])]
    names = tuple(map(as_text, head[row]))
    if below and _holds_units(head[below[0]], [head[number] for number in below[1:20]]):
        return Header(row, below[0] + 1, names, tuple(map(as_text, head[below[0]])), found)
    return Header(row, row + 1, names, (), found)


def is_unit(cell: object) -> bool:
    return bool(_UNIT.fullmatch(as_text(cell)))


def _width(row: Row) -> int:
    return len(row) - row.count("")


def _by_names(head: list[Row], wanted: set[str]) -> tuple[int | None, int]:
    best, merit = None, (0, 0)
    numbered = any(map(is_number, wanted))
    for number, row in enumerate(head if wanted else ()):
        names = {folded(as_text(cell)) for cell in set(row) if numbered or not is_number(cell)}
        if (found := len(wanted & names)) and (found, _width(row)) > merit:
            best, merit = number, (found, _width(row))
            if found == len(wanted) > 1:
                break
    return best, merit[0]


def _by_shape(head: list[Row]) -> int | None:
    used = [number for number, row in enumerate(head) if _width(row)]
    if not used:
        return None
    usual = Counter(_width(head[number]) for number in reversed(used)).most_common(1)[0][0]

    def is_readings(number: int) -> bool:
        row = head[number]
        return 2 * _width(row) > usual and any(is_number(c) or is_clock(c) for c in row)

    runs = [list(run) for readings, run in groupby(used, is_readings) if readings]
    if not runs:
        return max(used, key=lambda number: _width(head[number]))
    # Of runs broken by a gap or a typo, the first that is more than a few lines of notes.
    start = next(run for run in runs if 4 * len(run) >= max(map(len, runs)))[0]
    above = [number for number in used if number < start and 2 * _width(head[number]) > usual]
    if len(above) > 1 and all(is_unit(cell) for cell in head[above[-1]] if cell != ""):
        above.pop()
    if above:
        return max(reversed(above[-2:]), key=lambda number: _width(head[number]))
    # Numbers may be names too, such as the temperatures over a column for each curve.
    return start if any(map(is_words, head[start])) else None


def _holds_units(row: Row, below: list[Row]) -> bool:
    """Words where the numbers should start, and nothing that a reading with a typo would have."""
    evidence = 0
    for position, cell in enumerate(row):
        column = [other[position] for other in below if not is_blank(other[position])]
        if is_blank(cell):
            continue
        if not is_words(cell) or (as_text(cell)[:1].isdigit() and not is_unit(cell)):
            return False
        if cell in column:
            return False
        if 2 * sum(not is_words(other) for other in column) > len(column):
            evidence += 1 + is_unit(cell)
    return evidence > 1
