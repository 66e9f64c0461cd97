"""ANOVA tables and letters."""

from typing import TYPE_CHECKING

from drymodel.cli.output import cell, print_json, say, show_table, tell

if TYPE_CHECKING:
    from drymodel.workflows.anova import AnovaResult

ANOVA_HEADERS = {"source": "source", "df": "df", "ss": "SS", "ms": "MS", "f": "F", "p": "p"}


def test_name(test: str, alpha: float) -> str:
    return f"{'LSD' if test == 'lsd' else 'Tukey'}, p ≤ {alpha:g}"


def show_anova(result: "AnovaResult", value: str, factors: int, as_json: bool) -> None:
    for note in result.notes:
        tell(note)
    if as_json:
        return print_json(vars(result))
    title = f"One-way ANOVA of {value}"
    if factors == 2:
        title = f"Two-way ANOVA of {value}, {result.sums_of_squares} sums of squares"
    show_table(title, result.anova, ANOVA_HEADERS, digits=5)
    titles = (
        f"Means; those that share a letter do not differ ({test_name(result.test, result.alpha)})",
        "Each factor's means, over the other's levels",
    )
    for title, means in zip(titles, (result.means, result.factor_means), strict=True):
        rows = [{**row, "letters": "".join(row["letters"])} for row in means]
        show_table(title, rows, digits=5, most=len(rows))
    name, least = ("LSD", result.lsd) if result.test == "lsd" else ("HSD", result.hsd)
    if least is None:
        return say("\nGroup sizes differ, so each pair has a least difference of its own.")
    return say(f"\n{name} = {cell(least)}")
