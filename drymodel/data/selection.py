"""The config's fill_down, where and exclude."""

import re
from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from drymodel.arrays import Mask
from drymodel.data.cells import NotANumber, NumberStyle, as_level, filled, is_number
from drymodel.data.columns import distinct
from drymodel.data.log import Log
from drymodel.data.names import folded
from drymodel.data.rows import Rows
from drymodel.data.spec import DataSpec
from drymodel.errors import InputError, listing

_REFERENCE = re.compile(r"(?:(.*)!)?\s*([A-Z]{0,3})(\d{1,9})(?:\s*[-:]\s*\2(\d{1,9}))?", re.I)


def selection_columns(spec: DataSpec) -> list[str]:
    matched = [name for entry in spec.exclude if not isinstance(entry, str) for name in entry]
    return [*spec.fill_down, *spec.where, *matched]


def selected(rows: Rows, spec: DataSpec, log: Log) -> Rows:
    """Comes before any cell is judged, so that a faulty row can be excluded."""
    for name in spec.fill_down:
        starts = filled(rows[name]) | (np.diff(rows.part_of, prepend=-1) != 0)
        source = np.maximum.accumulate(np.where(starts, np.arange(len(rows)), 0))
        rows = rows.with_columns({name: rows[name][source]})
    excluded = np.zeros(len(rows), dtype=bool)
    for entry in spec.exclude:
        found = _at(rows, entry) if isinstance(entry, str) else _having(rows, entry, "exclude")
        if not found.any():
            raise InputError(f"data.exclude: no reading is at {entry!r}. Correct it or remove it.")
        excluded |= found
    unwanted = ~_having(rows, spec.where, "where")[~excluded]
    rows = rows.leave_out(excluded, "It is listed under data.exclude.", log)
    return rows.leave_out(unwanted, "It does not meet data.where.", log)


def _having(rows: Rows, match: Mapping[str, Sequence[float | str]], key: str) -> Mask:
    found = np.ones(len(rows), dtype=bool)
    for name, values in match.items():
        codes, cells = distinct(rows[name])
        style = rows.style.for_column(cells)

        def meaning(cell: object, style: NumberStyle = style) -> float | str:
            try:
                return style.read(cell) if is_number(cell) else folded(as_level(cell))
            except NotANumber:
                return folded(as_level(cell))

        meanings = [meaning(cell) for cell in cells]
        wanted = set(map(meaning, values))
        for value in values:
            if meaning(value) not in meanings:
                raise InputError(
                    f"data.{key}: no row has {as_level(value)!r} in column {name!r}. "
                    f"It holds {listing(map(as_level, cells[:21]), 20)}."
                )
        found &= np.array([known in wanted for known in meanings])[codes]
    return found


def _at(rows: Rows, reference: str) -> Mask:
    """The readings in a row (12), a span (12-20), or a cell ('run.xlsx!60 C!J97')."""
    found = _REFERENCE.fullmatch(reference.strip())
    if not found:
        raise InputError(
            f"data.exclude: {reference!r} is not a row (12), rows (12-20) or a cell ('Run 1!D5'). "
            "To leave out a whole curve, write {curve: NAME}, with your group's column."
        )
    where, letters = folded((found[1] or "").strip("'")), found[2].upper()
    on_sheet = [
        where in ("", *map(folded, (part.sheet, part.file, f"{part.file}!{part.sheet}")))
        for part in rows.parts
    ]
    if len({part.place for part in compress(rows.parts, on_sheet)}) > 1:
        first = rows.parts[0]
        example = "!".join(filter(None, [first.file, first.sheet, found[2] + found[3]]))
        raise InputError(
            f"data.exclude: {reference!r} could be on several sheets. Say which, as in {example!r}."
        )
    # In a table any cell stands for its row; in a block, for the curves that read its column.
    reads = [not (letters and p.column) or letters in p.letters.values() for p in rows.parts]
    within = (rows.numbers >= int(found[3])) & (rows.numbers <= int(found[4] or found[3]))
    mask: Mask = within & (np.array(on_sheet) & np.array(reads))[rows.part_of]
    return mask
