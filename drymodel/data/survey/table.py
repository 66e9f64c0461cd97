"""A table with a header, as the survey sees it."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from drymodel.data.cells import is_blank, is_clock, is_number, unit_beside
from drymodel.data.columns import distinct, holds_numbers, levels, numbers
from drymodel.data.files import Sheet
from drymodel.data.log import Log
from drymodel.data.names import match_column
from drymodel.data.spec import FileOptions
from drymodel.data.survey import words
from drymodel.data.survey.proposal import Proposal
from drymodel.data.tidy import Wanted, read_tidy
from drymodel.errors import listing

_MOST_LEVELS = 20
SAMPLE_ROWS = 20_000


class Table:
    """A sheet's columns by header: floats where they are mostly numbers, else text."""

    def __init__(self, sheet: Sheet, options: FileOptions, known: Sequence[str]) -> None:
        plain = options.model_copy(update={"columns": {}})
        rows = read_tidy(sheet, Wanted(known, everything=True), plain, Log())
        columns = {}
        self.by_letter = {letter: name for name, letter in rows.parts[0].letters.items()}
        self.mixed: list[str] = []
        for name in rows.columns:
            cells = [cell for cell in distinct(rows[name][:SAMPLE_ROWS])[1] if not is_blank(cell)]
            if name not in rows.headers or not cells:
                continue
            count, log = sum(map(is_number, cells)), Log()
            with_units = all(map(unit_beside, cells))
            if 2 * count > len(cells) or (
                with_units and len(cells) > _MOST_LEVELS / 2 and holds_numbers(rows[name])
            ):
                # Typos are passed over here; reading with the finished config names them.
                columns[name] = numbers(rows, name, log)
                if np.isnan(columns[name]).mean() > 0.2:
                    log.stop_on_faults()
            else:
                columns[name] = levels(rows[name])
                self.mixed += [name] * bool(count or with_units)
        self.frame = pd.DataFrame(columns)
        self.headers = list(columns)
        self.numeric = [name for name in columns if self.frame[name].dtype.kind == "f"]
        self.short: dict[str, str] = {}
        self._given = {match_column(h, columns, sheet.place): n for n, h in options.columns.items()}

    def name(self, header: str, short: str = "") -> str:
        """The name that the config will use, noted for its `columns`."""
        name = self._given.get(header) or short or words.short_name(header)
        while name != header and (name in self.headers or self.short.get(name, header) != header):
            name += "_"
        if name != header:
            self.short[name] = header
        return name

    def first(self, test: Callable[[str], object], numeric: bool = True) -> str | None:
        return next(filter(test, self.numeric if numeric else list(self.headers)), None)

    def can_be_input(self, header: str) -> bool:
        column = self.frame[header]
        count = column.nunique()
        if (
            count < 2
            or words.is_bookkeeping(header)
            or (column.isna() | (column == "")).mean() > 0.5
        ):
            return False
        if header in self.numeric:
            return not words.is_identifier(header)
        return count <= min(_MOST_LEVELS, len(column) / 2) and not is_clock(column.iloc[0])


def take_group(table: Table, proposal: Proposal) -> list[str]:
    def repeats(header: str) -> bool:
        return (
            words.is_identifier(header)
            and 1 < table.frame[header].nunique() <= len(table.frame) / 2
        )

    if header := table.first(repeats, numeric=False):
        proposal.data["group"] = table.name(header)
        proposal.assumed.append(f"Rows with the same {header!r} belong together.")
    return [header] if header else []


def take_roles(
    table: Table, proposal: Proposal, inputs: Sequence[str], targets: Sequence[str]
) -> None:
    names = list(map(table.name, inputs))
    proposal.data |= {"inputs": names, "targets": list(targets)}
    proposal.assumed.append(f"{listing(targets)} will be predicted from {listing(inputs, 12)}.")


def follows_from(column: "pd.Series[float]", others: Sequence["pd.Series[float]"]) -> bool:
    """Whether it is, to its rounding, a weighted sum or a product of powers of the others."""
    values = np.column_stack([column, *others])[:SAMPLE_ROWS]
    with np.errstate(all="ignore"):
        for form in (values, np.log(values)):
            # A column with zeros cannot be part of a product.
            usable = np.isfinite(form).mean(axis=0) > 0.9
            kept = form[:, usable]
            kept = kept[np.isfinite(kept).all(axis=1)]
            if not usable[0] or not 1 < kept.shape[1] < len(kept) - 3:
                continue
            kept = (kept - kept.mean(axis=0)) / np.maximum(kept.std(axis=0), 1e-300)
            if np.isfinite(kept).all() and kept[:, 0].any():
                weights = np.linalg.lstsq(kept[:, 1:], kept[:, 0])[0]
                if np.std(kept[:, 0] - kept[:, 1:] @ weights) < 0.01:
                    return True
    return False
