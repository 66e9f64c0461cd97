"""Fit a table to the terminal without ever breaking a number or a word."""

from collections.abc import Sequence

from rich.cells import cell_len

_GAP = 2
# A longer word, such as a path, is folded after all.
_LONGEST_WORD = 32


def least_widths(headers: Sequence[str], rows: Sequence[Sequence[str]], labels: int) -> list[int]:
    """The first `labels` columns may wrap between words; other cells and headers stay whole."""
    widths = []
    for column, header in enumerate(headers):
        cells = [row[column] for row in rows]
        pieces = [word for text in cells for word in text.split()] if column < labels else cells
        widths.append(min(max(map(cell_len, [*header.splitlines(), *pieces, " "])), _LONGEST_WORD))
    return widths


def pages(widths: Sequence[int], room: int) -> list[list[int]]:
    """The columns in as few tables as fit, each led by the first column."""
    found = [[0]]
    for column in range(1, len(widths)):
        needed = sum(widths[shown] + _GAP for shown in (*found[-1], column)) - _GAP
        if needed > room and len(found[-1]) > 1:
            found.append([0])
        found[-1].append(column)
    return found
