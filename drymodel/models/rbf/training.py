"""Choose the units, solve the output layer, then refine everything together."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from drymodel.models.base import Context, Fit
from drymodel.models.rbf.network import Rbf
from drymodel.models.rbf.output import ALL_RIDGES, TAME_RIDGES
from drymodel.models.rbf.refinement import Layout, Units
from drymodel.models.rbf.search import UnitSearch
from drymodel.models.samples import Samples
from drymodel.models.scaling import InputScaling, TargetScaling
from drymodel.models.surface_fit import SurfaceFit
from drymodel.optim.bayes import BayesianRegression

if TYPE_CHECKING:
    from drymodel.models.rbf.spec import RbfSpec

# The start is found on a sample of this many rows at most; refinement uses them all.
SAMPLED_ROWS = 4000


def train_network(spec: "RbfSpec", train: Samples, validation: Samples, context: Context) -> Fit:
    scalings = inputs, target = InputScaling.of(train), TargetScaling.of(train.y)
    rng = context.rng()
    ridges = TAME_RIDGES if spec.epochs else ALL_RIDGES
    search = UnitSearch(_sample(train, rng), inputs, target, spec.loss, ridges)
    chosen, table = search.choose(
        spec.neuron_counts(inputs, len(train)), spec.spreads(inputs), _sample(validation, rng), rng
    )
    output = search.output(chosen)
    layout = Layout(chosen.centres, chosen.spread, output.weights)
    fitting = SurfaceFit(partial(Units, layout), train, scalings, spec.loss)
    decay = output.ridge * layout.weight_unit**2
    training, history = fitting.run(
        BayesianRegression(fitting.problem, fitting.groups, decay).steps(layout.start),
        validation,
        context,
        epochs=spec.epochs,
        patience=spec.patience,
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
        "method": spec.method(len(centres), chosen.spread),
    }
    return Fit(model, history, facts, tables={"search": table} if table else {})


def _sample(rows: Samples, rng: np.random.Generator) -> Samples:
    if len(rows) <= SAMPLED_ROWS:
        return rows
    return rows.take(rng.choice(len(rows), SAMPLED_ROWS, replace=False))
