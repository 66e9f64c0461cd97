"""Rows of a table that are not readings: gaps, repeated headers, totals and footnotes."""

import re

import numpy as np
import pandas as pd

from drymodel.arrays import Indices, Mask
from drymodel.data.cells import Cells, as_text, filled, is_number, is_words
from drymodel.data.header import Header
from drymodel.data.log import Log
from drymodel.data.rows import Rows

_SURE = re.compile(
    r"(grand |sub)?totals?|sum|mean|std?\.? ?dev|toplam|ortalama|summe|mittelwert|moyenne", re.I
)
_TOTAL = re.compile(
    rf"({_SURE.pattern}|average|avg|median|gesamt|promedio|média|итого|合计)[:.]?", re.I
)
# These may also be treatments, such as SD for sun-dried.
_STATISTIC = re.compile(rf"{_TOTAL.pattern}|sd|se|min|max|count|n", re.I)
_FOOT_ROWS = 12


def readings_only(rows: Rows, header: Header, log: Log) -> Rows:
    counts = np.sum([filled(column) for column in rows.columns.values()], axis=0)
    if not counts.all():
        rows, counts = rows.take(counts > 0), counts[counts > 0]
    if not len(rows):
        return rows
    summary = np.arange(len(rows)) >= _foot(rows, counts)
    for column in rows.columns.values():
        if column.dtype == object:
            summary |= _subtotals(column)
    rows = rows.leave_out(summary, "It is a total, an average or a note, not a reading.", log)
    return rows.leave_out(_repeats_of(header, rows), "It repeats the header.", log)


def _repeats_of(header: Header, rows: Rows) -> Mask:
    repeats = np.ones(len(rows), dtype=bool)
    for name, column in zip(header.names, rows.columns.values(), strict=True):
        if name and repeats.any():
            repeats &= column == name if column.dtype == object else False
    return repeats & any(map(is_words, header.names))


def _subtotals(column: Cells) -> Mask:
    """Rows such as 'Mean' below replicates 1, 2 and 3, anywhere in the table."""
    worded = [cell for cell in set(column) if type(cell) is str and cell[:1] > "9"]
    among_numbers = is_number(column[0])
    labels = list(filter((_TOTAL if among_numbers else _SURE).fullmatch, worded))
    if not labels:
        return np.zeros(len(column), dtype=bool)
    if among_numbers:
        labels = list(filter(_STATISTIC.fullmatch, worded))
    found: Mask = pd.Index(column, dtype=object).isin(labels)
    # Half the rows or more are a category, such as 'total' beside 'free' moisture.
    return found & bool(found.mean() < 0.45)


def _foot(rows: Rows, counts: Indices) -> int:
    """The position of the first row of totals or notes below the readings."""
    end = len(rows)
    for row in range(len(rows) - 1, max(0, len(rows) - _FOOT_ROWS), -1):
        words = [column for column in rows.columns.values() if is_words(column[row])]
        # A label that also stands higher up is a category, such as a quality of 'average'.
        labels = [as_text(c[row]) for c in words if np.count_nonzero(c == c[row]) == 1]
        if any(map(_TOTAL.fullmatch, labels)) or len(words) == counts[row] == 1 < counts[0]:
            end = row
        elif not any(map(_STATISTIC.fullmatch, labels)):
            break
    return end
