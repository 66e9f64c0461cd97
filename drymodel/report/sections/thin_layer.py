"""The thin-layer equations that were fitted to each curve."""

from collections.abc import Iterator

from drymodel.report.outline import Answer
from drymodel.report.subject import Subject


def best_equations(subject: Subject) -> Iterator[Answer]:
    for (model,), fits in subject.parts("thin_layer", "model").items():
        wins = fits.loc[fits["rank"] == 1, "equation"].value_counts()
        if len(wins):
            yield Answer(f"{wins.index[0]} describes the curves best", f"Fitted by {model}.")
