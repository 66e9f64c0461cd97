"""Find the drying curves on a sheet: a column of times, and falling readings beside it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from drymodel.arrays import Array
from drymodel.data.cells import (
    NotANumber,
    NumberStyle,
    Row,
    as_text,
    is_blank,
    is_clock,
    is_number,
    is_words,
)
from drymodel.data.files import Sheet
from drymodel.data.header import is_unit
from drymodel.data.survey import words

# Enough of a long log to tell what it is.
SURVEY_ROWS = 3000
_FEWEST_READINGS = 3


@dataclass(frozen=True, eq=False)
class Reading:
    column: int
    header: str
    kind: words.Kind
    values: Array
    description: str  # The header, after any heading that names the quantity.


@dataclass(frozen=True, eq=False)
class Block:
    """A time column with the columns that belong to it. Rows and columns count from 0."""

    sheet: Sheet
    grid: list[Row]
    header_row: int
    rows: range
    time: int
    span: range
    falling: Sequence[Reading] = ()  # Every column that could be a reading.
    readings: Sequence[Reading] = ()  # Those that are curves of their own.
    above: int = 0  # The first row that may hold this block's title and notes.
    below: int = 0  # The row at which the next block's begin.

    def cells(self, column: int) -> Row:
        return [self.grid[row][column] for row in self.rows]

    def header(self, column: int) -> str:
        """With its unit, if that stands in a row below."""
        rows = range(self.header_row, self.rows.start)
        title, *units = (as_text(self.grid[row][column]) for row in rows)
        return " ".join(
            [title, *(f"({unit.strip('()[]')})" for unit in units if is_unit(unit) and unit != "-")]
        )

    def numbers(self, column: int) -> Array:
        return np.array([number_in(cell) for cell in self.cells(column)])

    @cached_property
    def has_clock(self) -> bool:
        return any(map(is_clock, self.cells(self.time)))

    @cached_property
    def restarts(self) -> bool:
        """Whether several curves share these columns, one below the other or in turns."""
        time = self.numbers(self.time)
        return bool(np.count_nonzero(time == time[0]) > 1 and np.ptp(time[~np.isnan(time)]))

    @property
    def is_plain_table(self) -> bool:
        """One reading in each row, and nothing that it needs written beside the table."""
        outside = [*range(self.header_row), *range(self.rows.stop, len(self.grid))]
        labels = [cell for row in outside for cell in self.grid[row] if isinstance(cell, str)]
        noted = any(words.is_tare(label) or words.is_dry_mass(label) for label in labels)
        return len(self.readings) == 1 and not noted


def number_in(cell: object) -> float:
    """Near enough to see a column's trend; a doubtful cell is left for the real reading."""
    try:
        return NumberStyle("," if "," in str(cell) else ".").read(cell)
    except NotANumber:
        return np.nan


def find_blocks(sheets: Sequence[Sheet]) -> list[Block]:
    blocks = [block for sheet in sheets for block in _blocks_on(sheet)]
    # Under a bare 'A' or '50 g' a lab writes masses; named masses elsewhere do not outrank them.
    rank = {kind: max(words.KINDS.index(kind), 1) for kind in words.KINDS}
    best = min((rank[block.readings[0].kind] for block in blocks), default=0)
    return [block for block in blocks if rank[block.readings[0].kind] == best]


def _blocks_on(sheet: Sheet) -> list[Block]:
    grid = sheet.rows(SURVEY_ROWS)
    timed = [
        block
        for row, cells in enumerate(grid)
        for column, cell in enumerate(cells)
        if isinstance(cell, str) and cell[:1].isalpha() and words.is_time(cell)
        if (block := _block_at(sheet, grid, row, column))
    ]
    found: list[Block] = []
    for block in timed:
        beside = [other.time for other in timed if _level(block, other)]
        start = 0 if block.time == min(beside) else block.time
        stop = min((column for column in beside if column > block.time), default=len(grid[0]))
        block = _with_readings(replace(block, span=range(start, stop)))
        # A second time column, such as minutes beside the clock, stays in the first one's table.
        if found and _level(found[-1], block) and _continues(found[-1], block):
            wider = replace(found[-1], span=range(found[-1].span.start, stop))
            found[-1] = _with_readings(wider)
        else:
            found.append(block)
    found = [block for block in found if block.readings]
    return [_with_surroundings(block, found) for block in found]


def _level(one: Block, other: Block) -> bool:
    return one.rows.start < other.rows.stop and other.rows.start < one.rows.stop


def _continues(left: Block, right: Block) -> bool:
    """Whether the right block has no curves of its own, only other forms of the left one's."""
    if not left.readings or not right.readings:
        return (not left.readings and len(left.span) <= 2) or not right.readings
    kinds = [words.KINDS.index(block.readings[0].kind) for block in (left, right)]
    return kinds[1] > max(kinds[0], 1) or (left.has_clock and not right.has_clock)


def _block_at(sheet: Sheet, grid: list[Row], header_row: int, column: int) -> Block | None:
    def timed(row: int) -> bool:
        return is_number(grid[row][column]) or is_clock(grid[row][column])

    over = as_text(grid[header_row - 1][column]) if header_row else ""
    if is_unit(grid[header_row][column]) and words.is_time(over):
        return None
    below = range(header_row + 1, min(header_row + 4, len(grid)))
    first = next((row for row in below if timed(row)), None)
    between = [grid[row][column] for row in range(header_row + 1, first or 0)]
    if first is None or not all(is_blank(cell) or is_unit(cell) for cell in between):
        return None
    last = first
    for row in range(first + 1, len(grid)):
        cell = grid[row][column]
        # One typo does not end a curve, but a label after a gap or before a new header does.
        stray = row == last + 1 < len(grid) - 1 and timed(row + 1) and not words.is_time(str(cell))
        if timed(row):
            last = row
        elif (is_words(cell) and not stray) or row > last + 3:
            break
    if last - first + 1 < _FEWEST_READINGS:
        return None
    block = Block(sheet, grid, header_row, range(first, last + 1), column, range(column, column))
    times = set(block.numbers(column).tolist())
    # In a designed experiment, time is one factor with a few levels, none of them 0.
    return None if block.restarts and 0 not in times and len(times) <= 5 else block


def _with_readings(block: Block) -> Block:
    falling = [reading for column in block.span if (reading := _reading(block, column))]
    if not falling:
        return block
    best = min(falling, key=lambda reading: words.KINDS.index(reading.kind))
    alike = [
        reading
        for reading in falling
        if reading.kind == best.kind
        or (reading.kind == "unnamed" and words.stem(reading.header) == words.stem(best.header))
    ]
    # Of a gross and a net column, the gross one is what the balance showed.
    first = next((r for r in alike if words.mentions_tray(r.header)), alike[0])
    readings, taken = [first], {first.header}
    for reading in alike[alike.index(first) + 1 :]:
        named_alike = words.stem(reading.header) == words.stem(first.header)
        next_to = reading.column == readings[-1].column + 1
        same_form = words.mentions_tray(reading.header) == words.mentions_tray(first.header)
        a_treatment = first.kind == "unnamed" or words.treatment_in(reading.header, False)
        # A second run of A, B and C further right holds what was worked out from the first.
        worked_out = reading.kind == "unnamed" and not next_to and reading.header in taken
        taken.add(reading.header)
        if (named_alike or (next_to and same_form and a_treatment)) and not worked_out:
            readings.append(reading)
    return replace(block, falling=falling, readings=readings)


def _reading(block: Block, column: int) -> Reading | None:
    header = block.header(column)
    kind = words.kind_of(header)
    if column == block.time or not header or kind is None or words.is_time(header):
        return None
    heading, values = "", block.numbers(column)
    known = values[~np.isnan(values)]
    if len(known) < _FEWEST_READINGS or np.isnan(values[:2]).all():
        return None
    if kind == "unnamed" and 2 * len(known) < np.flatnonzero(~np.isnan(values))[-1]:
        return None  # Measured now and then, unlike the mass.
    if kind == "unnamed":
        heading = _heading(block, column)
        kind = words.kind_of(heading)
    if kind in ("unnamed", "mass") and known[0] == 1 and known.max() < 1.05:
        kind = "mr"
    named = kind not in ("unnamed", None)
    if kind is None or not _falls(-known if kind == "mass_loss" else known, block, values, named):
        return None
    return Reading(column, header, kind, values, f"{heading} {header}".strip())


def _heading(block: Block, column: int) -> str:
    """The quantity named over several columns, such as 'MR' over A, B and C, or in a title."""
    if not block.header_row:
        return ""
    over = (as_text(block.grid[block.header_row - 1][at]) for at in range(column, block.time, -1))
    if words.is_heading(heading := next(filter(None, over), "")) and heading:
        return heading
    titles = (as_text(row[block.time]) for row in block.grid[: block.header_row][:-3:-1])
    return next(filter(words.names_moisture, titles), "")


def _falls(known: Array, block: Block, values: Array, named: bool) -> bool:
    """A column with no telling name must fall steadily, and only as time goes on."""
    time = block.numbers(block.time)[~np.isnan(values)]
    if block.restarts:
        # Curves may be listed in turns, so readings are compared by their time alone.
        start = time == np.nanmin([*time, np.inf])
        later = np.diff(time) > 0
        falls = np.count_nonzero(np.diff(known)[later] < 0) > 0.7 * np.count_nonzero(later)
        varies = len(np.unique(known)) > np.count_nonzero(start)
        lower = (~start).any() and np.median(known[~start]) < np.median(known[start])
        return bool(varies and lower and (named or falls))
    steps = np.sign(np.diff(known[:: len(known) // 20 + 1]))
    if time[0] > time[-1] and not block.has_clock:
        steps = -steps
    steady = np.mean(steps > 0) < (0.35 if named else 0.15)
    return bool(steps.sum() < 0 and steady and (named or known.min() >= 0))


def _with_surroundings(block: Block, blocks: Sequence[Block]) -> Block:
    stacked = [o for o in blocks if o.time in block.span or block.time in o.span]
    ends = [other.rows.stop for other in stacked if other.rows.stop <= block.header_row]
    starts = [other.header_row for other in stacked if other.header_row >= block.rows.stop]
    return replace(block, above=max(ends, default=0), below=min(starts, default=len(block.grid)))
