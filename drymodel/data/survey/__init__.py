"""Look at a data file that has no config yet, and propose its `data:` block."""

from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from drymodel.data.cells import is_number
from drymodel.data.files import Sheet, open_files
from drymodel.data.header import find_header
from drymodel.data.spec import FileOptions
from drymodel.data.survey.any_table import propose_any
from drymodel.data.survey.blocks import Block, find_blocks
from drymodel.data.survey.drying_table import propose_drying
from drymodel.data.survey.lab import propose_blocks
from drymodel.data.survey.mud_table import dial_columns, propose_mud
from drymodel.data.survey.proposal import Proposal
from drymodel.data.survey.table import Table
from drymodel.errors import InputError, listing

__all__ = ["Proposal", "survey"]


def survey(path: Path, options: FileOptions, given: Mapping[str, Any]) -> Proposal:
    """`given` holds the keys of `data:` that the user has already answered."""
    files = open_files(path, options)
    sheets = [sheet for file in files for sheet in file.pick(options.sheet)]
    blocks = find_blocks(sheets)
    if not blocks or (len(blocks) == 1 and blocks[0].is_plain_table):
        return _propose_table(blocks[0] if blocks else None, sheets, options, given)
    return propose_blocks(blocks, several_files=len(files) > 1)


def _propose_table(
    block: Block | None, sheets: Sequence[Sheet], options: FileOptions, given: Mapping[str, Any]
) -> Proposal:
    proposal = Proposal()
    sheet = block.sheet if block else _fullest(sheets)
    if any(other.file == sheet.file and other is not sheet for other in sheets):
        proposal.data["sheet"] = sheet.name
        proposal.assumed.append(f"The table on the sheet {sheet.name!r} is the one read.")
    titles = [block.grid[block.header_row][block.time]] if block else []
    table = Table(sheet, options, titles)
    if dials := dial_columns(table):
        used = propose_mud(table, *dials, proposal)
    elif block and (block.readings[0].kind != "unnamed" or "drying" in given):
        used = propose_drying(table, block, proposal)
    else:
        used = propose_any(table, sheet, given, proposal)
    if unused := [header for header in table.headers if header not in used]:
        proposal.assumed.append(f"Not used: {listing(unused, 12)}.")
    conditions = proposal.data["inputs"]["drying" in proposal.data :]
    mixed = [table.name(header) for header in table.mixed if header in used]
    if mixed := [name for name in mixed if name in conditions]:
        proposal.data["categorical"] = mixed
    if table.short:
        proposal.data["columns"] = table.short
    return proposal


def _fullest(sheets: Sequence[Sheet]) -> Sheet:
    def numbers_on(sheet: Sheet) -> int:
        return sum(map(is_number, chain(*sheet.head))) if find_header(sheet.head) else -1

    if not sheets:
        raise InputError(
            "The workbook shows no sheet. Name a hidden one with --set data.sheet=NAME."
        )
    return max(sheets, key=numbers_on)
