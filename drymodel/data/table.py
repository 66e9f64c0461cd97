"""Any table, for commands that take a file without a config."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from drymodel.data.names import match_column
from drymodel.data.spec import FileOptions

__all__ = ["match_column", "read_columns"]


def read_columns(
    path: Path | str,
    numeric: Sequence[str] = (),
    text: Sequence[str] = (),
    *,
    spec: FileOptions | None = None,
) -> pd.DataFrame:
    """All the file's columns in order, the named ones renamed as asked. Empty numbers are NaN."""
    frame = pd.read_csv(path, dtype=str, keep_default_na=False)
    aliases = spec.columns if spec else {}
    for name in (*numeric, *text):
        frame = frame.rename(
            columns={match_column(aliases.get(name, name), frame, str(path)): name}
        )
    for name in numeric:
        frame[name] = [float(cell or "nan") for cell in frame[name]]
    return frame
