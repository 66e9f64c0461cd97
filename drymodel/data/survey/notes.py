"""What a lab writes around a block: its title, the tray's mass and the dry mass."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from drymodel.arrays import Array
from drymodel.data.cells import as_text, is_number, is_words
from drymodel.data.names import column_letters
from drymodel.data.survey import words
from drymodel.data.survey.blocks import Block, number_in


@dataclass(frozen=True)
class Noted:
    """A label, and the cell that it gives for each curve of a block."""

    label: str
    cells: list[str]
    values: list[float]
    in_table: bool  # The label is a header, so each curve below it may have its own value.


def noted(block: Block, is_label: Callable[[str], bool]) -> list[Noted]:
    """Every such label that has a number for each curve, beside it, under the curves or below."""
    found = []
    count = len(block.readings)
    for row, column, label in _labels(block):
        if not is_label(label):
            continue
        in_line = [(row, reading.column) for reading in block.readings]
        beside = [(row, column + 1 + step) for step in range(count)]
        beneath = [(row + 1 + step, column) for step in range(count)]
        if row == block.header_row:
            options = [beneath[:1]] if count == 1 else []
        else:
            options = [in_line, beside, beneath] if count > 1 else [beside, in_line, beneath]
        for places in options:
            cells = [_cell(block, *place) for place in places]
            if all(map(is_number, cells)):
                addresses = [f"{column_letters(c)}{r + 1}" for r, c in places]
                values = [number_in(cell) for cell in cells]
                found.append(Noted(label, addresses, values, row == block.header_row))
                break
    return found


def titles(block: Block) -> list[str]:
    """Words above the block that are not the label of a number, nearest first."""
    above = [
        (row, label)
        for row, column, label in _labels(block)
        # A header merged over two rows is no title.
        if row < block.header_row and label != as_text(block.grid[block.header_row][column])
        if not is_number(_cell(block, row, column + 1))
        if not is_number(_cell(block, row, column - 1))
        and not is_number(_cell(block, row + 1, column))
    ]
    return [label for _, label in sorted(above, key=lambda entry: -entry[0])]


def heading_over(block: Block, column: int) -> str:
    """The heading, such as '60 °C', that spans this column and those of its replicates."""
    row = block.header_row - 1
    left = (_cell(block, row, one) for one in range(column, block.time, -1) if row >= block.above)
    return next(filter(None, map(as_text, left)), "")


def _labels(block: Block) -> Iterator[tuple[int, int, str]]:
    # Between stacked blocks, a note belongs to the one that it touches or stands above.
    top = block.above
    while top and top < block.header_row and any(_cell(block, top, c) != "" for c in block.span):
        top += 1
    bottom = block.below
    if bottom < len(block.grid):
        bottom = block.rows.stop
        while bottom < block.below and any(_cell(block, bottom, c) != "" for c in block.span):
            bottom += 1
    top = top if top < block.header_row else block.above
    for row in [*range(top, block.header_row + 1), *range(block.rows.stop, bottom)]:
        for column in block.span:
            if is_words(cell := block.grid[row][column]):
                yield row, column, as_text(cell)


def _cell(block: Block, row: int, column: int) -> object:
    inside = row < len(block.grid) and 0 <= column < len(block.grid[row])
    return block.grid[row][column] if inside else ""


def tare_of(block: Block) -> Noted | None:
    return next(iter(noted(block, words.is_tare)), None)


def initial_mass_of(block: Block) -> Noted | None:
    return next(iter(noted(block, words.is_initial_mass)), None)


def initial_moisture_of(block: Block) -> Noted | None:
    """As noted, or the first value of the lab's own wet-basis column."""
    if found := noted(block, words.is_initial_moisture):
        return found[0]
    for other in block.falling if len(block.readings) == 1 and not block.restarts else ():
        if other.kind == "moisture_wb" and _is_wet_basis(other.values, block.readings[0].values):
            address = f"{column_letters(other.column)}{block.rows.start + 1}"
            return Noted(other.header, [address], [other.values[0]], False)
    return None


def _is_wet_basis(moisture: Array, mass: Array) -> bool:
    """Then mass times (1 - moisture) is the same all the way down."""
    dry = mass * (1 - moisture / (100 if moisture[0] > 1 else 1))
    return bool(np.mean(np.abs(dry - dry[0]) < 0.01 * dry[0]) > 0.8)


def dry_mass_of(block: Block) -> Noted | None:
    """Of several, the one weighed as the readings were: with the tray, or without."""
    gross = words.mentions_tray(block.readings[0].header)
    found = noted(block, words.is_dry_mass)
    return min(found, key=lambda one: words.mentions_tray(one.label) != gross, default=None)
