"""Repeat either paper's study from its shipped config."""

from collections.abc import Sequence
from pathlib import Path

from drymodel.errors import InputError
from drymodel.jobs import Progress
from drymodel.runs.run import Run
from drymodel.workflows.examples import example_config
from drymodel.workflows.report import report
from drymodel.workflows.sensitivity import sensitivity
from drymodel.workflows.train import train

SENSITIVITY_TABLE = 3


def repeat_paper(
    study: str,
    tables: Sequence[int],
    data: Path | None,
    assignments: Sequence[str],
    runs_dir: Path,
    progress: Progress | None = None,
) -> Run:
    config = example_config(study)
    try:
        run = train(config, runs_dir, False, data=data, assignments=assignments, progress=progress)
    except InputError as error:
        if "has no column" not in str(error):
            raise
        hint = "Give each one's header with --set data.columns.NAME=HEADER."
        raise InputError(f"{error}\n{hint}") from None
    if study == "sludge" and SENSITIVITY_TABLE in tables:
        sensitivity(run, "ann", progress=progress)
    report(run)
    return run
