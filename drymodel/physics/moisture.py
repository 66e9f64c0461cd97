"""Moisture content, moisture ratio and drying rate. Contents are fractions, not percentages."""

import numpy as np

from drymodel.arrays import Array, Mask


def dry_basis(wet_basis: Array) -> Array:
    """Water per dry matter, from water per wet sample."""
    return wet_basis / (1 - wet_basis)


def wet_basis(dry_basis: Array) -> Array:
    """Water per wet sample, from water per dry matter."""
    return dry_basis / (1 + dry_basis)


def moisture_ratio(moisture: Array, initial: Array, equilibrium: Array) -> Array:
    """MR = (M - Me) / (M0 - Me), all on a dry basis."""
    return (moisture - equilibrium) / (initial - equilibrium)


def drying_rate(time: Array, moisture: Array, last: Mask) -> Array:
    """DR = (M(t) - M(t + dt)) / dt on a dry basis, so positive while drying.

    Rows run curve by curve in time order. `last` marks each curve's last row, which has no rate.
    """
    rate = np.full(len(time), np.nan)
    rows = np.flatnonzero(~last)
    rate[rows] = (moisture[rows] - moisture[rows + 1]) / (time[rows + 1] - time[rows])
    return rate
