"""Tables of scores, ANOVA and sensitivity for finished runs."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from drymodel.cli.output import (
    cell,
    label_simulated,
    print_json,
    say,
    show_grid,
    show_table,
    tell,
    warn,
)
from drymodel.cli.views.data import tell_reading
from drymodel.cli.views.statistics import ANOVA_HEADERS, test_name
from drymodel.config.experiment import CompareSpec
from drymodel.digits import significant
from drymodel.runs.run import Run
from drymodel.workflows.evaluate import Evaluation
from drymodel.workflows.runs import RunComparison

_LABELS = {"model": "model", "subset": "subset", "seen": "seen", "n": "n"}
_SCORES = {"rmse": "RMSE", "mape": "MAPE %", "r": "R", "r2": "R²", "r2_uncentred": "R² unc."}
_PERCENT_ERRORS = {"mape": "AAPRE %", "mpe": "mean error %", "mpe_sd": "its SD"}


def tell_default_models(run: Run, model: str | None, targets: Sequence[str] = ()) -> None:
    """Which model is used, and anything that training found against it."""
    for target in targets or run.targets:
        name = model
        if name is None:
            choice = run.default_model(target)
            name = choice.model
            tell(f"Using {name} for {target}: {choice.reason}.")
        for sentence in [*run.entry(name, target).warnings]:
            warn(f"{name} for {target}: {sentence}")
        if verdict := run.verdict(name, target):
            warn(verdict)


def warn_about_fits(run: Run) -> None:
    for fit in run.manifest.fits:
        for sentence in fit.warnings:
            warn(f"{fit.model} for {fit.target}: {sentence}")


def left_out_title(run: Run) -> str:
    columns = run.manifest.left_out_by
    if not columns:
        return "folds of random rows"
    each = columns[0] if len(columns) == 1 else f"combination of {', '.join(columns)}"
    return f"each {each} predicted without any of its rows"


def say_zeros(metrics: pd.DataFrame) -> None:
    for target, zeros in metrics.groupby("target", sort=False)["mape_zeros"].max().items():
        if zeros:
            say(
                f"MAPE leaves out {zeros} observation{'s' * (zeros != 1)} of zero in {target}.",
                "dim",
            )


def show_evaluation(run: Run, evaluation: Evaluation, as_json: bool) -> None:
    metrics, new = evaluation.metrics, evaluation.new_data
    simulated = run.manifest.simulated or bool(new and new.simulated)
    if new:
        tell_reading(new.notes, new.left_out, new.findings, "`drymodel check --data`")
    warn_about_fits(run)
    if as_json:
        about = {"run": run.id, "simulated": simulated, "notes": evaluation.notes}
        return print_json({**about, "metrics": metrics, **evaluation.tables})

    label_simulated(simulated)
    say(f"Run {run.id}")
    for target, scores in metrics.groupby("target", sort=False):
        rows = scores.to_dict("records")
        show_table(f"Scores for {target}", rows, _LABELS | _SCORES, 3, most=len(rows))
        if run.rows.data.mud:
            title = f"Percent errors for {target}, as (measured - predicted) / measured"
            show_table(title, rows, _LABELS | _PERCENT_ERRORS, 3, most=len(rows))
    say("\nseen: the model was fitted on some of these rows. R² unc. is 1 - SSE / sum(y²).", "dim")
    if (metrics["subset"] == "crossval").any():
        say(f"crossval: {left_out_title(run)}.", "dim")
    say_zeros(metrics)
    for sentence in () if new else run.verdicts():
        say(sentence, "yellow")
    if (compare := run.config.study.compare) and len(evaluation.tables.get("anova", ())):
        _show_comparison(compare, evaluation.tables)
    for note in evaluation.notes:
        say(note, "dim")
    return None


def _show_comparison(compare: CompareSpec, tables: Mapping[str, pd.DataFrame]) -> None:
    for kind, table in tables["anova"].groupby("table", sort=False):
        headers = {"target": "target", **ANOVA_HEADERS}
        show_table(f"ANOVA over method and {compare.by}: {kind}", table.to_dict("records"), headers)
    means = tables["lsd"].to_dict("records")
    test = test_name(compare.test, compare.alpha)
    title = f"Means by {compare.by}; those that share a letter do not differ ({test})"
    headers = {key: key for key in ("target", "method", "level", "n", "mean", "letters")}
    show_table(title, means, headers | {"lsd": "LSD", "hsd": "HSD"}, most=len(means))
    title = f"Bias, predicted - measured, with its {100 * (1 - compare.alpha):g}% interval"
    show_table(title, tables["bias"].to_dict("records"))


def show_sensitivity(run: Run, table: pd.DataFrame, as_json: bool) -> None:
    if as_json:
        return print_json(
            {"run": run.id, "simulated": run.manifest.simulated, "sensitivity": table}
        )
    label_simulated(run.manifest.simulated)
    for (model, target), found in table.groupby(["model", "target"], sort=False):
        rows = [
            [row["input"], *(cell(row[key], digits=3) for key in ("error", "error_without"))]
            + [text for w in ("w", "unseen_w") for text in w_cells(row, w)]
            for row in found.to_dict("records")
        ]
        headers = ["input", "MSE", "without", "W", "range", "unseen W", "range"]
        repeats = found["repeats"].iloc[0]
        over = f", medians of {repeats} starts" if repeats > 1 else ""
        filled = [at for at in range(len(headers)) if any(row[at] for row in rows)]
        headers, *rows = ([line[at] for at in filled] for line in (headers, *rows))
        show_grid(f"Sensitivity of {model} for {target}{over}", headers, rows)
    return say(
        "\nW is the error without an input over the error with it. On fitted rows a flexible model "
        "inflates it; trust the unseen W.",
        "dim",
    )


def w_cells(row: Mapping[Any, Any], key: str) -> list[str]:
    w, least, most = (significant(row[name]) for name in (key, f"{key}_min", f"{key}_max"))
    return [w, f"{least} to {most}" if least != most else ""]


def show_run_comparison(ids: Sequence[str], comparison: RunComparison, as_json: bool) -> None:
    if as_json:
        return print_json({"runs": ids, **vars(comparison)})
    for number, run_id in enumerate(ids, 1):
        say(f"run {number}: {run_id}")
    runs = [f"run {number}" for number in range(1, len(ids) + 1)]
    lines: dict[tuple[str, ...], list[str]] = {}
    for row in comparison.scores.to_dict("records"):
        subset = row["subset"] + " (seen)" * row["seen"]
        cells = lines.setdefault((row["target"], row["model"], subset), [""] * 2 * len(ids))
        at = 2 * ids.index(row["run"])
        cells[at : at + 2] = significant(row["rmse"]), significant(row["mape"])
    headers = [text for run in runs for text in (f"{run}\nRMSE", "\nMAPE %")]
    rows = [[*labels, *cells] for labels, cells in lines.items()]
    show_grid("Scores", ["target", "model", "subset", *headers], rows, labels=3)
    settings = [
        [key, *("" if value is None else str(value) for value in values)]
        for key, values in comparison.settings.items()
    ]
    if settings:
        show_grid("Settings that differ", ["setting", *runs], settings, labels=len(ids) + 1)
    for note in comparison.notes if settings else ("The settings are the same.", *comparison.notes):
        say(note, "yellow")
    return None
