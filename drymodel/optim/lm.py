"""Levenberg-Marquardt, for any problem that can solve its own damped linear step."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from drymodel.arrays import Array
from drymodel.optim.driver import Step, Steps, Stop

# Marquardt's rule never recovers from a damping that has underflowed to zero.
LEAST_DAMPING = 1e-20


class Linearisation(ABC):
    """A problem near one point, where its loss is about |r + J step|² plus a constant."""

    loss: float
    gradient: Array  # Of the loss, so 2 J'r.

    @abstractmethod
    def step(self, damping: float) -> Array | None:
        """What to add to the point: -(J'J + damping I)^-1 J'r. None if that cannot be solved."""

    def predicted_fall(self, step: Array, damping: float) -> float:
        """Of the loss, were the problem linear. Override it where the damping is scaled."""
        return float(step @ (damping * step - self.gradient / 2))


class Problem(Protocol):
    def loss(self, point: Array) -> float:
        """NaN or infinity turns the point down."""

    def linearise(self, point: Array) -> Linearisation:
        """Always follows a call of `loss` with the same array, whose work it may reuse."""


@dataclass(frozen=True)
class Damping:
    """By default MATLAB's rule: a tenth after a success, ten times after a failure.

    With `by_gain` it is Nielsen's, which follows the ratio of the real to the predicted fall.
    """

    start: float = 1e-3
    most: float = 1e10
    least: float = LEAST_DAMPING
    by_gain: bool = False


MARQUARDT = Damping()


def levenberg_marquardt(
    problem: Problem,
    point: Array,
    rule: Damping = MARQUARDT,
    *,
    least_gradient: float = 0.0,
    improve: Callable[[Array], Array] | None = None,
) -> Steps:
    """An epoch is one accepted step. `least_gradient` is for the norm of the summed loss's.

    `improve` may replace each trial point by a better one before it is judged.
    """
    damping = rule.start
    yield Step(point, problem.loss(point))
    while True:
        local = problem.linearise(point)
        slope = math.sqrt(local.gradient @ local.gradient)
        if not math.isfinite(slope):
            return Stop.NOT_FINITE
        if slope <= least_gradient:
            return Stop.GRADIENT
        growth = 2.0
        while True:
            step = local.step(damping)
            if step is not None:
                trial = improve(point + step) if improve else point + step
                loss = problem.loss(trial)
                if loss < local.loss:
                    break
            damping *= growth if rule.by_gain else 10.0
            growth *= 2.0
            if damping > rule.most:
                return Stop.NO_BETTER_STEP
        shrink = 0.1
        if rule.by_gain:
            fall = local.loss - loss
            gain = fall / max(local.predicted_fall(step, damping), fall)
            shrink = max(1 / 3, 1 - (2 * gain - 1) ** 3)
        damping = max(damping * shrink, rule.least)
        point = trial
        yield Step(point, loss)
