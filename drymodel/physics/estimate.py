"""A measured quantity with its confidence interval, and the straight line that gives many."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from drymodel.arrays import Array

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    """The limits are None where no degree of freedom is left to judge the scatter by."""

    value: float
    lower: float | None = None
    upper: float | None = None

    @classmethod
    def of(cls, value: float, squared_error: float, df: int) -> Self:
        """From Student's t. `squared_error` is the variance of the value times df."""
        from scipy.special import stdtrit

        if df < 1:
            return cls(value)
        margin = float(stdtrit(df, (1 + CONFIDENCE) / 2) * np.sqrt(squared_error / df))
        return cls(value, value - margin, value + margin)

    def times(self, factor: float) -> Self:
        """The same in other units; the factor is positive."""
        if self.lower is None or self.upper is None:
            return type(self)(self.value * factor)
        return type(self)(self.value * factor, self.lower * factor, self.upper * factor)


@dataclass(frozen=True)
class Decline:
    """The least-squares line y = intercept - rate * x."""

    rate: float
    intercept: float
    residuals: Array
    spread: float  # The sum of squares of x about its mean.

    @classmethod
    def of(cls, x: Array, y: Array) -> Self:
        centred = x - x.mean()
        spread = float(centred @ centred)
        rate = -float(centred @ (y - y.mean())) / spread
        intercept = float(y.mean() + rate * x.mean())
        return cls(rate, intercept, y - intercept + rate * x, spread)


def r_squared(observed: Array, residuals: Array) -> float | None:
    total = float(np.var(observed)) * len(observed)
    return 1 - float(residuals @ residuals) / total if np.ptp(observed) else None
