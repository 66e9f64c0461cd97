"""The one loop that runs every trainer. A trainer only takes steps; stopping is decided here."""

import math
from collections.abc import Callable, Generator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from drymodel.arrays import Array


class Stop(StrEnum):
    """Why training ended, in the words that users see."""

    EPOCHS = "reached the epoch limit"
    VALIDATION = "validation error stopped improving"
    GRADIENT = "the gradient vanished"
    NO_BETTER_STEP = "no step lowered the error further"
    CONVERGED = "the fit stopped changing"
    NOT_FINITE = "the error was no longer a finite number"


class Step(NamedTuple):
    point: Array  # Never written to once it has been yielded.
    loss: float


# Yields the start, then one step per epoch. If it cannot go on, it returns the reason.
Steps = Generator[Step, None, Stop]


@dataclass(frozen=True)
class Training:
    point: Array  # At the best epoch, as is the loss.
    loss: float
    best_epoch: int
    epochs: int
    stop: Stop

    def facts(self) -> dict[str, int | str]:
        return {"stop": self.stop.value, "epochs": self.epochs, "best_epoch": self.best_epoch}


def relayed(steps: Steps, change: Callable[[Step], Step]) -> Steps:
    """Each step changed, and the same reason for ending."""
    while True:
        try:
            step = next(steps)
        except StopIteration as end:
            return Stop(end.value)
        yield change(step)


def drive(
    steps: Steps,
    epochs: int,
    *,
    score: Callable[[Step], float] = lambda step: step.loss,
    patience: int | None = None,
) -> Training:
    """Take up to `epochs` steps and return the one of lowest score, the latest among equals.

    `score` is called once for each step, in order. Training ends early once `patience` epochs
    in a row have failed to better the best score.
    """
    # A trial step may overflow; its loss is then not finite and it is turned down.
    with np.errstate(all="ignore"):
        step = best = next(steps)
        lowest, best_epoch, epoch, stop = score(step), 0, 0, Stop.EPOCHS
        while epoch < epochs:
            try:
                step = next(steps)
            except StopIteration as end:
                stop = end.value
                break
            if not math.isfinite(step.loss):
                stop = Stop.NOT_FINITE
                break
            epoch += 1
            current = score(step)
            if current <= lowest or math.isnan(lowest):
                best, lowest, best_epoch = step, current, epoch
            elif patience is not None and epoch - best_epoch >= patience:
                stop = Stop.VALIDATION
                break
    return Training(best.point, best.loss, best_epoch, epoch, stop)
