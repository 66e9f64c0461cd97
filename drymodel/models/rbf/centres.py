"""k-means: Arthur and Vassilvitskii's seeding, then Lloyd's rounds."""

import numpy as np

from drymodel.arrays import Array
from drymodel.models.rbf.network import distance_matrix, lift

# Refinement moves the centres again, so rough ones will do.
ROUNDS = 10


def seed_centres(x: Array, count: int, rng: np.random.Generator) -> Array:
    """Rows far from one another, any first few of which are a seeding too.

    There are fewer than `count` where there are fewer distinct rows.
    """
    columns = np.ascontiguousarray(x.T)
    chosen: list[int] = []
    nearest, odds = np.full(len(x), np.inf), np.arange(1.0, len(x) + 1)
    while len(chosen) < count and odds[-1] > 0:
        chosen.append(int(odds.searchsorted((1 - rng.random()) * odds[-1])))
        offsets = columns - x[chosen[-1], :, None]
        np.minimum(nearest, np.einsum("ij,ij->j", offsets, offsets), out=nearest)
        odds = nearest.cumsum()
    return x[chosen]


def k_means(x: Array, seeds: Array) -> Array:
    lifted, centres, owners = lift(x), seeds.copy(), np.full(len(x), -1)
    for _ in range(ROUNDS):
        previous, owners = owners, (lifted.T @ distance_matrix(centres).T).argmin(axis=1)
        if np.array_equal(owners, previous):
            break
        members = np.bincount(owners, minlength=len(centres))[:, None]
        sums = np.array([np.bincount(owners, column, len(centres)) for column in lifted[:-2]])
        np.divide(sums.T, members, out=centres, where=members > 0)
    return centres
