"""Damped least-squares steps by Cholesky's method, for levenberg_marquardt."""

import numpy as np
from scipy.linalg.lapack import dposv, dpotrf

from drymodel.arrays import Array
from drymodel.optim.lm import Linearisation


def _damped(gram: Array, damping: float | Array) -> Array:
    damped = np.array(gram, dtype=np.float64, order="F")
    damped.ravel("K")[:: len(gram) + 1] += damping
    return damped


def damped_cholesky(gram: Array, damping: float) -> Array | None:
    """The lower factor of gram + damping I, from gram's lower triangle; None if it is singular."""
    factor, failed = dpotrf(_damped(gram, damping), lower=True, overwrite_a=True)
    return None if failed else factor


def solve_damped(gram: Array, damping: float | Array, right: Array) -> Array | None:
    """(gram + diag(damping))^-1 right, from gram's lower triangle; None if it is singular."""
    _, solution, failed = dposv(_damped(gram, damping), right, lower=True, overwrite_a=True)
    return None if failed else solution


class NormalEquations(Linearisation):
    """From the lower triangle of J'J, however that was summed."""

    def __init__(self, loss: float, gradient: Array, gram: Array) -> None:
        self.loss, self.gradient, self.gram = loss, gradient, gram

    def step(self, damping: float) -> Array | None:
        return solve_damped(self.gram, damping, -0.5 * self.gradient)
