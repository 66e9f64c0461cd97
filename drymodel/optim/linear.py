"""Damped least-squares steps by Cholesky's method, for levenberg_marquardt."""

import numpy as np
from scipy.linalg.lapack import dposv, dpotrf, dtrtri

from drymodel.arrays import Array
from drymodel.optim.lm import Linearisation

MOST_DAMPING = 1e30


def _damped(gram: Array, damping: float | Array) -> Array:
    damped = np.array(gram, dtype=np.float64, order="F")
    damped.ravel("K")[:: len(gram) + 1] += damping
    return damped


def inverse_factor(gram: Array, damping: float) -> tuple[Array, float]:
    """The inverse of the lower Cholesky factor of gram + damping I, and the damping used.

    A damping that is lost in the matrix's rounding is raised. If none will do, the result is NaN.
    """
    while 0 < damping < MOST_DAMPING:
        factor, failed = dpotrf(_damped(gram, damping), lower=True, overwrite_a=True)
        if not failed:
            return dtrtri(factor, lower=True, overwrite_c=True)[0], damping
        damping *= 10
    return np.full(gram.shape, np.nan), damping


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
