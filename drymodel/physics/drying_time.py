"""How long drying takes and what it costs, measured to one moisture ratio for every curve."""

import math

import numpy as np

from drymodel.arrays import Array

SECONDS = {"s": 1.0, "min": 60.0, "h": 3600.0}
JOULES_PER_KWH = 3.6e6
# Below this a curve is so flat that the time tells when the run was stopped, and little else.
_DRIEST = 0.05


def common_ratio(lowest: Array) -> float:
    """The lowest moisture ratio, in hundredths, that the curves with these minima all reach.

    A run that got less than half as far as the median one was broken off, and has no say.
    """
    progress = 1 - lowest
    reached = lowest[progress >= max(float(np.median(progress)), 0) / 2].max(initial=_DRIEST)
    return math.ceil(round(100 * float(reached), 9)) / 100


def time_to(target: float, time: Array, ratio: Array) -> float | None:
    """When the curve first falls to the target, between readings on a straight line."""
    after = int(np.argmax(ratio <= target + 1e-10))
    if after == 0:
        return None
    return float(np.interp(target, ratio[[after, after - 1]], time[[after, after - 1]]))


def energy_j(time_s: Array, power_w: Array, until_s: float) -> float:
    """The integral of the power from time 0, so a logged or stepped power counts as it was."""
    knots = np.concatenate([[0], time_s[(time_s > 0) & (time_s < until_s)], [until_s]])
    return float(np.trapezoid(np.interp(knots, time_s, power_w), knots))
