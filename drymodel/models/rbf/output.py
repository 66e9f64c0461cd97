"""The output layer of given Gaussian units, solved exactly."""

from typing import NamedTuple

import numpy as np

from drymodel.arrays import Array
from drymodel.models.rbf.network import LOG_HALF
from drymodel.optim.loss import Loss

# As shares of the largest eigenvalue of the normal equations, down to what rounding allows.
ALL_RIDGES = np.logspace(-15.5, 0, 32)
# Refinement cannot move units whose huge weights cancel, so it ends better from a tamer start.
TAME_RIDGES = ALL_RIDGES[ALL_RIDGES > 5e-8]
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


def solve_output(units: Array, targets: Array, loss: Loss, ridges: Array) -> Output:
    """Least squares, reweighted for the other losses."""
    output = _ridge_of_most_evidence(units, targets, ridges)
    for _ in range(REWEIGHTINGS):
        row_weights = loss.curvature(output.weights @ units - targets)
        if row_weights is None:
            break
        scale = np.sqrt(row_weights)
        output = _ridge_of_most_evidence(units * scale, targets * scale, ridges)
    return output


def _ridge_of_most_evidence(units: Array, targets: Array, shares: Array) -> Output:
    """Overlapping units fit noise with huge weights that cancel only at the rows themselves.

    The ridge under which the targets are likeliest stops that, and vanishes with the noise.
    """
    values, vectors = np.linalg.eigh(units @ units.T)
    values = np.maximum(values, 0.0)
    along = (units @ targets) @ vectors
    ridges = shares[:, None] * values[-1]
    total = float(targets @ targets)
    misfit = np.maximum(total - (along**2 / (values + ridges)).sum(axis=1), 1e-14 * total + 1e-300)
    surprise = len(targets) * np.log(misfit) + np.log1p(values / ridges).sum(axis=1)
    ridge = float(ridges[surprise.argmin(), 0])
    return Output(vectors @ (along / (values + ridge)), ridge)
