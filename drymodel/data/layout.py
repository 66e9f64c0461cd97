"""Gather the rows that a config describes, from tables or from blocks, on any sheets and files."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress, pairwise
from pathlib import PurePath

import numpy as np

from drymodel import limits
from drymodel.data.cells import NumberStyle, Row, as_text, is_blank, is_words
from drymodel.data.files import File, Sheet
from drymodel.data.log import Finding, Log
from drymodel.data.names import cell_position, column_position, match_column, matches
from drymodel.data.rows import Part, Rows, joined
from drymodel.data.spec import BlockSpec, DataSpec
from drymodel.data.tidy import Wanted, read_tidy, sheets_with_table
from drymodel.errors import InputError, did_you_mean, listing


def gather(spec: DataSpec, files: Sequence[File], wanted: Wanted, log: Log) -> Rows:
    pieces: list[Rows] = []
    for number, block in enumerate(spec.blocks or [BlockSpec()], 1):
        for file in _files_of(block, files):
            if block.columns:
                for sheet in _sheets_of(block, file, spec):
                    place = f"data.blocks, entry {number},"
                    pieces += [_renamed(c, wanted, place) for c in _curves(block, sheet, spec, log)]
            else:
                pieces += _tables(block, file, spec, wanted, log)
            limits.ROWS.check(sum(map(len, pieces)), spec.path)
    rows = joined(pieces)
    _refuse_overlaps(rows.parts, pieces)
    return replace(rows, parts=_labelled(rows.parts))


def _files_of(block: BlockSpec, files: Sequence[File]) -> Sequence[File]:
    known = [file.name for file in files]
    if block.file is None:
        return files
    if found := matches(block.file, known):
        return [files[found[0]]]
    raise InputError(
        f"data.blocks names the file {block.file!r}, but data.path gives {listing(known)}."
        f"{did_you_mean(block.file, known)} Set data.path to the folder that holds the files."
    )


def _sheets_of(block: BlockSpec, file: File, spec: DataSpec) -> list[Sheet]:
    names = block.sheet or spec.sheet
    sheets = [sheet for sheet in file.pick(names) if names or sheet.head]
    if len(sheets) != 1 and not names:
        raise InputError(
            f"{file.name} has the sheets {listing(sheet.name for sheet in file.sheets)}. "
            "Give each entry of data.blocks its sheet, or '*' for all."
        )
    return sheets


def _tables(block: BlockSpec, file: File, spec: DataSpec, wanted: Wanted, log: Log) -> list[Rows]:
    given = [*block.cells, *block.values, *spec.from_names]
    required = [name for name in wanted.required if not matches(name, given)]
    headed = replace(wanted, required=required)
    names = block.sheet or spec.sheet
    sheets = sheets_with_table(file, names, headed, spec)
    if len(file.sheets) > len(sheets) and (not names or "*" in names):
        log.note(f"Of {file.name}, only these sheets were read: {listing(s.name for s in sheets)}.")
    tables = [
        _with_constants(read_tidy(sheet, headed, spec, log), block, 0, sheet, "", spec)
        for sheet in sheets
    ]
    return [_renamed(table, wanted, file.name) for table in tables]


def _curves(block: BlockSpec, sheet: Sheet, spec: DataSpec, log: Log) -> Iterator[Rows]:
    grid, first = sheet.rows(), (block.first_row or 1) - 1
    for curve in range(block.curves):
        letters = {name: _entry(entries, curve).upper() for name, entries in block.columns.items()}
        # Its own columns are those that no other curve of the block shares.
        own = [name for name in letters if len(set(block.columns[name])) == block.curves]
        own = own or list(letters)
        reading = spec.drying.reading if spec.drying else ""
        column = letters[reading if reading in own else own[-1]]
        cells = {
            name: [_cell(grid, row, column_position(letter)) for row in range(first, len(grid))]
            for name, letter in letters.items()
        }
        part = Part(sheet.file, sheet.name, letters, column=column)
        kept = _extent(cells, own, block, part, log)
        _note_readings_above(grid, first, letters, part, log)
        rows = Rows(
            {name: np.array(found, dtype=object)[kept] for name, found in cells.items()},
            np.array(kept) + first + 1,
            np.zeros(len(kept), dtype=np.intp),
            [part],
            tuple(letters),
            NumberStyle(spec.decimal, sheet.marks),
        )
        above = (_cell(grid, row, column_position(column)) for row in range(first)[:-4:-1])
        yield _with_constants(rows, block, curve, sheet, " ".join(map(as_text, above)), spec)


def _entry(entries: Sequence[str], curve: int) -> str:
    return entries[curve % len(entries)]


def _cell(grid: list[Row], row: int, column: int) -> object:
    return grid[row][column] if row < len(grid) and column < len(grid[row]) else ""


def _extent(
    cells: Mapping[str, Row], own: list[str], block: BlockSpec, part: Part, log: Log
) -> list[int]:
    """The rows of one curve: down to last_row, else to the first words that follow a gap."""
    first = block.first_row or 1
    kept: list[int] = []
    for offset, row in enumerate(zip(*cells.values(), strict=True)):
        if block.last_row and first + offset > block.last_row:
            break
        after_gap = bool(kept) and kept[-1] < offset - 1
        if after_gap and not block.last_row and any(map(is_words, row)):
            log.note(
                f"{part.place}: column {part.column} was read down to row {first + kept[-1]}, "
                "where a gap and then text follow."
            )
            break
        if any(cell != "" for cell in row):
            kept.append(offset)
    while kept and all(is_blank(cells[name][kept[-1]]) for name in own):
        kept.pop()
    read = next(name for name, letter in part.letters.items() if letter == part.column)
    if all(is_blank(cells[read][offset]) for offset in kept):
        raise InputError(
            f"{part.place}: column {part.column} has no readings from row {first} down. "
            "Check the letters and first_row in data.blocks."
        )
    return kept


def _note_readings_above(
    grid: list[Row], first: int, letters: Mapping[str, str], part: Part, log: Log
) -> None:
    above = [_cell(grid, first - 1, column_position(letter)) for letter in letters.values()]
    if first and not any(is_words(cell) or is_blank(cell) for cell in above):
        place = f"{part.place}, row {first} (cell {part.column}{first})"
        log.findings.append(Finding(place, "It looks like a reading, but lies above first_row."))


def _with_constants(
    rows: Rows, block: BlockSpec, curve: int, sheet: Sheet, header: str, spec: DataSpec
) -> Rows:
    """Add the values that hold for a whole curve or table."""
    constants: dict[str, object] = {
        name: values[curve % len(values)] for name, values in block.values.items()
    }
    addresses = {name: _entry(entries, curve).upper() for name, entries in block.cells.items()}
    for name, address in addresses.items():
        row, column = cell_position(address) or (0, 0)
        constants[name] = _cell(sheet.head if row < len(sheet.head) else sheet.rows(), row, column)
        if is_blank(constants[name]):
            raise InputError(
                f"{sheet.place}, cell {address} is empty, but data.blocks takes {name!r} from it. "
                "Check the address, or give the number under values."
            )
    names = [header, sheet.name, PurePath(sheet.file).stem]
    for name, pattern in spec.from_names.items():
        if name not in constants:
            constants[name] = _from_names(name, pattern, [text for text in names if text.strip()])
    columns = {name: np.full(len(rows), value, dtype=object) for name, value in constants.items()}
    part = replace(rows.parts[0], cells=addresses)
    return replace(rows.with_columns(columns), parts=[part], headers=(*rows.headers, *constants))


def _from_names(name: str, pattern: str, names: list[str]) -> str:
    """What stands for {} in the first name that fits: a number if one does, else a word."""
    before, after = (r"\s*".join(map(re.escape, side.split())) for side in pattern.split("{}"))
    for value in (r"(?<![\d.,])(?:(?<![\w-])-)?\d+(?:[.,]\d+)?", r"[^\W_]+(?: [^\W_]+)*"):
        for text in names:
            if found := re.search(rf"{before}\s*({value})\s*{after}", text, re.IGNORECASE):
                return found[1]
    raise InputError(
        f"data.from_names.{name}: nothing like {pattern!r} stands in {listing(names)}. "
        "Correct the pattern, or list only the sheets and files that hold readings."
    )


def _renamed(rows: Rows, wanted: Wanted, place: str) -> Rows:
    """With the wanted columns only, spelt as they are wanted."""
    known = list(rows.columns)
    source = {name: match_column(name, known, place) for name in wanted.required}
    source |= {name: name for name in wanted.optional if name in known}
    part = rows.parts[0]
    letters, cells = (
        places | {name: places[own] for name, own in source.items() if own in places}
        for places in (dict(part.letters), dict(part.cells))
    )
    columns = {name: rows[own] for name, own in source.items()}
    return replace(rows, columns=columns, parts=[replace(part, letters=letters, cells=cells)])


def _refuse_overlaps(parts: Sequence[Part], pieces: Sequence[Rows]) -> None:
    spans = sorted(
        (part.place, part.column, int(piece.numbers[0]), int(piece.numbers[-1]))
        for part, piece in zip(parts, pieces, strict=True)
    )
    for (*upper, _, end), (place, column, start, _) in pairwise(spans):
        if upper == [place, column] and start <= end:
            raise InputError(
                f"{place}: data.blocks reads {'cell' if column else 'row'} {column}{start} twice. "
                "Check the sheets and letters, and give stacked blocks a last_row."
            )


def _labelled(parts: Sequence[Part]) -> list[Part]:
    """Name each part by what sets it apart: its file, its sheet, its column, its turn."""
    traits = [(PurePath(part.file).stem, part.sheet, part.column) for part in parts]
    differ = [len(set(trait)) > 1 for trait in zip(*traits, strict=True)]
    labels = [" ".join(filter(None, compress(trait, differ))) for trait in traits]
    counts, turns = Counter(labels), Counter[str]()
    named = []
    for part, label in zip(parts, labels, strict=True):
        turns[label] += 1
        turn = f" #{turns[label]}" if counts[label] > 1 else ""
        named.append(replace(part, label=(label + turn).strip()))
    return named
