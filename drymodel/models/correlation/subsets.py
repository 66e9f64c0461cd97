"""The best few columns for a linear fit, for each number of them, from one Gram matrix."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from drymodel.arrays import Array, Mask

# A column with less than this share of its squared length left is a mix of those already taken.
INDEPENDENT = 1e-8
EXACT = 1e-13
SWAPS = 6
OVERSHOOT = 3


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
        self.rows = max(int(np.count_nonzero(root_weights)), 1)
        self.handicap = 1 + 2 * costs / max(self.rows, 20)

    def path(self, allowed: Mask, most: int, keep_constant: bool) -> Iterator[Subset]:
        """The best subset found of each size that betters the BIC of all smaller ones."""
        most = max(min(most, self.rows // 2), 1)
        best = [self._settled([0], allowed, keep_constant)]
        while len(best) < min(most + OVERSHOOT, self.rows - 1) and best[-1].left > EXACT:
            last = best[-1]
            left = self._left_with(last.left, last.cross, last.own, allowed)
            if np.isinf(left.min()):
                break
            columns = [*last.columns, int(left.argmin())]
            if len(columns) == 2 and not keep_constant:
                columns = self._best_pair(allowed)
            best.append(self._settled(columns, allowed, keep_constant))
        # Going back finds the terms that only help together.
        for size in range(len(best) - 1, 0, -1):
            longer = best[size]
            needs = longer.coefficients**2 / longer.inverse.diagonal()
            needless = keep_constant + int(needs[int(keep_constant) :].argmin())
            columns = longer.columns[:needless] + longer.columns[needless + 1 :]
            if columns != best[size - 1].columns:
                shorter = self._settled(columns, allowed, keep_constant)
                best[size - 1] = min(best[size - 1], shorter, key=self._criterion)
        lowest = np.inf
        for state in best[:most]:
            if (criterion := self._criterion(state)) < lowest:
                lowest = criterion
                scale = self.lengths[-1] / self.lengths[state.columns]
                yield Subset(state.columns, state.coefficients * scale)

    def _best_pair(self, allowed: Mask) -> list[int]:
        """Of all pairs: a ratio's top and bottom may each be useless alone."""
        firsts = np.flatnonzero(allowed)
        shared, cross = self.gram[firsts, :-1], self.gram[-1, firsts, None]
        own = self.gram.diagonal()[:-1] - shared**2
        left = self._left_with(1 - cross**2, self.gram[-1, :-1] - cross * shared, own, allowed)
        first, second = np.unravel_index((left * self.handicap[firsts, None]).argmin(), left.shape)
        return [int(firsts[first]), int(second)]

    def _criterion(self, state: "_State") -> float:
        size = len(state.columns)
        # The correction of AICc keeps a few rows from being fitted by as many terms.
        penalty = size * math.log(self.rows) + 2 * size * (size + 1) / max(self.rows - size - 1, 1)
        return self.rows * math.log(state.left * self.handicap[state.columns].prod()) + penalty

    def _settled(self, columns: list[int], allowed: Mask, keep_constant: bool) -> "_State":
        """Swap one column for another while that helps."""
        state = _State(self.gram, columns)
        for _ in range(SWAPS):
            better = self._swapped(state, allowed, keep_constant)
            if better is None:
                break
            state = _State(self.gram, better)
        return state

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
        self.inverse = np.linalg.inv(taken[:, columns] + EXACT * np.eye(len(columns)))
        solved = self.inverse @ taken
        self.shares, self.coefficients = solved[:, :-1], solved[:, -1]
        self.own = (gram.diagonal() - np.vecdot(taken.T, solved.T))[:-1]
        cross = gram[-1] - self.coefficients @ taken
        self.cross, self.left = cross[:-1], max(float(cross[-1]), EXACT)
