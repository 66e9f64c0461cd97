"""Choose the neuron count and the spread on rows that the output layer was not solved on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from drymodel.arrays import Array, Mask
from drymodel.models.base import Row
from drymodel.models.rbf.centres import k_means, seed_centres
from drymodel.models.rbf.network import lift, squared_distances
from drymodel.models.rbf.output import Output, design, solve_output
from drymodel.models.samples import Samples, bundle
from drymodel.models.scaling import InputScaling, TargetScaling
from drymodel.optim.loss import LossName, make_loss, prediction_error


@dataclass(frozen=True)
class Candidate:
    centres: Array
    spread: float

    def units(self, lifted: Array) -> Array:
        return design(squared_distances(self.centres, lifted), self.spread)


@dataclass(frozen=True)
class UnitSearch:
    train: Samples
    inputs: InputScaling
    target: TargetScaling
    loss: LossName
    ridges: Array

    def choose(
        self,
        counts: Sequence[int],
        spreads: Sequence[float],
        validation: Samples,
        rng: np.random.Generator,
    ) -> tuple[Candidate, list[Row]]:
        """The best candidate, and the table of all if there was a choice."""
        x = self.inputs.apply(self.train.x)
        seeds = seed_centres(x, max(counts), rng)
        possible = sorted({min(count, len(seeds)) for count in counts})
        layouts = [k_means(x, seeds[:count]) for count in possible]
        tried = [Candidate(centres, spread) for centres in layouts for spread in spreads]
        if len(tried) == 1 or len(x) == 1:
            return tried[0], []
        errors = list(self._unseen_errors(tried, validation, rng))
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

    def output(self, chosen: Candidate) -> Output:
        return self._solve(chosen.units(lift(self.inputs.apply(self.train.x))), self.train.y)

    def _solve(self, units: Array, observed: Array) -> Output:
        loss = make_loss(self.loss, observed, self.target.half_range)
        return solve_output(units, self.target.apply(observed), loss, self.ridges)

    def _unseen_errors(
        self, tried: Sequence[Candidate], validation: Samples, rng: np.random.Generator
    ) -> Iterator[float]:
        """Each candidate's error on the validation rows or, with none, by cross-validation."""
        lifted = lift(self.inputs.apply(np.vstack([self.train.x, validation.x])))
        observed = np.concatenate([self.train.y, validation.y])
        left_out: list[Mask] = [np.arange(len(observed)) >= len(self.train)]
        if not len(validation):
            folds = bundle(self.train.units(), 5, rng)
            left_out = [folds == fold for fold in np.unique(folds)]
        judged = np.concatenate([observed[rows] for rows in left_out])
        for candidate in tried:
            units = candidate.units(lifted)
            predicted = [
                (self._solve(units.compress(~rows, axis=1), observed[~rows]).weights @ units)[rows]
                for rows in left_out
            ]
            yield prediction_error(
                self.loss, judged, self.target.restore(np.concatenate(predicted))
            )
