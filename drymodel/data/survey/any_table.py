"""Propose a target and its inputs for a table of no known kind."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from drymodel.data.files import Sheet
from drymodel.data.giveaway import dial_speed, is_viscosity
from drymodel.data.names import folded, match_column
from drymodel.data.survey import words
from drymodel.data.survey.proposal import Proposal
from drymodel.data.survey.table import SAMPLE_ROWS, Table, follows_from, take_group, take_roles
from drymodel.errors import InputError, listing


def propose_any(
    table: Table, sheet: Sheet, given: Mapping[str, Any], proposal: Proposal
) -> list[str]:
    group = take_group(table, proposal)
    usable = [h for h in table.headers if h not in group and table.can_be_input(h)]
    named = given.get("targets") or []
    short = {words.short_name(header): header for header in table.headers}
    targets = [
        short.get(str(name)) or match_column(str(name), table.headers, sheet.place)
        for name in (named if isinstance(named, list) else [named])
    ]
    if not targets:
        targets = [header for header in usable if header in table.numeric][-1:]
        proposal.assumed.append(
            "The target is the last column of numbers. For another, run init again with "
            "--set data.targets=NAME."
        )
    inputs = [header for header in usable if header not in targets]
    derived = [h for h in inputs if any(_derived_from(table, h, t, inputs) for t in targets)]
    inputs = [header for header in inputs if header not in derived] or inputs[:1]
    if not inputs and group:
        inputs = [group.pop()]
        del proposal.data["group"]
    if not inputs or not targets:
        raise InputError(
            f"{sheet.place}: a model needs a column of numbers to predict and another column to "
            f"predict it from. The columns that were found are {listing(table.headers)}."
        )
    if derived := [header for header in derived if header not in inputs]:
        proposal.assumed.append(f"{listing(derived)}: worked out from the target, so not an input.")
    take_roles(table, proposal, inputs, list(map(table.name, targets)))
    return [*group, *inputs, *targets, *derived]


def _derived_from(table: Table, header: str, target: str, inputs: Sequence[str]) -> bool:
    if re.search(rf"\b{re.escape(folded(target))}\b", folded(header)) and len(target) > 1:
        return True
    if is_viscosity(target) and (dial_speed(header) or is_viscosity(header)):
        return True
    if header not in table.numeric or target not in table.numeric:
        return False
    frame = table.frame[:SAMPLE_ROWS]
    column, outcome = frame[header], frame[target]
    if column.nunique() > 8 and abs(_correlation(column.rank(), outcome.rank())) > 0.9999:
        return True
    # Of columns bound by an exact sum or product, the one furthest right was worked out.
    order = table.headers
    earlier = [
        frame[h] for h in inputs if h in table.numeric and order.index(h) < order.index(header)
    ]
    return (
        order.index(header) > order.index(target)
        and follows_from(column, [outcome, *earlier])
        and not follows_from(column, earlier)
    )


def _correlation(first: "pd.Series[float]", second: "pd.Series[float]") -> float:
    with np.errstate(all="ignore"):
        return float(first.corr(second))
