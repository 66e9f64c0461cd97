"""Wall time of every command, through the command line and Python, on simulated data."""

import compileall
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import drymodel
from benchmarks.harness import show
from drymodel.workflows.anova import anova
from drymodel.workflows.draft import draft_config
from drymodel.workflows.evaluate import evaluate
from drymodel.workflows.examples import example_config
from drymodel.workflows.export import export
from drymodel.workflows.optimize import optimize
from drymodel.workflows.predict import predict
from drymodel.workflows.prepare import prepare
from drymodel.workflows.report import report
from drymodel.workflows.rheology import rheology
from drymodel.workflows.runs import compare_runs
from drymodel.workflows.sensitivity import sensitivity

LIBRARIES = "import numpy, scipy.linalg, pandas, typer, yaml, rich"


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def python(folder: Path, *arguments: object) -> Callable[[], object]:
    command = [sys.executable, *map(str, arguments)]
    return partial(subprocess.run, command, cwd=folder, check=True, capture_output=True)


def command(folder: Path, *arguments: object) -> Callable[[], object]:
    return python(folder, "-m", "drymodel", *arguments)


def start_up(folder: Path) -> Iterator[dict[str, object]]:
    # As pip does on installing; a checkout would otherwise be compiled anew where caching is off.
    compileall.compile_dir(Path(drymodel.__file__).parent, quiet=1)
    paper = ("train", example_config("sludge"))
    work = {
        LIBRARIES: python(folder, "-c", LIBRARIES),
        "--help": command(folder, "--help"),
        "the paper's two models, --no-report": command(folder, *paper, "--no-report"),
        "the same with the report": command(folder, *paper),
    }
    # In turns, so that a busy spell of the machine falls on all alike.
    times = np.min([[seconds(call) for call in work.values()] for _ in range(7)], axis=0)
    for name, taken in zip(work, times, strict=True):
        yield {"command": name, "seconds": taken, "of the import": taken / times[0]}


def write_study(folder: Path, curves: int, readings: int, models: dict[str, object]) -> Path:
    """Page curves at several temperatures, in triplicate."""
    rng = np.random.default_rng(curves)
    curve = np.repeat(np.arange(curves), readings)
    temperature = 40 + 5 * (curve // 3)
    minutes = np.tile(np.linspace(0, 120, readings), curves)
    rate = 4e-4 * temperature * rng.lognormal(0, 0.03, curves)[curve]
    mass = 10 + 30 * np.exp(-((rate * minutes) ** 1.2)) + rng.normal(0, 0.01, len(curve))
    table = {"curve": curve, "temperature_c": temperature, "time_min": minutes.round(3)}
    table |= {"mass_g": mass.round(3), "dry_mass_g": 9.9, "source": "simulated"}
    pd.DataFrame(table).to_csv(folder / "curves.csv", index=False)
    drying = {"time": "time_min", "time_unit": "min", "mass": "mass_g", "dry_mass": "dry_mass_g"}
    data = {"path": "curves.csv", "inputs": ["time_min", "temperature_c"], "targets": ["mr"]}
    config = {"data": data | {"group": "curve", "drying": drying}, "models": models}
    (folder / "study.yaml").write_text(yaml.safe_dump(config), encoding="utf-8")
    return folder / "study.yaml"


def write_flow_curves(folder: Path, curves: int) -> Path:
    rate = np.tile(np.geomspace(5, 1022, 12), curves)
    stress = (4 + 0.6 * rate**0.6) * np.random.default_rng(1).normal(1, 0.01, len(rate))
    table = {"curve": np.arange(len(rate)) // 12, "shear_rate_1_s": rate, "shear_stress_pa": stress}
    pd.DataFrame(table).to_csv(folder / "flow.csv", index=False)
    return folder / "flow.csv"


def every_command(folder: Path, curves: int, readings: int) -> dict[str, tuple[float, float]]:
    folder.mkdir()
    models = {"ann": {"type": "mlp", "neurons": 8, "epochs": 30}, "kinetic": {"type": "kinetic"}}
    config, table = write_study(folder, curves, readings, models), folder / "curves.csv"
    flow, runs = write_flow_curves(folder, curves * 10), folder / "runs"
    first, second = (drymodel.train(config, runs, False) for _ in range(2))
    run, latest = first.path, partial(drymodel.load_run, first.path)
    calls: dict[tuple[object, ...], Callable[[], object]] = {
        ("init", table, "-o", "a.yaml"): lambda: draft_config(table, folder / "b.yaml", {}),
        ("check", config): lambda: prepare(config),
        ("train", config, "--no-report"): lambda: drymodel.train(config, runs, False),
        ("evaluate", run): lambda: evaluate(latest()),
        ("sensitivity", run, "--model", "ann"): lambda: sensitivity(latest(), "ann"),
        ("predict", run, table, "-o", "out.csv"): lambda: predict(latest(), table),
        ("optimize", run, "--minimize", "time_min", "--subject-to", "mr<0.3"): lambda: optimize(
            latest(), "time_min", None, ["mr<0.3"]
        ),
        ("export", run, "--format", "python", "-o", "m.py"): lambda: export(
            latest(), "python", folder / "m.py", None, "mr"
        ),
        ("report", run): lambda: report(latest()),
        ("compare", run, second.path): lambda: compare_runs([latest(), second]),
        ("runs",): lambda: drymodel.load_run("latest", runs),
        ("anova", table, "--value", "mass_g", "--by", "temperature_c"): lambda: anova(
            table, "mass_g", "temperature_c"
        ),
        ("rheology", flow): lambda: rheology(flow),
    }
    return {
        str(arguments[0]): (seconds(command(folder, *arguments)), seconds(call))
        for arguments, call in calls.items()
    }


def two_jobs(folder: Path) -> Iterator[dict[str, object]]:
    search = {"neurons": {"try": [6, 8, 10, 12, 14, 16]}, "restarts": 4, "patience": 400}
    config = write_study(folder, 15, 300, {"ann": {"type": "mlp", "epochs": 400, **search}})
    one, two, default = (
        seconds(command(folder, "train", config, "--no-report", *jobs))
        for jobs in (("--jobs", 1), ("--jobs", 2), ())
    )
    yield {"--jobs 1": one, "--jobs 2": two, "speed-up": one / two, "default": default}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        show("Start-up, wall seconds, best of seven", start_up(folder))
        small = every_command(folder / "small", 9, 20)
        large = every_command(folder / "large", 30, 3000)
        headers = ("180 rows: command", "Python", "90,000 rows: command", "Python ")
        show(
            "Every command, wall seconds (simulated curves; a net and `kinetic`, cross-validated)",
            (
                {"": verb, **dict(zip(headers, small[verb] + large[verb], strict=True))}
                for verb in small
            ),
        )
        show("A search of 144 fits, wall seconds", two_jobs(folder))


if __name__ == "__main__":
    main()
