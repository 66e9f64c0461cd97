"""Commands that print tables straight from a file, or in a paper's layout."""

from contextlib import closing
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from drymodel.cli.options import (
    RUNS,
    AsJson,
    Assignments,
    DecimalMark,
    Encoding,
    OtherData,
    RunsDir,
    Sheet,
)

DataFile = Annotated[Path, Argument(metavar="FILE", help="A CSV file or a workbook.")]


def anova(
    file: DataFile,
    value: Annotated[str, Option(metavar="COLUMN", help="The column of measurements.")],
    by: Annotated[list[str], Option(metavar="COLUMN", help="The groups; twice for two factors.")],
    alpha: Annotated[float, Option(metavar="A", help="The significance level.")] = 0.05,
    test: Annotated[
        Literal["lsd", "tukey"], Option(case_sensitive=False, help="The test behind the letters.")
    ] = "lsd",
    sums: Annotated[
        Literal["II", "III"],
        Option("--sums-of-squares", case_sensitive=False, help="Their type, for two factors."),
    ] = "II",
    sheet: Sheet = None,
    decimal: DecimalMark = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """ANOVA, and means with letters, for any table."""
    from drymodel.cli.views.statistics import show_anova
    from drymodel.config.options import file_options
    from drymodel.workflows.anova import anova

    options = file_options(sheet, decimal, encoding)
    show_anova(anova(file, value, by, alpha, test, sums, options), value, len(by), as_json)


def rheology(
    file: DataFile,
    curve: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="What names each sample; may be repeated.")
    ] = None,
    rate: Annotated[str | None, Option(metavar="COLUMN", help="Shear rates, in 1/s.")] = None,
    stress: Annotated[str | None, Option(metavar="COLUMN", help="Shear stresses.")] = None,
    rpm: Annotated[str | None, Option(metavar="COLUMN", help="Viscometer speeds.")] = None,
    dial: Annotated[str | None, Option(metavar="COLUMN", help="Dial readings.")] = None,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="OUT.csv", help="Save every parameter here.")
    ] = None,
    sheet: Sheet = None,
    decimal: DecimalMark = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Fit Bingham, power-law and Herschel-Bulkley models.

    FILE holds flow curves or dial readings. Its columns are found by their headers;
    name them only if that fails.
    """
    from drymodel.cli.views.rheology import show_rheology
    from drymodel.config.options import file_options
    from drymodel.workflows.rheology import rheology, save_rheology

    options = file_options(sheet, decimal, encoding)
    result = rheology(file, curve or (), rate, stress, rpm, dial, options)
    if output:
        save_rheology(result, output, file)
    show_rheology(result, output, as_json)


def paper(
    study: Annotated[
        Literal["sludge", "mud"], Argument(help="The drying paper or the mud paper.")
    ] = "sludge",
    table: Annotated[
        int | None, Option(metavar="N", min=1, max=3, help="Only this table of the drying paper.")
    ] = None,
    data: OtherData = None,
    assignments: Assignments = None,
    runs_dir: RunsDir = RUNS,
) -> None:
    """Repeat a paper's study, and print its tables beside ours."""
    from drymodel.cli.output import say
    from drymodel.cli.progress import ShownProgress
    from drymodel.cli.views.papers import show_drying_paper, show_mud_paper
    from drymodel.cli.views.training import tell_preparation
    from drymodel.workflows.paper import repeat_paper

    tables = [table] if table else [1, 2, 3]
    with closing(ShownProgress()) as progress:
        run = repeat_paper(study, tables, data, assignments or (), runs_dir, progress)
    tell_preparation(run)
    show_mud_paper(run) if study == "mud" else show_drying_paper(run, tables)
    say(f"\nSaved in {run.path}", "bold")
