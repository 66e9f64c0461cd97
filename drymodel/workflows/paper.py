"""Repeat either paper's study from its shipped config."""

from collections.abc import Sequence
from pathlib import Path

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
    run = train(config, runs_dir, False, data=data, assignments=assignments, progress=progress)
    if study == "sludge" and SENSITIVITY_TABLE in tables:
        sensitivity(run, "ann", progress=progress)
    report(run)
    return run
