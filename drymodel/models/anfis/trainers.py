"""Two ways to move the memberships. A step's point is their parameters, then the consequents."""

import math
from collections import deque

import numpy as np

from drymodel.arrays import Array
from drymodel.models.anfis.problem import RuleProblem
from drymodel.optim.driver import Step, Steps, Stop, relayed
from drymodel.optim.linear import NormalEquations
from drymodel.optim.lm import Damping, levenberg_marquardt

FIRST_STEP = 0.01
_FOUR_FALLS = deque([False] * 4)
_TWO_SWINGS = deque([True, False] * 2)


def hybrid(problem: RuleProblem) -> Steps:
    """Jang (1993): least squares for the consequents, then a step of set length downhill."""
    parameters = problem.premises.start
    problem.choose_ridge(parameters)
    length, previous = FIRST_STEP, math.nan
    rises: deque[bool] = deque(maxlen=4)
    while True:
        loss = problem.loss(parameters)
        if not math.isfinite(loss):
            return Stop.NOT_FINITE
        yield _step(problem)
        if not math.isnan(previous):
            rises.append(loss > previous)
        if rises in (_FOUR_FALLS, _TWO_SWINGS):
            length *= 0.9 if rises[0] else 1.1
            rises.clear()
        previous = loss
        gradient = problem.half_gradient
        slope = math.sqrt(gradient.dot(gradient))
        if not slope > 0:
            return Stop.GRADIENT
        parameters = parameters - (length / slope) * gradient
        problem.premises.mend(parameters)


def by_levenberg_marquardt(problem: RuleProblem) -> Steps:
    start = problem.premises.start
    problem.choose_ridge(start)
    steps = levenberg_marquardt(_Mended(problem), start, Damping(by_gain=True))
    return (yield from relayed(steps, lambda _: _step(problem)))


class _Mended:
    """Lets Levenberg-Marquardt try any vector: each is read as the nearest valid shapes."""

    def __init__(self, problem: RuleProblem) -> None:
        self._problem = problem

    def loss(self, point: Array) -> float:
        parameters = point.copy()
        self._problem.premises.mend(parameters)
        self._loss = self._problem.loss(parameters)
        return self._loss

    def linearise(self, point: Array) -> NormalEquations:
        return NormalEquations(
            self._loss, 2 * self._problem.half_gradient, self._problem.curvature()
        )


def _step(problem: RuleProblem) -> Step:
    return Step(np.concatenate((problem.parameters, problem.consequents.ravel())), problem.sse)
