"""Choose the neuron count and the spread on rows that the output layer was not solved on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from drymodel.arrays import Array, Mask
from drymodel.models.base import Row
from drymodel.models.rbf.centres import k_means, seed_centres
from drymodel.models.rbf.network import lift, squared_distances
from drymodel.models.rbf.output import design, solve_output
from drymodel.models.samples import Samples, bundle
from drymodel.models.scaling import InputScaling, TargetScaling
from drymodel.optim.loss import LossName, make_loss, prediction_error


@dataclass(frozen=True)
class Candidate:
    centres: Array
    spread: float


def choose(
    counts: Sequence[int],
    spreads: Sequence[float],
    train: Samples,
    validation: Samples,
    scalings: tuple[InputScaling, TargetScaling],
    loss: LossName,
    rng: np.random.Generator,
) -> tuple[Candidate, list[Row]]:
    """The best candidate, and the table of all if there was a choice."""
    x = scalings[0].apply(train.x)
    seeds = seed_centres(x, max(counts), rng)
    possible = sorted({min(count, len(seeds)) for count in counts})
    layouts = [k_means(x, seeds[:count]) for count in possible]
    tried = [Candidate(centres, spread) for centres in layouts for spread in spreads]
    if len(tried) == 1 or len(train) == 1:
        return tried[0], []
    errors = list(_unseen_errors(tried, train, validation, scalings, loss, rng))
    best = tried[int(np.argmin(errors))]
    return best, [
        {
            "setting": f"neurons={len(candidate.centres)}, spread={candidate.spread:g}",
            "error": error,
            "chosen": candidate is best,
            "judged_by": "validation" if len(validation) else "inner cross-validation",
        }
        for candidate, error in zip(tried, errors, strict=True)
    ]


def _unseen_errors(
    tried: Sequence[Candidate],
    train: Samples,
    validation: Samples,
    scalings: tuple[InputScaling, TargetScaling],
    loss: LossName,
    rng: np.random.Generator,
) -> Iterator[float]:
    """Each candidate's error on the validation rows or, with none, by cross-validation."""
    inputs, target = scalings
    lifted = lift(inputs.apply(np.vstack([train.x, validation.x])))
    observed = np.concatenate([train.y, validation.y])
    left_out: list[Mask] = [np.arange(len(observed)) >= len(train)]
    if not len(validation):
        folds = bundle(train.units(), 5, rng)
        left_out = [folds == fold for fold in np.unique(folds)]
    judged = np.concatenate([observed[rows] for rows in left_out])
    kept = [
        (~rows, target.apply(observed[~rows]), make_loss(loss, observed[~rows], target.half_range))
        for rows in left_out
    ]
    for candidate in tried:
        units = design(squared_distances(candidate.centres, lifted), candidate.spread)
        predicted = [
            (solve_output(units.compress(rows, axis=1), targets, measure).weights @ units)[~rows]
            for rows, targets, measure in kept
        ]
        yield prediction_error(loss, judged, target.restore(np.concatenate(predicted)))
