"""Score rival equations for one measured curve, and put them in order."""

import math
from collections.abc import Sequence

import numpy as np

from drymodel.arrays import Array
from drymodel.formula.result import FormulaFit

GOOD = "ok"
# Errors below this share of the values are rounding: there the simpler equation should win.
_EXACT = 1e-8


class Scorer:
    def __init__(self, observed: Array) -> None:
        self._n = len(observed)
        self._total = float(np.var(observed)) * self._n if np.ptp(observed) else 0.0
        self._least_sse = _EXACT**2 * float(observed @ observed) or 1e-300

    def scores(self, sse: float, parameters: int) -> dict[str, float | None]:
        """chi2 is the reduced chi-square. AICc needs two more readings than parameters."""
        n, spare = self._n, self._n - parameters
        misfit = n * math.log(max(sse, self._least_sse) / n)
        return {
            "sse": sse,
            "rmse": math.sqrt(sse / n),
            "r2": 1 - sse / self._total if self._total else None,
            "chi2": sse / spare if spare > 0 else None,
            "aicc": misfit + 2 * parameters * n / (spare - 1) if spare > 1 else None,
        }


def status_of(fit: FormulaFit) -> str:
    if fit.undetermined:
        return f"undetermined: {', '.join(fit.undetermined)}"
    return GOOD if fit.converged else "did not converge"


def ranks(aicc: Sequence[float | None]) -> list[int | None]:
    """1 for the lowest; the earlier of two equals first; None for None."""
    order = sorted((value, place) for place, value in enumerate(aicc) if value is not None)
    by_place = {place: rank for rank, (_, place) in enumerate(order, 1)}
    return [by_place.get(place) for place in range(len(aicc))]


def parameter_rows(fit: FormulaFit, status: str) -> list[dict[str, str | float | None]]:
    """With 95% intervals, which only a good fit has."""
    doubt = np.column_stack([fit.standard_errors, fit.intervals]).tolist()
    return [
        {"parameter": name, "value": value}
        | {
            column: number if status == GOOD and math.isfinite(number) else None
            for column, number in zip(("std_error", "lower", "upper"), numbers, strict=True)
        }
        for (name, value), numbers in zip(fit.values.items(), doubt, strict=True)
    ]
