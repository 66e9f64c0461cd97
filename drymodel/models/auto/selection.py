"""Cross-validate every candidate on the same folds, and blend those that help."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from drymodel.arrays import Array, Indices
from drymodel.jobs import run_jobs
from drymodel.models.auto.candidates import COSTLY_ROWS, Candidate, candidates
from drymodel.models.base import Context, Fit, Row
from drymodel.models.blend import Blend, convex_weights
from drymodel.models.samples import Samples, bundle

FOLDS = 5
RESAMPLES = 40
LEAST_WEIGHT = 0.04


def select(train: Samples, context: Context) -> Fit:
    rng = context.rng()
    # Shuffled, so that a learner that cannot take every row takes a fair sample: the first ones.
    train = train.take(rng.permutation(len(train)))
    units = train.units()
    folds = bundle(units, FOLDS, rng)
    tried = candidates(train)
    jobs = []
    for candidate in tried:
        rows = np.arange(min(len(train), candidate.most_rows))
        named = context.child(candidate.name)
        jobs.append(partial(candidate.learner, train.take(rows), folds[rows], named))
    models, left_out = zip(*run_jobs(jobs), strict=True)

    observed = train.y[:COSTLY_ROWS]
    predictions = np.column_stack([column[:COSTLY_ROWS] for column in left_out])
    weights = steady_weights(predictions, observed, units[:COSTLY_ROWS], rng)
    used = np.flatnonzero(weights)
    model = Blend(members=tuple(models[number] for number in used), weights=weights[used])
    errors = np.sqrt(np.mean((predictions - observed[:, None]) ** 2, axis=0))
    table: list[Row] = [
        {"candidate": tried[n].name, "inner_rmse": float(errors[n]), "weight": float(weights[n])}
        for n in np.argsort(errors, kind="stable")
    ]
    left = "rows" if units.max() + 1 == len(units) else "whole groups"
    return Fit(model, facts=_facts(tried, weights, folds.max() + 1, left), tables={"auto": table})


def steady_weights(
    predictions: Array, observed: Array, units: Indices, rng: np.random.Generator
) -> Array:
    """The best convex weights, averaged over random reweightings of the units.

    Where the rows cannot tell candidates apart they share the weight, and no lucky one takes all.
    """
    if not np.ptp(observed):
        return np.eye(predictions.shape[1])[0]
    total = np.zeros(predictions.shape[1])
    for _ in range(RESAMPLES):
        root = np.sqrt(rng.exponential(size=units.max() + 1))[units]
        total += convex_weights(predictions * root[:, None], observed * root)
    total[total < LEAST_WEIGHT * RESAMPLES] = 0.0
    return total / float(total.sum())


def _facts(tried: Sequence[Candidate], weights: Array, folds: int, left: str) -> Row:
    ranked = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
    chosen = ", ".join(f"{tried[n].name} ({weights[n]:.0%})" for n in ranked)
    what = f"a weighted blend of {chosen}" if len(ranked) > 1 else tried[ranked[0]].name
    return {
        "chosen": chosen,
        "method": f"{what}, chosen from {len(tried)} candidates by {folds}-fold cross-validation "
        f"that left out {left} of the training data",
    }
