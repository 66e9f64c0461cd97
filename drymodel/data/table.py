"""Any table, for commands that take a file without a config."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from drymodel.data.cells import Cells, as_text, filled
from drymodel.data.columns import levels, numbers, refuse_near_twins
from drymodel.data.files import open_files
from drymodel.data.log import Log
from drymodel.data.names import match_column
from drymodel.data.rows import joined
from drymodel.data.spec import FileOptions
from drymodel.data.tidy import Wanted, read_tidy, sheets_with_table

__all__ = ["FileOptions", "match_column", "read_columns"]


def read_columns(
    path: Path | str,
    numeric: Sequence[str] = (),
    text: Sequence[str] = (),
    *,
    spec: FileOptions | None = None,
    empty: Literal["keep", "leave_out"] = "keep",
    log: Log | None = None,
) -> pd.DataFrame:
    """All the file's columns in order: the named ones parsed and renamed as asked, others as text.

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
    parsed = {name: numbers(rows, name, own) for name in numeric}
    parsed |= {name: levels(rows[name]) for name in text}
    parsed |= {name: _as_typed(rows[name]) for name in rows.columns if name not in parsed}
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


def _as_typed(column: Cells) -> Cells:
    texts = [cell if type(cell) is str and cell[:1] != "'" else as_text(cell) for cell in column]
    return np.array(texts, dtype=object)
