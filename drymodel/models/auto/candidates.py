"""Which learners a table gets, and how much work each may do. Only the table's size decides."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from drymodel.models.auto import learners
from drymodel.models.auto.learners import Learner
from drymodel.models.mlp import MlpSpec
from drymodel.models.samples import Samples
from drymodel.models.scaling import InputScaling
from drymodel.models.trees.ensembles import boost, forest
from drymodel.models.trees.growing import Recipe
from drymodel.models.warping import straightening

# A Gaussian process of so many rows takes 800 MB.
COSTLY_ROWS = 10_000
CHEAP_ROWS = 100_000


@dataclass(frozen=True)
class Candidate:
    name: str
    learner: Learner
    most_rows: int = COSTLY_ROWS


def candidates(train: Samples) -> list[Candidate]:
    rows = len(train)
    line = Candidate("ridge regression", partial(learners.refitted, learners.ridge))
    if np.ptp(train.y) == 0:
        return [line]
    process = Candidate("Gaussian process", learners.gaussian_process)
    shallow, deep, woods = _trees(rows)
    nets = _networks(train)
    found = [line, process, shallow, deep, woods, *nets]
    if warp := straightening(train.y):
        found += [
            replace(
                plain,
                name=f"{plain.name} on the straightened target",
                learner=partial(learners.on_warped_target, plain.learner, warp),
            )
            for plain in (line, process, shallow, *nets[:1])
        ]
    return found


def _trees(rows: int) -> list[Candidate]:
    rounds = min(3 * rows, 1000)
    shallow = Recipe(3, 2, 1.0, 0.8, 0.7, 2)
    deep = Recipe(6, 3, 3.0, 0.7, 0.4, 8 if rows < 3000 else 2)
    woods = Recipe(12, max(2, rows // 400), 1e-3, 0.7, 0.5, 8)
    return [
        Candidate("shallow boosted trees", partial(boost, recipe=shallow, rate=0.1, rounds=rounds)),
        Candidate(
            "deep boosted trees", partial(boost, recipe=deep, rate=0.05, rounds=rounds), CHEAP_ROWS
        ),
        Candidate("random forest", partial(forest, recipe=woods, rounds=min(rows, 80))),
    ]


def _networks(train: Samples) -> list[Candidate]:
    rows, width = len(train), InputScaling.of(train).width
    if rows < 50 or width > 100:
        return []
    weights = min(rows // 2, int(8 * min(rows, COSTLY_ROWS) ** 0.5), 500)
    neurons = max(2, int(((width + 2) ** 2 + 4 * weights) ** 0.5 - width - 2) // 2)
    spec = MlpSpec(neurons=(neurons, neurons), trainer="br", epochs=150)
    fitter = partial(learners.by_spec, spec)
    return [Candidate("neural networks", partial(learners.averaged, fitter, 2))]
