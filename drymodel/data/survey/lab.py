"""Propose `blocks` for a lab's own layout."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import PurePath
from typing import Any

import numpy as np

from drymodel.data.cells import as_level, is_blank, is_number
from drymodel.data.names import column_letters, time_unit_in, unit_in
from drymodel.data.survey import notes, words
from drymodel.data.survey.blocks import SURVEY_ROWS, Block, Reading, number_in
from drymodel.data.survey.masses import Known, describe_readings
from drymodel.data.survey.proposal import Proposal
from drymodel.errors import listing

Entry = dict[str, Any]


def propose_blocks(found: Sequence[Block], several_files: bool) -> Proposal:
    proposal = Proposal()
    blocks = _without_copies(_one_study(found, proposal), proposal)
    readings = [reading for block in blocks for reading in block.readings]
    clock = any(block.has_clock for block in blocks)
    units = {"min" if b.has_clock else time_unit_in(b.header(b.time)) for b in found} - {None}
    time = "_".join(["time", *filter(None, units)][: 2 if len(units) == 1 else 1])
    mass_unit = next((u for r in readings if (u := unit_in(r.header)) in ("mg", "g", "kg")), "")
    suffix = f"_{mass_unit}" * bool(mass_unit)
    kind = "mass" if readings[0].kind == "unnamed" else readings[0].kind
    reading = {"mass": f"mass{suffix}", "mass_loss": f"loss{suffix}", "mr": "mr"}.get(
        kind, "moisture"
    )

    entries = [_entry(block, time, reading, several_files) for block in blocks]
    proposal.data = {"inputs": [time], "targets": ["mr"]}
    drying = proposal.start_drying(time, time, clock)
    if len(units) > 1:
        proposal.ask("time_unit", "one unit for all the times; the headers name several")
    known = _add_noted(blocks, entries, suffix) if kind in ("mass", "mass_loss") else {}
    describe_readings(proposal, blocks, reading, known)
    if "initial_moisture_wb" not in drying:
        for entry in entries:
            entry["cells"].pop("initial_moisture", None)
    if "data.drying.dry_mass" in proposal.questions and len(readings) > 1:
        proposal.questions["data.drying.dry_mass"] += (
            ". For one each, write dry here, and dry: [...] in each block's values"
        )
    _add_condition_columns(blocks, entries, proposal)
    _add_named_conditions(blocks, entries, proposal)
    if any(block.restarts for block in blocks):
        proposal.assumed.append("A new curve begins wherever the time starts again.")
    proposal.data["blocks"] = [
        {key: _shortest(value) for key, value in entry.items() if value}
        for entry in _side_by_side(entries)
    ]
    places = listing(dict.fromkeys(block.sheet.name or block.sheet.file for block in blocks), 8)
    proposal.assumed.insert(
        0,
        f"{len(readings)} column(s) of readings such as {readings[0].header!r} were found, on "
        f"{places}; data.blocks gives their cells.",
    )
    return proposal


def _one_study(blocks: Sequence[Block], proposal: Proposal) -> Sequence[Block]:
    """Where most sheets are named for a condition, those laid out otherwise are not part."""
    sheets = list(dict.fromkeys(block.sheet.name for block in blocks))
    layouts = {(b.header_row, b.time) for b in blocks if words.conditions_in(b.sheet.name)}
    alike = {block.sheet.name for block in blocks if (block.header_row, block.time) in layouts}
    others = [name for name in sheets if name not in alike]
    if not others or len(sheets) < 4 * len(others):
        return blocks
    proposal.assumed.append(
        f"{listing(others)}: not read, since its name and layout are unlike the other sheets'."
    )
    return [block for block in blocks if block.sheet.name not in others]


def _without_copies(blocks: Sequence[Block], proposal: Proposal) -> list[Block]:
    """A workbook often holds the same readings twice. The sheet with more titles is kept."""
    titled = Counter(block.sheet for block in blocks if _title(block, False))
    seen: dict[float, list[Reading]] = defaultdict(list)  # By their first value.
    kept: dict[Block, Block] = {}
    for block in sorted(blocks, key=lambda block: -titled[block.sheet]):
        fresh = [r for r in block.readings if not any(_is_copy(r, o) for o in seen[r.values[0]])]
        if fresh:
            kept[block] = replace(block, readings=fresh)
        for reading in fresh:
            seen[reading.values[0]].append(reading)
    copies = [
        f"{block.sheet.name}!{column_letters(reading.column)}{block.rows.start + 1}".lstrip("!")
        for block in blocks
        for reading in block.readings
        if block not in kept or reading not in kept[block].readings
    ]
    if copies:
        proposal.assumed.append(
            f"The readings at {listing(copies, 4)} are copies, and are not read."
        )
    return [kept[block] for block in blocks if block in kept]


def _is_copy(reading: Reading, original: Reading) -> bool:
    """A copy may have had a cell or two corrected since."""
    one, other = (found.values[~np.isnan(found.values)] for found in (reading, original))
    return len(one) == len(other) and bool(np.mean(np.isclose(one, other, rtol=1e-9)) >= 0.9)


def _side_by_side(entries: Sequence[Entry]) -> Iterator[Entry]:
    """One entry for the blocks that share their sheet and rows."""
    lists = ("columns", "cells", "values")
    for place, level in groupby(entries, lambda e: {k: e[k] for k in e if k not in lists}):
        joined: Entry = {key: defaultdict(list) for key in lists}
        for entry in level:
            curves = max(map(len, entry["columns"].values()))
            for key in lists:
                for name, found in entry[key].items():
                    joined[key][name] += found * (curves // len(found))
        yield place | joined


def _entry(block: Block, time: str, reading: str, several_files: bool) -> Entry:
    columns = [block.time, *(found.column for found in block.readings)]
    rest = block.grid[block.rows.stop :]
    # With no last_row, readings that are added later are read too.
    bounded = block.rows.stop < SURVEY_ROWS - 5 and any(
        not is_blank(row[column]) for row in rest for column in columns
    )
    letters = list(map(column_letters, columns))
    return {
        "file": block.sheet.file if several_files else None,
        "sheet": block.sheet.name,
        "first_row": block.rows.start + 1,
        "last_row": block.rows.stop if bounded else None,
        "columns": {time: letters[:1], reading: letters[1:]},
        "cells": {},
        "values": {},
    }


def _add_noted(blocks: Sequence[Block], entries: Sequence[Entry], suffix: str) -> dict[str, Known]:
    """The quantities that are written beside every block."""
    finders = {
        "tare": (f"tray{suffix}", notes.tare_of),
        "dry_mass": (f"dry{suffix}", notes.dry_mass_of),
        "initial_moisture_wb": ("initial_moisture", notes.initial_moisture_of),
    }
    if blocks[0].readings[0].kind == "mass_loss":
        finders["initial_mass"] = (f"initial{suffix}", notes.initial_mass_of)
    known = {}
    for key, (column, find) in finders.items():
        found = [noted for block in blocks if (noted := find(block))]
        if len(found) < len(blocks):
            continue
        known[key] = Known(column, [noted.label for noted in found])
        for block, entry, noted in zip(blocks, entries, found, strict=True):
            if block.restarts and len(noted.cells) == 1 and noted.in_table:
                entry["columns"][column] = [noted.cells[0].rstrip("0123456789")]
            else:
                entry["cells"][column] = noted.cells
    return known


def _add_condition_columns(
    blocks: Sequence[Block], entries: Sequence[Entry], proposal: Proposal
) -> None:
    """Columns that keep one value through each curve, in every block."""
    found = [_steady_columns(block) for block in blocks]
    for name in found[0]:
        if all(name in columns for columns in found):
            pairs = list(zip(blocks, found, strict=True))
            if len({as_level(c) for block, at in pairs for c in block.cells(at[name])} - {""}) > 1:
                for entry, columns in zip(entries, found, strict=True):
                    entry["columns"][name] = [column_letters(columns[name])]
                _take_condition(proposal, name, "its column")


def _steady_columns(block: Block) -> dict[str, int]:
    time = block.numbers(block.time)
    running = np.flatnonzero(np.diff(time) > 0) if block.restarts else np.arange(len(time) - 1)
    steady = {}
    for column in block.span:
        header, cells = block.header(column), block.cells(column)
        named = header and words.may_be_condition(header) and not is_blank(cells[0])
        if named and all(cells[row] == cells[row + 1] for row in running):
            steady[words.short_name(header)] = column
    return steady


def _add_named_conditions(
    blocks: Sequence[Block], entries: Sequence[Entry], proposal: Proposal
) -> None:
    """From each curve's header, its block's title, and the names of its sheet and file."""
    curves = [(block, reading) for block in blocks for reading in block.readings]
    names = [_names(block, reading) for block, reading in curves]
    read = [
        {key: value for text in reversed(texts) for key, value in words.conditions_in(text).items()}
        for texts in names
    ]
    shared = [key for key in read[0] if all(key in found for found in read)]
    columns: dict[str, list[Any]] = {
        key: [found[key] for found in read] for key in shared if key not in proposal.data["inputs"]
    }
    for key in ("temperature_c", "power_w"):
        if len(set(columns.get(key, ()))) == 1:
            proposal.data["drying"][key] = columns[key][0]
    columns = {key: values for key, values in columns.items() if len(set(values)) > 1}
    treatments = _treatments(curves, without_conditions=bool(columns))
    if treatments and not _told_by(treatments, list(columns.values())):
        if all(map(is_number, treatments)):
            columns["level"] = list(map(number_in, treatments))
        else:
            columns["treatment"] = treatments
    for key, values in columns.items():
        each = iter(values)
        for block, entry in zip(blocks, entries, strict=True):
            entry["values"][key] = [next(each) for _ in block.readings]
        _take_condition(
            proposal, key, f"names in the file: {listing(dict.fromkeys(map(as_level, values)), 8)}"
        )
    if any(is_number(name) for name in columns.get("treatment", ())):
        proposal.data["categorical"] = ["treatment"]
    if len(proposal.data["inputs"]) == 1 < len(curves):
        proposal.assumed.append(
            "No conditions were found, so the curves count as replicates. To set them apart, "
            "give each entry of data.blocks its values, and add their names to data.inputs."
        )


def _take_condition(proposal: Proposal, name: str, source: str) -> None:
    proposal.data["inputs"].append(name)
    proposal.assumed.append(f"The condition {name} comes from {source}.")
    if key := words.physical_key(name):
        proposal.data["drying"][key] = name


def _names(block: Block, reading: Reading) -> list[str]:
    """All that may name a curve's conditions, nearest first."""
    over = notes.heading_over(block, reading.column)
    return [
        reading.header,
        over,
        *notes.titles(block),
        block.sheet.name,
        PurePath(block.sheet.file).stem,
    ]


def _title(block: Block, without_conditions: bool) -> str:
    found = (words.treatment_in(text, without_conditions) for text in notes.titles(block)[:8])
    return next(filter(None, found), "")


def _treatments(curves: Sequence[tuple[Block, Reading]], without_conditions: bool) -> list[str]:
    """Each curve's treatment, from the kinds of name that every curve has and that differ."""

    def treatment(text: str) -> str:
        return words.treatment_in(text, without_conditions)

    def own_title(block: Block) -> str:
        # Failing a title, a lab often heads the block's average with the sample's name.
        others = (block.header(column) for column in block.span)
        return _title(block, without_conditions) or next(
            (treatment(h) for h in others if h.isupper() and treatment(h)), ""
        )

    kinds = [
        [treatment(PurePath(block.sheet.file).stem) for block, _ in curves],
        [own_title(block) for block, _ in curves],
        [treatment(block.sheet.name) for block, _ in curves],
        [treatment(notes.heading_over(block, reading.column)) for block, reading in curves],
        [treatment(reading.header) * (len(block.readings) > 1) for block, reading in curves],
    ]
    chosen: list[list[str]] = []
    for names in kinds:
        if all(names) and not _told_by(names, chosen):
            chosen.append(names)
    return [", ".join(parts) for parts in zip(*chosen, strict=True)]


def _told_by(names: Sequence[str], columns: Sequence[Sequence[Any]]) -> bool:
    """Whether these names set apart no curves that the columns do not."""
    return len(set(zip(names, *columns, strict=True))) == max(
        1, len(set(zip(*columns, strict=True)))
    )


def _shortest(value: Any) -> Any:
    """One entry in place of a list of the same."""
    if isinstance(value, dict):
        return {name: _shortest(entries) for name, entries in value.items()}
    return value[0] if isinstance(value, list) and len(set(value)) == 1 else value
