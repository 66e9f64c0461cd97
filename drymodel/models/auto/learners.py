"""Each learner gives a model, and a prediction for every row made without that row's fold."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from drymodel.arrays import Array, Indices
from drymodel.jobs import run_jobs
from drymodel.models.base import Context, Spec
from drymodel.models.blend import Blend
from drymodel.models.fitted import Fitted
from drymodel.models.gaussian_process.ridge import fit_ridge
from drymodel.models.gaussian_process.training import Posterior
from drymodel.models.samples import Samples
from drymodel.models.warping import Warped

Learnt = tuple[Fitted, Array]
Learner = Callable[[Samples, Indices, Context], Learnt]
Fitter = Callable[[Samples, Context], Fitted]

# With fewer rows, a kernel learnt from them all would flatter the left-out error.
ROWS_TO_SHARE_A_KERNEL = 400


def _fit_each_fold(
    fitter: Fitter, train: Samples, folds: Indices, context: Context
) -> tuple[list[Fitted], Array]:
    """A model without each fold and, last, one with every row."""
    numbers = range(folds.max() + 2)
    models = run_jobs([partial(fitter, train.take(folds != n), context.child(n)) for n in numbers])
    left_out = np.empty(len(train))
    for fold, model in enumerate(models[:-1]):
        left_out[folds == fold] = model.predict(train.x[folds == fold])
    return models, left_out


def refitted(fitter: Fitter, train: Samples, folds: Indices, context: Context) -> Learnt:
    models, left_out = _fit_each_fold(fitter, train, folds, context)
    return models[-1], left_out


def averaged(
    fitter: Fitter, repeats: int, train: Samples, folds: Indices, context: Context
) -> Learnt:
    """For models that depend on their start: all those fitted on the way are kept."""
    runs = [_fit_each_fold(fitter, train, folds, context.child(n)) for n in range(repeats)]
    members = tuple(model for models, _ in runs for model in models)
    blend = Blend(members=members, weights=np.ones(len(members)) / len(members))
    return blend, np.mean([left_out for _, left_out in runs], axis=0)


def by_spec(spec: Spec, train: Samples, context: Context) -> Fitted:
    return spec.fit(train, train.none(), context).model


def ridge(train: Samples, context: Context) -> Fitted:
    return fit_ridge(train)


def _process(train: Samples, context: Context) -> Fitted:
    return Posterior(train, context.rng()).model()


def gaussian_process(train: Samples, folds: Indices, context: Context) -> Learnt:
    if len(train) < ROWS_TO_SHARE_A_KERNEL:
        return refitted(_process, train, folds, context)
    posterior = Posterior(train, context.rng())
    return posterior.model(), posterior.left_out(folds)


def on_warped_target(
    learner: Learner, warp: tuple[float, float], train: Samples, folds: Indices, context: Context
) -> Learnt:
    centre, scale = warp
    z = np.arcsinh((train.y - centre) / scale)
    inner, left_out = learner(replace(train, y=z), folds, context)
    margin = float(np.ptp(z)) / 4
    # Undoing the warp gives a median; for normal errors this factor makes it the mean.
    scale *= float(np.exp(min(np.mean((left_out - z) ** 2), 1.0) / 2))
    model = Warped(
        inner=inner, centre=centre, scale=scale, low=z.min() - margin, high=z.max() + margin
    )
    return model, model.restore(left_out)
