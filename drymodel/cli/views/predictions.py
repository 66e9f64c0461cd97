"""Predicted rows, and the best settings."""

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from drymodel.cli.output import cell, label_simulated, print_json, say, show_grid, tell, warn
from drymodel.digits import significant
from drymodel.runs.run import Run

if TYPE_CHECKING:
    from drymodel.workflows.optimize import Best

_MOST_SHOWN = 200


def _about(run: Run, model: str | None) -> dict[str, object]:
    models = {target: model or run.default_model(target).model for target in run.targets}
    return {"run": run.id, "simulated": run.manifest.simulated, "models": models}


def show_predictions(
    run: Run, table: pd.DataFrame, model: str | None, output: Path | None, as_json: bool
) -> None:
    label_simulated(run.manifest.simulated, stderr=as_json)
    if output and (noted := int((table["note"] != "").sum())):
        warn(f"{noted:,} of {len(table):,} rows have a note: read the `note` column.")
    if as_json:
        saved = {"path": output.absolute()} if output else {}
        print_json({**_about(run, model), **saved, "predictions": table})
    elif output:
        say(f"Wrote {len(table):,} row{'s' * (len(table) != 1)} to {output}")
    else:
        _show_rows("Predictions", run, table.head(_MOST_SHOWN))
        if len(table) > _MOST_SHOWN:
            tell(f"These are {_MOST_SHOWN} of {len(table):,} rows. Save them all with -o OUT.csv.")


def _show_rows(title: str, run: Run, table: pd.DataFrame) -> None:
    """Notes are numbered and listed below, so that the table fits a terminal."""
    columns: list[tuple[str, list[str]]] = []
    for name in (*run.rows.data.inputs, *run.targets):
        is_target = name in run.targets
        values = table[f"{name}_predicted" if is_target else name]
        found = is_target or f"{name}_lower" in table
        columns.append(
            (name, [cell(v) if found or isinstance(v, str) else f"{v:g}" for v in values])
        )
        if found and table[f"{name}_lower"].notna().any():
            edges = zip(table[f"{name}_lower"], table[f"{name}_upper"], strict=True)
            columns.append(("90% band", [_span(*pair) for pair in edges]))
    numbers: dict[str, int] = {}
    marks = [
        ",".join(
            str(numbers.setdefault(note, len(numbers) + 1)) for note in notes.split("; ") if note
        )
        for notes in table["note"]
    ]
    columns += [("note", marks)] if numbers else []
    headers, cells = zip(*columns, strict=True)
    show_grid(title, headers, zip(*cells, strict=True), labels=0)
    for note, number in numbers.items():
        say(f"{number}: {note}", "yellow")


def _span(lower: float, upper: float) -> str:
    low, high = significant(lower), significant(upper)
    return low and (f"{low} to {high}" if high else f"{low} or more")


def show_optimum(run: Run, best: "Best", expression: str, model: str | None, as_json: bool) -> None:
    label_simulated(run.manifest.simulated, stderr=as_json)
    infeasible = "No feasible setting: nothing within the measured ranges meets the limits."
    if as_json:
        if not best.feasible:
            warn(infeasible)
        found = {"value": best.value, "best": best.row.to_dict("records")[0]}
        nothing = {"value": None, "best": None, "nearest": found["best"]}
        print_json(
            {**_about(run, model), "feasible": best.feasible}
            | (found if best.feasible else nothing)
        )
    elif best.feasible:
        _show_rows(f"The best settings: {expression} = {cell(best.value)}", run, best.row)
    else:
        say(infeasible, "bold yellow")
        _show_rows("The nearest miss", run, best.row)
