"""Trainers that need only the gradient, so their cost per epoch is linear in the weights."""

import math
from typing import Protocol

import numpy as np

from drymodel.arrays import Array
from drymodel.optim.driver import Step, Steps, Stop


class Differentiable(Protocol):
    value: float  # The loss at the last point, as it stands after `gradient`.

    def loss(self, point: Array) -> float: ...

    def gradient(self) -> Array:
        """At the point last given to `loss`."""

    def bend(self, probe: Array, rise: float) -> float:
        """s'Hs for the small step s from that point to `probe`; `rise` is s'gradient."""


def scaled_conjugate_gradient(
    problem: Differentiable, point: Array, least_gradient: float
) -> Steps:
    """Møller (1993). An epoch is one accepted step.

    The curvature along a direction comes from a second difference of the loss, not from his
    difference of gradients, which saves a backward pass.
    """
    sigma, damping = 5e-5, 5e-7
    yield Step(point, problem.loss(point))
    gradient = problem.gradient()
    direction, since_restart = -gradient, 0
    while math.sqrt(gradient @ gradient) > least_gradient:
        loss = problem.value
        descent = -float(direction @ gradient)
        length_squared = float(direction @ direction)
        probe = sigma / math.sqrt(length_squared)
        curvature = problem.bend(point + probe * direction, -probe * descent) / probe**2
        while True:
            if curvature + damping * length_squared <= 0:
                damping = -2 * curvature / length_squared
            size = descent / (curvature + damping * length_squared)
            trial = point + size * direction
            trial_loss = problem.loss(trial)
            gain = 2 * (loss - trial_loss) / (size * descent)
            if gain >= 0.75:
                damping = max(damping / 4, 1e-30)
            elif gain < 0.25:
                damping += descent / size * (1 - max(gain, -10.0)) / length_squared
            if gain > 0:
                break
            if not size * descent > 1e-15 * loss or math.isnan(gain):
                return Stop.NO_BETTER_STEP
        point = trial
        yield Step(point, trial_loss)
        previous, gradient = gradient, problem.gradient()
        since_restart += 1
        direction = float(gradient @ (gradient - previous)) / descent * direction - gradient
        if since_restart == len(point) or direction @ gradient >= 0:
            direction, since_restart = -gradient, 0
    return Stop.GRADIENT


def resilient_backpropagation(
    problem: Differentiable, point: Array, least_gradient: float
) -> Steps:
    """Riedmiller and Braun (1993): each weight's step grows while its slope keeps its sign.

    A weight whose slope has just turned rests for one epoch (Igel and Hüsken's iRprop-).
    """
    sizes = np.full(len(point), 0.07)
    previous = np.zeros(len(point))
    # By the product of this epoch's sign and the last's: 0, +1, and -1 from the end.
    factors = np.array([1.0, 1.2, 0.5])
    while True:
        yield Step(point, problem.loss(point))
        gradient = problem.gradient()
        if not math.sqrt(gradient @ gradient) > least_gradient:
            return Stop.GRADIENT
        signs = np.sign(gradient)
        agreement = (signs * previous).astype(np.intp)
        sizes = np.minimum(sizes * factors[agreement], 50.0)
        signs[agreement < 0] = 0.0
        point, previous = point - signs * sizes, signs
