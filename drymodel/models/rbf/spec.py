"""The settings of a radial basis function network, and its training."""

import math
from collections.abc import Callable
from typing import Literal

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from drymodel import limits
from drymodel.arrays import Array
from drymodel.models.base import Context, Fit, RandomStartSpec, Row
from drymodel.models.history import train_with_history
from drymodel.models.rbf.network import Rbf, lift, squared_distances
from drymodel.models.rbf.output import design, solve_output
from drymodel.models.rbf.refinement import Layout, Units
from drymodel.models.rbf.search import Candidate, candidates, unseen_errors
from drymodel.models.samples import Samples
from drymodel.models.scaling import InputScaling, TargetScaling
from drymodel.optim.loss import LOSS_WORDS, LossName, make_loss

NEURON_COUNTS = (5, 10, 20, 40)
# Times the root of the number of inputs, as distances grow with it.
SPREADS = (0.125, 0.25, 0.5, 1.0, 2.0)
# The search tries no count but the least that would make refinement larger than this.
MOST_SEARCHED_PARAMETERS = 600
# The start is found on a sample of this many rows at most; refinement uses them all.
SAMPLED_ROWS = 4000


class RbfSpec(RandomStartSpec):
    """Gaussian units on k-means centres, with a linear output; then all are refined together."""

    type: Literal["rbf"] = "rbf"
    neurons: PositiveInt | None = Field(
        None, description="Gaussian units. Left out, it is searched for."
    )
    spread: float | None = Field(
        None,
        ge=1e-3,
        le=1e3,
        description="The distance at which a unit falls to a half before refinement, with inputs "
        "scaled to [-1, 1]. Left out, it is searched for.",
    )
    epochs: NonNegativeInt = Field(100, description="The most refinement steps; 0 for none.")
    patience: PositiveInt = Field(
        6, description="Stop after this many epochs with no better validation error."
    )
    loss: LossName = Field(
        "squared", description="What to minimise: relative is AAPRE, and huber resists outliers."
    )

    def check(self, train: Samples) -> None:
        self._neuron_counts(InputScaling.of(train).width)

    def _neuron_counts(self, width: int) -> list[int]:
        least, *larger = (self.neurons,) if self.neurons else NEURON_COUNTS
        limits.WEIGHTS.check(least * (width + 2) + 1, "neurons")
        return [least, *(n for n in larger if n * (width + 2) <= MOST_SEARCHED_PARAMETERS)]

    def fit(self, train: Samples, validation: Samples, context: Context) -> Fit:
        # These load scipy, which checking a config or predicting does not need.
        from drymodel.optim.bayes import BayesianRegression
        from drymodel.optim.regression import Regression

        inputs, target = InputScaling.of(train), TargetScaling.of(train.y)
        rng = context.rng()
        sample = _sample(train, max(SAMPLED_ROWS, 2 * (self.neurons or 0)), rng)
        chosen, table = self._choose(
            sample, _sample(validation, SAMPLED_ROWS, rng), inputs, target, rng
        )
        output = solve_output(
            design(squared_distances(chosen.centres, lift(inputs.apply(sample.x))), chosen.spread),
            target.apply(sample.y),
            make_loss(self.loss, sample.y, target.half_range),
        )
        layout = Layout(chosen.centres, chosen.spread, output.weights)
        problem = Regression(
            Units(layout, inputs.apply(train.x)),
            target.apply(train.y),
            make_loss(self.loss, train.y, target.half_range),
        )
        bayesian = BayesianRegression(problem, output.ridge * layout.weight_unit**2)

        def predictor(x: Array) -> Callable[[Array], Array]:
            units = Units(layout, inputs.apply(x))
            return lambda point: target.restore(units.outputs(point))

        training, history = train_with_history(
            bayesian.steps(layout.start, 1e-7 * len(train)),
            predictor,
            train,
            validation,
            context,
            epochs=self.epochs,
            patience=self.patience,
            loss=self.loss,
            train_mse=lambda _: problem.mean_square() * target.half_range**2,
            keep_last=not len(validation),
        )
        centres, spreads, weights = layout.unpack(training.point)
        model = Rbf(
            inputs=inputs,
            centres=centres,
            spreads=spreads,
            weights=weights[:-1],
            bias=weights[-1],
            target=target,
        )
        facts = {
            **training.facts(),
            "neurons": len(centres),
            "spread": chosen.spread,
            "parameters": len(training.point),
            "method": self._method(chosen),
        }
        return Fit(model, history, facts, tables={"search": table} if table else {})

    def _choose(
        self,
        train: Samples,
        validation: Samples,
        inputs: InputScaling,
        target: TargetScaling,
        rng: np.random.Generator,
    ) -> tuple[Candidate, list[Row]]:
        reach = math.sqrt(max(np.count_nonzero(inputs.gain), 1))
        spreads = [self.spread] if self.spread else [float(f"{s * reach:.2g}") for s in SPREADS]
        tried = candidates(inputs.apply(train.x), self._neuron_counts(inputs.width), spreads, rng)
        if len(tried) == 1 or len(train) == 1:
            return tried[0], []
        errors = list(unseen_errors(tried, train, validation, (inputs, target), self.loss, rng))
        best = tried[int(np.argmin(errors))]
        return best, [
            {
                "setting": f"neurons={len(candidate.centres)}, spread={candidate.spread:g}",
                "error": error,
                "chosen": candidate is best,
            }
            for candidate, error in zip(tried, errors, strict=True)
        ]

    def _method(self, chosen: Candidate) -> str:
        refined = ", refined by the Levenberg-Marquardt method with Bayesian regularisation"
        return (
            f"a radial basis function network of {len(chosen.centres)} Gaussian units of spread "
            f"{chosen.spread:g} on k-means centres, fitted on the {LOSS_WORDS[self.loss]}"
            + (refined if self.epochs else "")
        )


def _sample(rows: Samples, most: int, rng: np.random.Generator) -> Samples:
    return rows if len(rows) <= most else rows.take(rng.choice(len(rows), most, replace=False))
