"""The best few columns for a linear fit, for each number of them, from one Gram matrix."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from drymodel.arrays import Array, Mask

# A column with less than this share of its squared length left is a mix of those already taken.
INDEPENDENT = 1e-8
EXACT = 1e-13
SWAPS = 6


class Subset(NamedTuple):
    columns: list[int]
    coefficients: Array


class Selector:
    def __init__(self, design: Array, y: Array, root_weights: Array, costs: Array) -> None:
        """`design` is (columns, rows), and its first column is the constant."""
        weighted = np.vstack([design, y]) * root_weights
        gram = weighted @ weighted.T
        self.lengths = np.sqrt(gram.diagonal())
        self.lengths[self.lengths == 0] = 1.0
        self.gram = gram / self.lengths / self.lengths[:, None]
        self.rows = np.count_nonzero(root_weights)
        self.handicap = 1 + 2 * costs / max(self.rows, 20)

    def path(self, allowed: Mask, most: int, keep_constant: bool) -> Iterator[Subset]:
        """Add the best column, then swap while that helps. Yield each subset that betters BIC."""
        columns, lowest = [0], np.inf
        while True:
            for swap in range(SWAPS + 1):
                state = _State(self.gram, columns)
                better = self._swapped(state, allowed, keep_constant) if swap < SWAPS else None
                if better is None:
                    break
                columns = better
            size = len(columns)
            # The correction of AICc keeps a few rows from being fitted by as many terms.
            penalty = size * np.log(self.rows) + 2 * size * (size + 1) / max(
                self.rows - size - 1, 1
            )
            criterion = self.rows * np.log(state.left) + penalty
            if criterion < lowest:
                lowest = criterion
                yield Subset(columns, state.coefficients * self.lengths[-1] / self.lengths[columns])
            left = self._left_with(state.left, state.cross, state.own, allowed)
            if size >= min(most, self.rows // 2) or state.left <= EXACT or np.isinf(left.min()):
                return
            columns = [*columns, int(left.argmin())]

    def _left_with(self, left: Array | float, cross: Array, own: Array, allowed: Mask) -> Array:
        """The squared error left once each column is added, with its handicap."""
        after = np.maximum(left - cross**2 / np.maximum(own, INDEPENDENT), EXACT)
        return np.where(allowed & (own > INDEPENDENT), after * self.handicap, np.inf)

    def _swapped(self, state: "_State", allowed: Mask, keep_constant: bool) -> list[int] | None:
        # Row i describes the fit without its column i.
        pivots, coefficients = state.inverse.diagonal()[:, None], state.coefficients[:, None]
        left = (
            self._left_with(
                state.left + coefficients**2 / pivots,
                state.cross + state.shares * coefficients / pivots,
                state.own + state.shares**2 / pivots,
                allowed,
            )
            / self.handicap[state.columns, None]
        )
        left[:, state.columns] = np.inf
        if keep_constant:
            left[0] = np.inf
        leaving, entering = np.unravel_index(left.argmin(), left.shape)
        if not left[leaving, entering] < state.left * (1 - 1e-6):
            return None
        return [*state.columns[:leaving], int(entering), *state.columns[leaving + 1 :]]


class _State:
    """A fit by some columns, and what it leaves of the target and of every other column."""

    def __init__(self, gram: Array, columns: list[int]) -> None:
        self.columns = columns
        taken = gram[columns]
        self.inverse = np.linalg.inv(taken[:, columns] + 1e-15 * np.eye(len(columns)))
        solved = self.inverse @ taken
        self.shares, self.coefficients = solved[:, :-1], solved[:, -1]
        self.own = (gram.diagonal() - np.vecdot(taken.T, solved.T))[:-1]
        cross = gram[-1] - self.coefficients @ taken
        self.cross, self.left = cross[:-1], max(float(cross[-1]), EXACT)
