"""What a fit minimises. Residuals are predicted minus observed, in the model's scaled units."""

import math
from abc import ABC, abstractmethod
from typing import Literal

import numpy as np

from drymodel.arrays import Array

LossName = Literal["squared", "relative", "huber"]
LOSS_WORDS = {"squared": "squared error", "relative": "relative error", "huber": "Huber loss"}

# Relative errors below 0.01% count as squares, so that the loss has a slope at zero.
ROUNDED_BELOW = 1e-4
# Huber's choice: 95% as efficient as least squares where the noise is normal.
HUBER_THRESHOLD = 1.345
# The mean of min(z², threshold²) for a standard normal z.
HUBER_CLIPPED_VARIANCE = 0.7101645


class Loss(ABC):
    """A sum over rows. Near given residuals it acts as least squares with `weights`."""

    @abstractmethod
    def value(self, residuals: Array) -> float: ...

    @abstractmethod
    def weights(self, residuals: Array) -> Array | None:
        """Row weights w for which the gradient is 2 w r; None where all are 1."""

    def curvature(self, residuals: Array) -> Array | None:
        """Row weights for J'J alone, where others than `weights` give better steps."""
        return self.weights(residuals)

    def gradient(self, residuals: Array) -> Array:
        weights = self.weights(residuals)
        return 2 * residuals if weights is None else 2 * weights * residuals


class SquaredLoss(Loss):
    def value(self, residuals: Array) -> float:
        return float(residuals @ residuals)

    def weights(self, residuals: Array) -> None:
        return None


class RelativeLoss(Loss):
    """The sum of |predicted - observed| / |observed|, over the rows not observed as zero."""

    def __init__(self, observed: Array, unit: float) -> None:
        self.gain = np.divide(
            unit, np.abs(observed), out=np.zeros(len(observed)), where=observed != 0
        )

    def _sizes(self, residuals: Array) -> Array:
        sizes: Array = np.sqrt(np.square(self.gain * residuals) + ROUNDED_BELOW**2)
        return sizes

    def value(self, residuals: Array) -> float:
        return float((self._sizes(residuals) - ROUNDED_BELOW).sum())

    def weights(self, residuals: Array) -> Array:
        weights: Array = np.square(self.gain) / (2 * self._sizes(residuals))
        return weights


class HuberLoss(Loss):
    """Squares up to 1.345 noise levels and straight lines beyond, with no threshold to set.

    The noise level s is the one that minimises T = s (n b + sum H(r / s)), Huber's "proposal 2",
    b being the clipped variance. The value, T² / (4 n b), is the sum of squares if no row is out.
    """

    def value(self, residuals: Array) -> float:
        total = self._total(residuals)[0]
        return total * total / (4 * len(residuals) * HUBER_CLIPPED_VARIANCE)

    def weights(self, residuals: Array) -> Array:
        total, noise = self._total(residuals)
        reach = HUBER_THRESHOLD * noise
        inlier = total / (2 * len(residuals) * HUBER_CLIPPED_VARIANCE * noise)
        weights: Array = inlier * reach / np.maximum(np.abs(residuals), reach)
        return weights

    @staticmethod
    def _total(residuals: Array) -> tuple[float, float]:
        """T and s."""
        sizes = np.sort(np.abs(residuals))
        squares = np.square(sizes)
        budget = len(sizes) * HUBER_CLIPPED_VARIANCE
        # With rows up to j inside the threshold, s² = inside[j] / room[j].
        inside = np.cumsum(squares)
        room = budget - HUBER_THRESHOLD**2 * np.arange(len(sizes) - 1, -1, -1)
        last = max(np.count_nonzero(squares * room <= HUBER_THRESHOLD**2 * inside) - 1, 0)
        # s is zero where most rows are fitted exactly, and weights must stay finite.
        least = max(1e-9 * float(sizes[-1]), 1e-100)
        noise = max(math.sqrt(inside[last] / room[last]) if room[last] > 0 else 0.0, least)
        clipped = np.minimum(sizes, HUBER_THRESHOLD * noise)
        return float(noise * budget + clipped @ (2 * sizes - clipped) / noise), noise


def make_loss(name: LossName, observed: Array, unit: float = 1.0) -> Loss:
    """`observed` is in the user's units, and a residual of 1 stands for `unit` of them."""
    if name == "huber":
        return HuberLoss()
    # Nothing but zeros has no relative error, and is best met by least squares.
    if name == "relative" and observed.any():
        return RelativeLoss(observed, unit)
    return SquaredLoss()


def prediction_error(loss: LossName, observed: Array, predicted: Array) -> float:
    """The loss per row, lower being better: the MSE, AAPRE / 100, or Huber's robust MSE.

    Predictions that are not finite score infinity.
    """
    with np.errstate(all="ignore"):
        residuals = predicted - observed
        if loss == "relative" and (counted := observed != 0).any():
            error = float(np.abs(residuals[counted] / observed[counted]).mean())
        else:
            error = make_loss(loss, observed).value(residuals) / len(residuals)
    return error if math.isfinite(error) else math.inf
