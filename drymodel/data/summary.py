"""What `drymodel check` shows of a dataset."""

import pandas as pd

from drymodel.data.dataset import Dataset
from drymodel.errors import listing

SummaryRow = dict[str, float | int | str | None]


def summarise(dataset: Dataset) -> list[SummaryRow]:
    """A row for each drying curve; for other tables, a row for each column."""
    return curve_summary(dataset) if dataset.spec.drying else column_summary(dataset)


def curve_summary(dataset: Dataset) -> list[SummaryRow]:
    spec, drying = dataset.spec, dataset.spec.drying
    if drying is None:
        return []
    curves = dataset.frame.sort_values(drying.time, kind="stable").groupby(spec.group, sort=False)
    order = dataset.frame[spec.group].unique()
    first, last = curves.first().loc[order], curves.last().loc[order]
    table = {"curve": pd.Series(order, index=order)}
    table |= {name: first[name] for name in spec.inputs if name not in (drying.time, spec.group)}
    table |= {"readings": curves.size(), "first_time": first[drying.time]}
    table |= {"last_time": last[drying.time]}
    if "net_mass_g" in first:
        table["first_mass_g"] = first["net_mass_g"]
        table["dry_mass_g"] = first["net_mass_g"] - first["water_g"]
    if "initial_moisture_db" in first:
        table["first_moisture_wb"] = first["moisture_wb"]
    table["last_mr"] = last["mr"]
    records = pd.DataFrame(table, index=order).to_dict("records")
    return [{str(name): value for name, value in record.items()} for record in records]


def column_summary(dataset: Dataset) -> list[SummaryRow]:
    spec = dataset.spec
    roles = {spec.group: "group"} | dict.fromkeys(spec.inputs, "input")
    roles |= dict.fromkeys(spec.targets, "target")
    rows: list[SummaryRow] = []
    for name, column in dataset.frame.items():
        row: SummaryRow = {"column": str(name), "role": roles.get(str(name), "other")}
        row |= {"values": int(column.count()), "distinct": int(column.nunique())}
        row |= dict.fromkeys(("lowest", "median", "highest", "levels"))
        if column.dtype.kind != "f":
            row["levels"] = listing(column.unique(), 4)
        elif column.count():
            lowest, median, highest = map(float, column.quantile([0, 0.5, 1]))
            row |= {"lowest": lowest, "median": median, "highest": highest}
        rows.append(row)
    return rows
