"""What the report adds to a run: seconds, matplotlib's import included, and megabytes."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import drymodel
from benchmarks.harness import show
from drymodel.runs.run import Run
from drymodel.runs.tables import write_table

CONFIGS = Path(__file__).parents[1] / "configs"

# A new process, with only what training has already imported. The tables are read from disk.
_TIMED = """
import sys, time
from pathlib import Path
import drymodel.workflows.train
from drymodel.runs.run import Run
from drymodel.workflows.report import report
run = Run(Path(sys.argv[1]))
run.config
start = time.process_time()
report(run, sys.argv[2])
print(time.process_time() - start)
"""


def measure(name: str, run: Run, kind: str = "html", repeats: int = 3) -> dict[str, object]:
    command = [sys.executable, "-c", _TIMED, os.fspath(run.path), kind]
    seconds = min(float(subprocess.check_output(command)) for _ in range(repeats))
    return {
        "run": name,
        "rows": f"{len(run.rows):,}",
        "format": kind,
        "figures": len(list(run.path.glob("figures/*.svg"))),
        "CPU seconds": seconds,
        "MB": (run.path / f"report.{kind}").stat().st_size / 1e6,
    }


def logged_curves(rows: int, folder: Path) -> Run:
    """Ten simulated curves, as a balance that logs by itself would give them."""
    curve = np.repeat(np.arange(10), rows // 10)
    minutes = np.tile(np.linspace(0, 120, rows // 10), 10)
    heat = 50.0 + 10 * (curve // 2)
    noise = np.random.default_rng(1).normal(0, 0.002, rows) * (minutes > 0)
    ratio = 0.05 + 0.95 * np.exp(-((heat * minutes / 3500) ** 1.2)) + noise
    table = pd.DataFrame({"curve": curve, "time_min": minutes, "heat": heat, "mr": ratio.round(5)})
    write_table(table, folder / "logged.csv")
    data = {"path": str(folder / "logged.csv"), "inputs": ["time_min", "heat"], "targets": ["mr"]}
    config = {
        "name": "logged",
        "data": data | {"group": "curve", "drying": {"time": "time_min"}, "simulated": True},
        "models": {"ann": {"type": "mlp", "neurons": 4, "epochs": 5}},
        "crossval": {"folds": 2},
    }
    return drymodel.train(config, runs_dir=folder, report=False)


def measurements(folder: Path) -> Iterator[dict[str, object]]:
    sludge = drymodel.train(CONFIGS / "sludge.yaml", runs_dir=folder, report=False)
    for kind in ("html", "docx", "xlsx"):
        yield measure("the drying paper's", sludge, kind)
    mud = drymodel.train(CONFIGS / "mud.yaml", runs_dir=folder, report=False)
    yield measure("the mud paper's", mud)
    for rows in (100_000, 1_000_000):
        yield measure("logged curves", logged_curves(rows, folder), repeats=1)


def main() -> None:
    with TemporaryDirectory() as folder:
        show("The report, on simulated data", measurements(Path(folder)))


if __name__ == "__main__":
    main()
