"""One runner for every list of independent fits."""

from collections.abc import Callable, Sequence
from typing import TypeVar

Result = TypeVar("Result")


def run_jobs(jobs: Sequence[Callable[[], Result]]) -> list[Result]:
    """Results in the order of the jobs. A job may run in another process, so it shares nothing."""
    return [job() for job in jobs]
