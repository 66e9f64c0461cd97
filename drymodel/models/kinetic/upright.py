"""A second regression, of the curves at fixed times, for inputs that set where drying stops.

No stretching of time lays such curves on one another, so their time scales mean little.
"""

from dataclasses import replace

import numpy as np

from drymodel.arrays import Array
from drymodel.models.kinetic import spline
from drymodel.models.kinetic.readings import Readings
from drymodel.models.kinetic.shapes import KNOTS, Shapes

# Fewer curves than this always differ in one way only.
FEWEST_CONDITIONS = 5
# The two regressions count alike where stretching leaves this many times more unexplained.
EVEN_AT = 3.0
STEEPNESS = 3
LEAST_NOTICED = 0.001  # In mr.


def on_one_clock(shapes: Shapes, readings: Readings) -> Shapes:
    """The same curves, all with the middle time scale. Their covariances are kept, as a guide."""
    log_scale, every = float(np.median(shapes.log_scale)), np.arange(len(shapes.lost))[:, None]
    time = spline.sites(KNOTS) * np.exp(log_scale - shapes.log_scale)[:, None]
    weight = (readings.count > 0) / (readings.count > 0).sum(axis=1, keepdims=True)
    design = spline.design(KNOTS, readings.time / np.exp(log_scale))
    return replace(
        shapes,
        log_scale=np.full(len(time), log_scale),
        lost=spline.value(KNOTS, shapes.lost, every, time),
        coverage=np.einsum("cp,cpk->k", weight, design) / len(time),
    )


def upright_share(stretched: Shapes, clocked: Shapes, readings: Readings) -> float:
    """Large where one upright pattern tells the curves apart better than a time scale does."""
    if len(readings.conditions) < FEWEST_CONDITIONS:
        return 0.0
    unstretched = np.sqrt(readings.by_condition(stretched.lost).var(axis=0) @ stretched.coverage)
    exposure = readings.by_condition(spline.to_exposure(clocked.lost))
    mean = exposure.mean(axis=0)
    departures = exposure - mean
    weighed = departures * np.exp(mean - np.exp(mean)) * np.sqrt(clocked.coverage)
    scores: Array = np.linalg.svd(weighed, full_matrices=False)[0][:, 0]
    patterned = mean + np.outer(scores, scores @ departures)
    missed = spline.from_exposure(patterned) - spline.from_exposure(exposure)
    unpatterned = np.sqrt((missed**2).mean(axis=0) @ clocked.coverage) + LEAST_NOTICED
    odds = float(unstretched / unpatterned / EVEN_AT) ** STEEPNESS
    return odds / (1 + odds)
