"""Commands that set up, run and score an experiment."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from drymodel.cli.options import (
    RUNS,
    AsJson,
    Assignments,
    ConfigFile,
    Jobs,
    Model,
    OtherData,
    RunName,
    RunsDir,
    Scheduler,
)
from drymodel.errors import InputError


def init(
    file: Annotated[Path | None, Argument(metavar="FILE", help="Your table or workbook.")] = None,
    example: Annotated[
        str | None, Option(metavar="NAME", help="Copy an example: sludge, oven, mud, neurons.")
    ] = None,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="CONFIG", help="The config to write.")
    ] = None,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Draft a config from a data file, or copy an example."""
    from drymodel.cli.output import print_json, say

    assumed: list[str] = []
    asked: list[str] = []
    if example and not file:
        from drymodel.workflows.examples import copy_example

        config, data, *_ = copy_example(example, output)
        assumed = [f"The data, {data}, is simulated."]
    elif file and not example:
        from drymodel.config.document import split_assignment
        from drymodel.workflows.draft import draft_config

        draft = draft_config(file, output, dict(map(split_assignment, assignments or ())))
        config, assumed, asked = draft.path, list(draft.assumed), list(draft.asked)
    else:
        raise InputError("Give a data file (drymodel init readings.xlsx), or --example sludge.")
    if as_json:
        return print_json({"path": config.absolute(), "assumed": assumed, "asked": asked})
    say(f"Wrote {config}", "bold")
    for sentence in assumed:
        say(f"- {sentence}")
    if asked:
        say("\nThe file cannot settle these. Do so in the config before training:", "bold yellow")
        for question in asked:
            say(f"- {question}")
    quoted = f'"{config}"' if " " in str(config) else config
    return say(f"\nNext: drymodel check {quoted}, then drymodel train {quoted}")


def check(
    config: ConfigFile,
    data: OtherData = None,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Check a config and its data, and show what was read. Trains nothing."""
    from drymodel.cli.views.data import show_check
    from drymodel.workflows.prepare import prepare

    show_check(prepare(config, data, assignments or ()), as_json)


def train(
    config: ConfigFile,
    data: OtherData = None,
    assignments: Assignments = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    no_report: Annotated[bool, Option("--no-report", help="Leave out report.html.")] = False,
    runs_dir: RunsDir = RUNS,
    as_json: AsJson = False,
) -> None:
    """Fit the models, save the run, and print the scores."""
    from drymodel.cli.progress import ShownProgress
    from drymodel.cli.views.training import show_training
    from drymodel.workflows.train import train

    with closing(ShownProgress()) as progress:
        run = train(
            config,
            runs_dir,
            not no_report,
            data=data,
            assignments=assignments or (),
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    show_training(run, as_json)


def evaluate(
    run: RunName = "latest",
    data: Annotated[
        Path | None, Option("--data", metavar="FILE", help="Score the models on these new rows.")
    ] = None,
    runs_dir: RunsDir = RUNS,
    as_json: AsJson = False,
) -> None:
    """Reload a run's models; print all scores and ANOVA tables."""
    from drymodel.cli.views.scores import show_evaluation
    from drymodel.workflows.evaluate import evaluate
    from drymodel.workflows.runs import load_run

    opened = load_run(run, runs_dir)
    show_evaluation(opened, evaluate(opened, data), as_json)


def sensitivity(
    run: RunName = "latest",
    model: Model = None,
    repeats: Annotated[
        int | None, Option(metavar="N", help="Random starts. Default: 5, if the model has any.")
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    runs_dir: RunsDir = RUNS,
    as_json: AsJson = False,
) -> None:
    """Drop each input, retrain, and report how the error grows."""
    from drymodel.cli.progress import ShownProgress
    from drymodel.cli.views.scores import show_sensitivity, tell_default_models
    from drymodel.workflows.runs import load_run
    from drymodel.workflows.sensitivity import sensitivity

    opened = load_run(run, runs_dir)
    tell_default_models(opened, model)
    with closing(ShownProgress()) as progress:
        table = sensitivity(opened, model, repeats, jobs, scheduler, progress)
    show_sensitivity(opened, table, as_json)
