"""How each fit went, and how much each input matters to it."""

from collections.abc import Iterator

from drymodel.report.figures.effects import effects, sensitivities
from drymodel.report.figures.training import histories, searches, split_points
from drymodel.report.outline import Block, Cell, Points, Table, count, interval, number, words
from drymodel.report.subject import Subject

_COUNTS = {
    "parameters": "Parameters",
    "effective_parameters": "Effective",
    "epochs": "Epochs",
    "best_epoch": "Best epoch",
}


def fit_warnings(subject: Subject) -> dict[tuple[str, str], list[str]]:
    return {
        (fit.model, fit.target): [f"{fit.model} for {fit.target}: {text}" for text in fit.warnings]
        for fit in subject.run.manifest.fits
    }


def training(subject: Subject) -> Iterator[Block]:
    fits = [fit for fit in subject.run.manifest.fits if fit.facts.get("stop")]
    if fits:
        keys = [key for key in _COUNTS if any(key in fit.facts for fit in fits)]
        rows: list[list[Cell | str]] = [
            [
                fit.model,
                fit.target,
                words(fit.facts["stop"]),
                *(count(fit.facts.get(k)) for k in keys),
            ]
            for fit in fits
        ]
        headers = ["Model", "Target", "Why it stopped", *(_COUNTS[key] for key in keys)]
        yield Table("Fits", "How each fit ended", headers, rows, labels=3, grouped=1)
    if warnings := [text for texts in fit_warnings(subject).values() for text in texts]:
        yield Points("Warnings from the fits", warnings)
    yield from subject.for_each_target(histories, split_points)
    yield from searches(subject)


def influence(subject: Subject) -> Iterator[Block]:
    yield from subject.for_each_target(effects)
    yield from sensitivities(subject)
    if len(table := subject.run.table("sensitivity")):
        rows: list[list[Cell | str]] = []
        for row in table.to_dict("records"):
            rows.append([row["model"], row["target"], subject.labels.title(row["input"])])
            rows[-1] += [number(row["error"]), number(row["error_without"])]
            for key in ("w", "unseen_w"):
                span = interval(row[f"{key}_min"], row[f"{key}_max"]) * (row["repeats"] > 1)
                rows[-1] += [number(row[key]), span]
        yield Table(
            "Sensitivity",
            "Sensitivity: each model trained again without each input",
            ["Model", "Target", "Input", "MSE", "MSE without", "W", "Range", "W", "Range"],
            rows,
            labels=3,
            note="W is the error without an input over the error with it. A flexible model "
            "inflates it on the rows that it was fitted on, so trust the unseen rows. A range "
            "is over repeated random starts, and the errors are then medians.",
            spans=[("", 3), ("Fitted rows", 4), ("Unseen rows", 2)],
            grouped=2,
        )
    elif subject.best and len(subject.rows.inputs) > 1:
        yield "`drymodel sensitivity` adds here how much the model needs each input."
