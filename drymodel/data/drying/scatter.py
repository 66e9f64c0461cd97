"""How far balance noise alone can move a reading."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from drymodel.arrays import Array
from drymodel.data.drying.curves import Curves

# In moisture ratio. More than this is a rough curve, and excuses no larger slip.
_MOST_SIGMA = 0.05
_MEDIAN_OF_NORMAL = 0.6745


def noise_limit(curves: Curves, mr: Array) -> Array:
    """For each row, the largest error that the scatter of this many readings can explain."""
    line = _misfit(curves, mr, (-1, 1))
    known = line[np.isfinite(line)]
    # In a handful of readings one slip would pass for the scatter.
    pooled = np.quantile(known, 0.5 if len(known) >= 10 else 0) if len(known) > 3 else 0.0
    # A line takes the bend of a coarse curve for scatter. A cubic does not, but needs more rows.
    misfit = line if len(mr) > 100 * curves.first.sum() else _misfit(curves, mr, (-2, -1, 1, 2))
    if np.isfinite(misfit).sum() >= 30:
        pooled = np.nanmedian(misfit)
    by_curve = pd.Series(misfit).groupby(curves.curve)
    own = by_curve.median().where(by_curve.count() >= 20, 0).to_numpy()
    sigma = np.minimum(np.maximum(own, pooled) / _MEDIAN_OF_NORMAL, _MOST_SIGMA)
    # The largest of n errors is about sqrt(2 ln n) sigma, and sigma itself is only an estimate.
    limit: Array = 1.5 * np.sqrt(2 * np.log(len(mr) + 1)) * sigma
    return limit[curves.curve]


def _misfit(curves: Curves, mr: Array, neighbours: Sequence[int]) -> Array:
    """Each reading's distance from the polynomial through its neighbours, scaled as its noise."""
    gaps = {step: np.roll(curves.time, -step) - curves.time for step in neighbours}
    error, variance = mr.copy(), np.ones(len(mr))
    for step, gap in gaps.items():
        weight = np.prod([other / (other - gap) for other in gaps.values() if other is not gap], 0)
        error -= weight * np.roll(mr, -step)
        variance += weight**2
    reach, position = max(neighbours), np.arange(len(mr))
    inside = (position - curves.at_start(position) >= reach) & (
        curves.at_end(position) - position >= reach
    )
    return np.where(inside, np.abs(error) / np.sqrt(variance), np.nan)
