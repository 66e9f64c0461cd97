"""Two ways to find clusters among points that span -1 to 1 in every column."""

import numpy as np

from drymodel.arrays import Array

# Chiu's values, which are also MATLAB's.
SQUASH = 1.25
ACCEPT = 0.5
REJECT = 0.15


def subtractive(points: Array, radius: float, most: int) -> Array:
    """Chiu's (1994) centres; the radius is a share of each range. Gives up after `most`."""
    distances = _squared_distances(points, points) / (2 * radius) ** 2
    potential = np.exp(-4 * distances).sum(axis=1)
    first = potential.max()
    chosen: list[int] = []
    while len(chosen) < most:
        best = int(potential.argmax())
        strength = potential[best] / first
        if strength < REJECT:
            break
        if strength > ACCEPT or strength + np.sqrt(distances[best, chosen].min()) >= 1:
            chosen.append(best)
            potential -= potential[best] * np.exp(-4 / SQUASH**2 * distances[best])
        potential[best] = 0.0
    return points[chosen]


def fuzzy_c_means(points: Array, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Bezdek's centres with exponent 2, and each cluster's standard deviation in each column."""
    distinct = np.unique(points, axis=0)
    centres = rng.choice(distinct, min(count, len(distinct)), replace=False)
    for _ in range(100):
        closeness = 1 / (_squared_distances(centres, points) + 1e-12)
        pull = (closeness / closeness.sum(axis=0)) ** 2
        pull /= pull.sum(axis=1, keepdims=True)
        previous, centres = centres, pull @ points
        if np.abs(centres - previous).max() < 1e-5:
            break
    return centres, np.sqrt(np.maximum(pull @ points**2 - centres**2, 0.0))


def _squared_distances(these: Array, those: Array) -> Array:
    squares = (these**2).sum(axis=1)[:, None] + (those**2).sum(axis=1) - 2 * these @ those.T
    return np.maximum(squares, 0.0)
