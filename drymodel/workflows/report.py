"""Build a run's report."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from drymodel.jobs import one_blas_thread
from drymodel.runs.run import Run


def report(
    run: Run, kind: Literal["html", "docx", "xlsx"] = "html", figures: Sequence[str] = ()
) -> Path:
    # matplotlib is slow to import, and most commands draw nothing.
    from drymodel.report import write_report

    with one_blas_thread():
        return write_report(run, kind, figures)
