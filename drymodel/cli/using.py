"""Commands that put finished runs to use."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from drymodel.cli.options import RUNS, AsJson, DecimalMark, Encoding, Model, RunName, RunsDir, Sheet


def predict(
    run: RunName = "latest",
    file: Annotated[Path | None, Argument(metavar="FILE", help="Rows to predict.")] = None,
    at: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUES", help="A grid: --at time_min=0:60:5 --at batch_g=75,125."),
    ] = None,
    until: Annotated[
        str | None,
        Option(metavar="TARGET=VALUE", help="Find the time to reach it: --until mr=0.4."),
    ] = None,
    model: Model = None,
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="OUT.csv", help="Save the rows, as .csv or .xlsx."),
    ] = None,
    sheet: Sheet = None,
    decimal: DecimalMark = None,
    encoding: Encoding = None,
    runs_dir: RunsDir = RUNS,
    as_json: AsJson = False,
) -> None:
    """Predict rows, a grid or a drying time, with 90% bands."""
    from drymodel.cli.output import tell
    from drymodel.cli.views.predictions import show_predictions
    from drymodel.cli.views.scores import tell_default_models
    from drymodel.config.options import file_options
    from drymodel.data.log import Log
    from drymodel.workflows.predict import predict, save_predictions
    from drymodel.workflows.runs import load_run

    if file is None and Path(run).is_file():
        run, file = "latest", Path(run)
    opened = load_run(run, runs_dir)
    tell_default_models(opened, model)
    log = Log()
    options = file_options(sheet, decimal, encoding)
    table = predict(opened, file, at or (), until, model, options, log)
    for sentence in log.sentences():
        tell(sentence)
    if output:
        save_predictions(opened, table, output, file)
    show_predictions(opened, table, model, output, as_json)


def optimize(
    run: RunName = "latest",
    minimize: Annotated[
        str | None, Option(metavar="EXPR", help='Of inputs and targets: "power_w*time_min".')
    ] = None,
    maximize: Annotated[str | None, Option(metavar="EXPR", help="The same, to be largest.")] = None,
    subject_to: Annotated[
        list[str] | None, Option(metavar="CONDITION", help='A limit, such as "mr <= 0.4".')
    ] = None,
    model: Model = None,
    runs_dir: RunsDir = RUNS,
    as_json: AsJson = False,
) -> None:
    """Find the best settings within the measured ranges."""
    from drymodel.cli.views.predictions import show_optimum
    from drymodel.cli.views.scores import tell_default_models
    from drymodel.workflows.optimize import optimize
    from drymodel.workflows.runs import load_run

    opened = load_run(run, runs_dir)
    tell_default_models(opened, model)
    best = optimize(opened, minimize, maximize, subject_to or (), model)
    show_optimum(opened, best, minimize or maximize or "", model, as_json)


def report(
    run: RunName = "latest",
    kind: Annotated[
        Literal["html", "docx", "xlsx"],
        Option("--format", case_sensitive=False, help="A page, a Word file or a workbook."),
    ] = "html",
    figures: Annotated[
        list[str] | None,
        Option(metavar="svg|pdf|png", help="Also save each figure like this; PNG at 300 dpi."),
    ] = None,
    runs_dir: RunsDir = RUNS,
    as_json: AsJson = False,
) -> None:
    """Build a run's report again, or as a Word or Excel file."""
    from drymodel.cli.output import print_json, say
    from drymodel.workflows.report import report
    from drymodel.workflows.runs import load_run

    opened = load_run(run, runs_dir)
    path = report(opened, kind, figures or ())
    print_json({"run": opened.id, "path": path}) if as_json else say(f"Wrote {path}")


def export(
    kind: Annotated[
        Literal["python", "matlab", "xlsx", "fis", "onnx"],
        Option("--format", case_sensitive=False, help="What the model should run in."),
    ],
    output: Annotated[Path, Option("-o", "--output", metavar="FILE", help="The file to write.")],
    run: RunName = "latest",
    model: Model = None,
    target: Annotated[
        str | None, Option(metavar="NAME", help="Default: the config's first target.")
    ] = None,
    runs_dir: RunsDir = RUNS,
    as_json: AsJson = False,
) -> None:
    """Write a model as a file that works without drymodel."""
    from drymodel.cli.output import print_json, say, tell
    from drymodel.cli.views.scores import tell_default_models
    from drymodel.workflows.export import export
    from drymodel.workflows.runs import load_run

    opened = load_run(run, runs_dir)
    if target is None and len(opened.targets) > 1:
        tell(f"A file holds one target. For {', '.join(opened.targets[1:])}, add --target.")
    target = target or opened.targets[0]
    tell_default_models(opened, model, [target])
    name, notes = export(opened, kind, output, model, target)
    for note in notes:
        tell(note)
    if as_json:
        print_json({"run": opened.id, "model": name, "target": target, "path": output.absolute()})
    else:
        say(f"Wrote {output}: {name}, for {target}.")


def runs(runs_dir: RunsDir = RUNS, as_json: AsJson = False) -> None:
    """List the runs, oldest first."""
    from drymodel.cli.views.runs import show_runs

    show_runs(runs_dir, as_json)


def compare(
    runs: Annotated[list[str], Argument(metavar="RUN RUN...", help="Two or more runs.")],
    runs_dir: RunsDir = RUNS,
    as_json: AsJson = False,
) -> None:
    """Set runs' scores, and the settings that differ, side by side."""
    from drymodel.cli.views.scores import show_run_comparison
    from drymodel.workflows.runs import compare_runs, load_run

    opened = [load_run(run, runs_dir) for run in runs]
    show_run_comparison([run.id for run in opened], compare_runs(opened), as_json)
