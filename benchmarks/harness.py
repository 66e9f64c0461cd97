"""What every benchmark shares: timing, the reference data, and a Markdown table."""

import os
import time
import tracemalloc
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The best of several runs, in CPU time, which other programs disturb less than wall time."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def peak_mb(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def reference_data() -> Path | None:
    """The folder of real data sets, or None (and a line that says so) where it is absent."""
    folder = os.environ.get("DRYMODEL_REFERENCE_DATA")
    if folder and Path(folder).is_dir():
        return Path(folder).resolve()
    print("Real data skipped: DRYMODEL_REFERENCE_DATA does not name its folder.")
    return None


def show(title: str, rows: Iterable[Mapping[str, object]]) -> None:
    """Print each row as soon as it is measured."""
    print(f"\n### {title}\n")
    for number, row in enumerate(rows):
        if number == 0:
            print("| " + " | ".join(row) + " |\n|" + "---|" * len(row))
        print("| " + " | ".join(_cell(value) for value in row.values()) + " |", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return "" if value is None else str(value)
