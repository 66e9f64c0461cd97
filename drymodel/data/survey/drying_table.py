"""Propose the roles of the columns in a table of drying readings."""

from dataclasses import replace
from typing import Any

import pandas as pd

from drymodel.data.cells import is_clock
from drymodel.data.names import column_letters
from drymodel.data.survey import words
from drymodel.data.survey.blocks import Block
from drymodel.data.survey.masses import Known, describe_readings
from drymodel.data.survey.proposal import Proposal
from drymodel.data.survey.table import Table, take_roles

_CONSTANTS = {
    "tare": words.is_tare,
    "dry_mass": words.is_dry_mass,
    "initial_mass": words.is_initial_mass,
    "initial_moisture_wb": words.is_initial_moisture,
}


def propose_drying(table: Table, block: Block, proposal: Proposal) -> list[str]:
    def header_of(column: int) -> str:
        return table.by_letter[column_letters(column)]

    frame, time = table.frame, header_of(block.time)
    constants = [header for header in table.numeric if _repeats(frame[header])]
    found = {
        key: header
        for key, test in _CONSTANTS.items()
        for header in constants[::-1]
        if test(header)
    }
    # Masses without a dry mass say less than the lab's own moisture column.
    if not found.keys() & {"dry_mass", "initial_moisture_wb"}:
        ready = [r for r in block.falling if r.kind in ("moisture_wb", "moisture_db", "mr")]
        if ready:
            best = min(ready, key=lambda r: (not words.names_its_basis(r.header), r.kind != "mr"))
            block = replace(block, readings=[best])
    reading = header_of(block.readings[0].column)
    group = table.first(lambda h: _names_curves(table, h, time), numeric=False)
    curve = frame[group] if group else (frame[time] == frame[time].iloc[0]).cumsum()
    if group:
        proposal.data["group"] = table.name(group)
    in_turns = not group and (curve.value_counts() == 1).mean() > 0.3
    conditions = [
        header
        for header in table.headers
        if header not in (time, reading) and words.may_be_condition(header)
        if table.can_be_input(header) and header not in (header_of(r.column) for r in block.falling)
        if (_repeats(frame[header]) if in_turns else _is_steady(frame[header], curve))
    ]
    # The curves' names are a condition only if nothing else sets them apart.
    conditions = [header for header in conditions if header != group] or conditions
    take_roles(table, proposal, [time, *conditions], ["mr"])
    drying = proposal.start_drying(table.name(time), block.header(block.time), block.has_clock)
    date = table.first(lambda h: words.is_date(h) and is_clock(frame[h].iloc[0]), numeric=False)
    if date and block.has_clock:
        drying["date"] = table.name(date)
    known = {key: Known(table.name(header), [header]) for key, header in found.items()}
    short = "mr" if block.readings[0].kind == "mr" else ""
    describe_readings(proposal, [block], table.name(reading, short), known)
    for header in table.numeric:
        if (key := words.physical_key(header)) and (
            header in conditions or frame[header].nunique() == 1
        ):
            drying[key] = table.name(header)
    named = [table.short.get(value, value) for value in drying.values() if isinstance(value, str)]
    return [*named, *conditions, reading, "mr", *filter(None, [group])]


def _repeats(column: "pd.Series[Any]") -> bool:
    return column.nunique() <= len(column) / 3


def _names_curves(table: Table, header: str, time: str) -> bool:
    """Whether this column alone tells the curves apart."""
    column = table.frame[header]
    if words.is_bookkeeping(header) or is_clock(column.iloc[0]) or (column == "").any():
        return False
    leads = header == table.headers[0] or not table.can_be_input(header)
    is_name = words.is_identifier(header) or (header not in table.numeric and leads)
    if not is_name or not _repeats(column) or column.nunique() < 2:
        return False
    return bool(table.frame.duplicated([header, time]).mean() < 0.1)


def _is_steady(column: "pd.Series[Any]", curve: "pd.Series[Any]") -> bool:
    """One value for each curve, a typo or two aside."""
    before = column.groupby(curve).shift()
    changes = ((column != before) & before.notna() & column.notna()).sum()
    return bool(changes <= max(0.02 * len(column), min(2, len(column) // 20)))
