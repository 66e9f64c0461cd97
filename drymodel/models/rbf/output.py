"""The output layer of given Gaussian units, solved exactly."""

from typing import NamedTuple

import numpy as np

from drymodel.arrays import Array
from drymodel.models.rbf.network import LOG_HALF
from drymodel.optim.loss import Loss

# As shares of the largest eigenvalue of the normal equations, down to what rounding allows.
RIDGES = np.logspace(-15.5, 0, 32)
REWEIGHTINGS = 4


class Output(NamedTuple):
    weights: Array  # The bias last.
    ridge: float


def design(distances: Array, spread: float) -> Array:
    """(units + 1, rows) from squared distances: each unit's activations, then ones."""
    units = np.empty((len(distances) + 1, distances.shape[1]))
    np.multiply(distances, LOG_HALF / spread**2, out=units[:-1])
    # Far smaller activations would be subnormal once squared, and slow every product.
    np.maximum(units, -100.0, out=units)
    units[-1] = 0.0
    return np.exp(units, out=units)


def solve_output(units: Array, targets: Array, loss: Loss, least_ridge: float = 0.0) -> Output:
    """Least squares, reweighted for the other losses. `least_ridge` is a share, as RIDGES are."""
    shares = RIDGES[least_ridge < RIDGES]
    output = _ridge_regression(units, targets, shares)
    for _ in range(REWEIGHTINGS):
        row_weights = loss.curvature(output.weights @ units - targets)
        if row_weights is None or not np.isfinite(row_weights).all():
            break
        scale = np.sqrt(row_weights)
        output = _ridge_regression(units * scale, targets * scale, shares)
    return output


def _ridge_regression(units: Array, targets: Array, shares: Array) -> Output:
    """Overlapping units fit noise with huge weights that cancel only at the rows themselves.

    A ridge stops that. Generalised cross-validation picks it: the ridge of most evidence is far
    too large where rows are few and the function is smooth.
    """
    values, vectors = np.linalg.eigh(units @ units.T)
    values = np.maximum(values, 0.0)
    along = (units @ targets) @ vectors
    ridges = shares * values[-1]
    weights = along / (values + ridges[:, None])
    total = float(targets @ targets)
    misfits = total - weights @ along - ridges * np.square(weights).sum(axis=1)
    spare_rows = len(targets) - (values / (values + ridges[:, None])).sum(axis=1)
    best = (np.maximum(misfits, 1e-14 * total) / np.maximum(spare_rows, 1e-3) ** 2).argmin()
    return Output(vectors @ weights[best], float(ridges[best]))
