"""Read a table that has a header and one reading in each row."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from drymodel.data.cells import Cells, NumberStyle, as_text, filled, is_number
from drymodel.data.files import File, Sheet
from drymodel.data.header import Header, find_header
from drymodel.data.log import Log
from drymodel.data.margins import readings_only
from drymodel.data.names import column_letters, match_column, matches
from drymodel.data.rows import Part, Rows
from drymodel.data.spec import FileOptions
from drymodel.errors import InputError, listing


@dataclass(frozen=True)
class Wanted:
    """The columns to read, by the names that the config gives them."""

    required: Sequence[str]
    text: Collection[str] = ()  # Kept as typed, even if they look like numbers.
    optional: Sequence[str] = ()
    everything: bool = False  # Also every other column, as typed.
    hints: Mapping[str, str] = field(default_factory=dict)  # What to add if a column is missing.


def sheets_with_table(
    file: File, names: Sequence[str], wanted: Wanted, options: FileOptions
) -> list[Sheet]:
    """The sheets that were named; else the one sheet that has the wanted columns."""
    sheets = file.pick(names)
    if len(sheets) == 1 or (names and "*" not in names):
        return sheets
    headers = {sheet: _header(sheet, wanted, options) for sheet in sheets}
    merit = {
        sheet: (header.found, any(is_number(cell) for row in sheet.head for cell in row))
        for sheet, header in headers.items()
        if header
    }
    if not merit:
        raise InputError(f"{file.name} has no sheet with a table on it.")
    if names:
        # A sheet with only some of the columns is a fault to report, not one to pass over.
        best = max(merit.values())[0]
        return [sheet for sheet in merit if 2 * merit[sheet][0] >= best]
    fitting = [sheet for sheet in merit if merit[sheet] == max(merit.values())]
    if len(fitting) > 1 and merit[fitting[0]][0] == len(wanted.required):
        raise InputError(
            f"{file.name} has such a table on several sheets: {listing(s.name for s in fitting)}. "
            "Set data.sheet to the one to read, or to '*' for all."
        )
    return fitting[:1]


def read_tidy(sheet: Sheet, wanted: Wanted, options: FileOptions, log: Log) -> Rows:
    header = _header(sheet, wanted, options)
    if header is None:
        raise InputError(
            f"{sheet.place} has no header: a row of column names above the readings. Add one."
        )
    if sheet.assumed:
        log.note(sheet.assumed)
    positions = _positions(sheet, header, wanted, options)
    numeric = {position for name, position in positions.items() if name not in wanted.text}
    if not wanted.everything:
        numeric |= set(range(len(header.names))) - set(positions.values())
    style = NumberStyle(options.decimal, sheet.marks)
    marks = {options.decimal} if options.decimal else sheet.marks
    columns = sheet.columns(
        header.first_row,
        [position for position in numeric if _starts_with_numbers(sheet, header, position)],
        next(iter(marks)) if len(marks) == 1 else None,
    )
    if wanted.everything:
        positions = _with_other_columns(positions, header, columns)
    letters = {name: column_letters(position) for name, position in positions.items()}
    numbers = np.arange(len(columns[0])) + header.first_row + 1
    rows = Rows(
        {str(position): column for position, column in enumerate(columns)},
        numbers,
        np.zeros(len(numbers), dtype=np.intp),
        [Part(sheet.file, sheet.name, letters)],
    )
    rows = readings_only(rows, header, log)
    if not len(rows):
        raise InputError(f"{sheet.place} has a header, in row {header.row + 1}, but no readings.")
    sheet.check_fields(header.row, rows.numbers - 1, list(rows.columns.values()))
    _note_what_is_above(sheet, header, log)
    named = {name: rows[str(position)] for name, position in positions.items()}
    headers = tuple(filter(None, header.names))
    return Rows(named, rows.numbers, rows.part_of, rows.parts, headers, style)


def _header(sheet: Sheet, wanted: Wanted, options: FileOptions) -> Header | None:
    return find_header(sheet.head, [options.columns.get(name, name) for name in wanted.required])


def _positions(
    sheet: Sheet, header: Header, wanted: Wanted, options: FileOptions
) -> dict[str, int]:
    positions, faults = {}, []
    for name in dict.fromkeys((*wanted.required, *wanted.optional)):
        spelling = as_text(options.columns.get(name, name))
        found = matches(spelling, header.names) or matches(name, header.names)
        if len(found) != 1 and header.units:
            pairs = zip(header.names, header.units, strict=True)
            with_units = [f"{title} ({unit.strip('()[]')})" for title, unit in pairs]
            found = matches(spelling, with_units) or found
        if len(found) == 1:
            positions[name] = found[0]
        elif name in wanted.required:
            try:
                match_column(
                    spelling if not found else header.names[found[0]], header.names, sheet.place
                )
            except InputError as error:
                faults.append(f"{error} {wanted.hints.get(name, '')}".strip())
    if faults:
        # The list of columns is the same in each, so it is given once.
        firsts = [re.sub(r" Its columns are .*'( and \d+ more)?\.", "", f) for f in faults[:-1]]
        raise InputError("\n".join(filter(None, [*firsts, faults[-1], sheet.assumed])))
    return positions


def _starts_with_numbers(sheet: Sheet, header: Header, position: int) -> bool:
    first = (row[position] for row in sheet.head[header.first_row :] if row[position] != "")
    return is_number(next(first, None))


def _with_other_columns(
    named: dict[str, int], header: Header, columns: list[Cells]
) -> dict[str, int]:
    positions = dict(named)
    for position, title in enumerate(header.names):
        if position not in named.values() and (title or filled(columns[position]).any()):
            unique = title and title not in positions
            positions[title if unique else f"{title or 'column'} {column_letters(position)}"] = (
                position
            )
    return dict(sorted(positions.items(), key=lambda entry: entry[1]))


def _note_what_is_above(sheet: Sheet, header: Header, log: Log) -> None:
    if header.row:
        log.note(f"{sheet.place}: row {header.row + 1} was taken as the header.")
    if header.units:
        units = listing(filter(None, header.units), 8)
        log.note(f"{sheet.place}: row {header.first_row} was taken as units ({units}).")
