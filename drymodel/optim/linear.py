"""Damped least-squares steps by Cholesky's method, for levenberg_marquardt."""

from collections.abc import Callable

import numpy as np
from scipy.linalg.blas import dsyrk
from scipy.linalg.lapack import dposv, dpotrf

from drymodel.arrays import Array
from drymodel.optim.lm import Linearisation
from drymodel.optim.loss import Loss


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


def linearise_dense(jacobian: Array, residuals: Array, loss: Loss) -> NormalEquations:
    """From a whole (rows, parameters) Jacobian of the residuals, in either memory order."""
    gradient = loss.gradient(residuals) @ jacobian
    weights = loss.weights(residuals)
    if weights is not None:
        jacobian = jacobian * np.sqrt(weights)[:, None]
    if jacobian.flags.f_contiguous:
        gram = dsyrk(1.0, jacobian, trans=True, lower=True)
    else:
        gram = dsyrk(1.0, jacobian.T, lower=True)
    return NormalEquations(loss.value(residuals), gradient, gram)


class DenseProblem:
    """A problem small enough for its whole Jacobian to be held."""

    def __init__(
        self, residuals: Callable[[Array], Array], jacobian: Callable[[Array], Array], loss: Loss
    ) -> None:
        self._residuals_at, self._jacobian_at, self._loss = residuals, jacobian, loss

    def loss(self, point: Array) -> float:
        self._residuals = self._residuals_at(point)
        return self._loss.value(self._residuals)

    def linearise(self, point: Array) -> NormalEquations:
        return linearise_dense(self._jacobian_at(point), self._residuals, self._loss)
