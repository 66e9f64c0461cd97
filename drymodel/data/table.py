"""Any table, for commands that take a file without a config."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from drymodel.data.cells import Cells, as_text, filled
from drymodel.data.columns import distinct, labelled_simulated, levels, numbers, refuse_near_twins
from drymodel.data.files import open_files
from drymodel.data.log import Log
from drymodel.data.names import match_column
from drymodel.data.rows import Rows, joined
from drymodel.data.spec import FileOptions
from drymodel.data.tidy import Wanted, read_tidy, sheets_with_table

__all__ = ["FileOptions", "match_column", "read_columns"]

_PLAIN_NUMBER = re.compile(r"(-?(0|[1-9][0-9]{0,14})([.,][0-9]+)?([eE][-+][0-9]+)?)?")


def read_columns(
    path: Path | str,
    numeric: Sequence[str] = (),
    text: Sequence[str] = (),
    *,
    spec: FileOptions | None = None,
    empty: Literal["keep", "leave_out"] = "keep",
    others: Literal["text", "as_they_look"] = "text",
    log: Log | None = None,
) -> pd.DataFrame:
    """All the file's columns in order: the named ones parsed and renamed as asked, the others kept.

    `empty` says what becomes of a row with no value in a named column; kept, it has NaN or "".
    `log` collects the rows left out and what was assumed.
    """
    options, own = spec or FileOptions(), Log()
    wanted = Wanted(list(dict.fromkeys([*numeric, *text])), text, everything=True)
    rows = joined(
        [
            read_tidy(sheet, wanted, options, own)
            for file in open_files(Path(path), options)
            for sheet in sheets_with_table(file, options.sheet, wanted, options)
        ]
    )
    if labelled_simulated(rows):
        own.note(f"The data in {Path(path).name} is simulated.")
    parsed = {name: numbers(rows, name, own) for name in numeric}
    parsed |= {name: levels(rows[name]) for name in text}
    parsed |= {
        name: _passed_through(rows, name, others == "text")
        for name in rows.columns
        if name not in parsed
    }
    rows = rows.with_columns(parsed)
    for name in text:
        refuse_near_twins(rows, name, own)
    own.stop_on_faults()
    for name in wanted.required if empty == "leave_out" else ():
        rows = rows.leave_out(~filled(rows[name]), f"It has no {name}.", own, name)
    if log:
        log.left_out += own.left_out
        log.notes += own.notes
    return pd.DataFrame(rows.columns)


def _passed_through(rows: Rows, name: str, text_only: bool) -> Cells:
    """Plain numbers become numbers, whatever their decimal mark. An id such as 007 stays text."""
    codes, cells = distinct(rows[name])
    texts = [cell if type(cell) is str and cell[:1] != "'" else as_text(cell) for cell in cells]
    if not text_only and any(texts) and all(map(_PLAIN_NUMBER.fullmatch, texts)):
        unclear = Log()
        values = numbers(rows, name, unclear)
        if not unclear.faults:
            whole = (values % 1 == 0).all() and np.abs(values).max() < 1e15
            return values.astype(np.int64) if whole else values
    return np.array(texts, dtype=object)[codes]
