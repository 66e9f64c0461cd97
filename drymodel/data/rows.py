"""Rows of readings that remember which cells they came from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from drymodel.arrays import Indices, Mask
from drymodel.data.cells import Cells, NumberStyle, filled
from drymodel.data.log import MOST_OF_A_KIND, Finding, LeftOut, Log


@dataclass(frozen=True)
class Part:
    """Where some of the rows lie: a table on one sheet, or one curve of a block."""

    file: str
    sheet: str
    letters: Mapping[str, str]  # By name, the column's letters.
    cells: Mapping[str, str] = field(default_factory=dict)  # Values that one cell gives to all.
    column: str = ""  # For a curve of a block: the letters of the column that is its own.
    label: str = ""

    @cached_property
    def place(self) -> str:
        return f"{self.file}, sheet {self.sheet!r}" if self.sheet else self.file


@dataclass(frozen=True)
class Rows:
    columns: dict[str, Cells]
    numbers: Indices  # Of each row, as the spreadsheet shows it.
    part_of: Indices
    parts: Sequence[Part]
    headers: tuple[str, ...] = ()  # Every name in the file, used or not.
    style: NumberStyle = field(default_factory=NumberStyle)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, name: str) -> Cells:
        return self.columns[name]

    def take(self, rows: Indices | Mask) -> Self:
        columns = {name: column[rows] for name, column in self.columns.items()}
        return replace(
            self, columns=columns, numbers=self.numbers[rows], part_of=self.part_of[rows]
        )

    def with_columns(self, columns: Mapping[str, Cells]) -> Self:
        return replace(self, columns={**self.columns, **columns})

    def place(self, row: int, name: str = "") -> str:
        part, number = self.parts[self.part_of[row]], self.numbers[row]
        if name in part.cells:
            return f"{part.place}, cell {part.cells[name]} ({name!r})"
        if name in part.letters:
            return (
                f"{part.place}, row {number}, column {name!r} (cell {part.letters[name]}{number})"
            )
        return f"{part.place}, row {number}" + (
            f" (cell {part.column}{number})" * bool(part.column)
        )

    def leave_out(self, rows: Mask, reason: str, log: Log, name: str = "") -> Self:
        if not rows.any():
            return self
        found = np.flatnonzero(rows).tolist()
        log.left_out += [LeftOut(self.place(row, name), reason) for row in found]
        return self.take(~rows)

    def findings(self, rows: Indices, name: str, message: Callable[[int], str]) -> list[Finding]:
        """A finding for each of the first few rows."""
        first = rows[:MOST_OF_A_KIND].tolist()
        return list(dict.fromkeys(Finding(self.place(row, name), message(row)) for row in first))

    def report(self, rows: Indices, name: str, message: Callable[[int], str], log: Log) -> None:
        log.findings += self.findings(rows, name, message)
        if (more := len(rows) - MOST_OF_A_KIND) > 0:
            place = self.place(int(rows[MOST_OF_A_KIND]), name)
            log.findings.append(Finding(place, f"The first of {more:,} more like those above."))

    def refuse(
        self, rows: Indices, name: str, message: Callable[[int], str], fix: str, log: Log
    ) -> None:
        log.fault(self.findings(rows, name, message), len(rows) - MOST_OF_A_KIND, fix)

    def exclusion(self, rows: Indices) -> str:
        """The line of config that leaves the first few of these rows out."""
        several_files = len({part.file for part in self.parts}) > 1
        entries = []
        for row in rows[:MOST_OF_A_KIND]:
            part = self.parts[self.part_of[row]]
            steps = [part.file * several_files, part.sheet, f"{part.column}{self.numbers[row]}"]
            entry = "!".join(filter(None, steps))
            entries.append(entry if entry.isdigit() else "'" + entry.replace("'", "''") + "'")
        return f"exclude: [{', '.join(entries)}]"


def _stacked(columns: list[Cells]) -> Cells:
    if any(column.dtype == object for column in columns):
        columns = [np.where(filled(column), column.astype(object), "") for column in columns]
    return np.concatenate(columns)


def joined(pieces: Sequence[Rows]) -> Rows:
    """One below the other, with the columns that all of them have."""
    if len(pieces) == 1:
        return pieces[0]
    names = [name for name in pieces[0].columns if all(name in p.columns for p in pieces)]
    offsets = np.cumsum([0, *(len(piece.parts) for piece in pieces[:-1])])
    return Rows(
        {name: _stacked([piece[name] for piece in pieces]) for name in names},
        np.concatenate([piece.numbers for piece in pieces]),
        np.concatenate([p.part_of + offset for p, offset in zip(pieces, offsets, strict=True)]),
        [part for piece in pieces for part in piece.parts],
        tuple(dict.fromkeys(header for piece in pieces for header in piece.headers)),
        NumberStyle(pieces[0].style.stated, frozenset().union(*(p.style.proved for p in pieces))),
    )
