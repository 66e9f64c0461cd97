"""What a model learns from: plain arrays, and what their columns mean."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from drymodel.arrays import Array, Indices, Mask

# Of a cross-validation inside a model's training rows.
INNER_FOLDS = 5
# What a drying curve gives.
CurveTarget = Literal["mr", "dr", "moisture_db", "moisture_wb"]


@dataclass(frozen=True)
class Input:
    """One column of x. A text input has levels, and its column holds each row's level number."""

    name: str
    levels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Curves:
    """What drying data knows of each row, whichever column is the target."""

    time_input: int  # The column of x that is time; the others are the conditions.
    mr: Array
    # Per row, so that moisture_db = equilibrium + mr * removable. NaN where the file has only mr.
    removable_db: Array
    equilibrium_db: Array

    def take(self, rows: Indices | Mask) -> Self:
        return replace(
            self,
            mr=self.mr[rows],
            removable_db=self.removable_db[rows],
            equilibrium_db=self.equilibrium_db[rows],
        )


@dataclass(frozen=True)
class Samples:
    x: Array  # (rows, inputs), in the user's units
    y: Array  # (rows,)
    inputs: tuple[Input, ...]
    target: str = "y"
    groups: Indices | None = None  # Each row's curve or well, as a position in group_names.
    group_names: tuple[str, ...] = ()
    curves: Curves | None = None
    # Columns of the data that are not inputs: a formula must not take them for parameters.
    other_columns: tuple[str, ...] = ()

    @classmethod
    def of(cls, x: Array, y: Array) -> Self:
        """Numeric inputs named x1, x2 and so on."""
        return cls(x, y, tuple(Input(f"x{column + 1}") for column in range(x.shape[1])))

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Indices | Mask) -> Self:
        return replace(
            self,
            x=self.x[rows],
            y=self.y[rows],
            groups=None if self.groups is None else self.groups[rows],
            curves=None if self.curves is None else self.curves.take(rows),
        )

    def at_most(self, rows: int, rng: np.random.Generator) -> Self:
        """All the rows, or so many drawn at random."""
        return self if len(self) <= rows else self.take(rng.choice(len(self), rows, replace=False))

    def none(self) -> Self:
        """The same columns with no rows: what stands for an absent validation subset."""
        return self.take(np.arange(0))

    def measured(self) -> Self:
        """Without the rows that lack the target, such as each curve's last drying rate."""
        known = ~np.isnan(self.y)
        return self if known.all() else self.take(known)

    def units(self) -> Indices:
        """Numbers from 0 that rows share if they must be left out together to count as unseen.

        That is a drying condition with all its replicates, else a group, else the row alone.
        """
        if self.curves is not None and len(self.inputs) > 1:
            conditions = np.delete(self.x, self.curves.time_input, axis=1)
            settings = [
                given for at, given in enumerate(self.inputs) if at != self.curves.time_input
            ]
            numbers = distinct_rows(
                np.column_stack(
                    [
                        c if given.levels else set_points(c, self.groups)
                        for given, c in zip(settings, conditions.T, strict=True)
                    ]
                )
            )
            if numbers.any():
                return numbers
        if self.groups is not None:
            numbers = np.unique(self.groups, return_inverse=True)[1]
            if numbers.any():
                return numbers
        return np.arange(len(self))


def set_points(values: Array, curves: Indices | None) -> Array:
    """A condition as it was meant, where it was logged along each curve or measured for each.

    Curves get one value if their means lie within the wander along a curve, or differ by little
    beside both their own size and the largest step between curves: 49.98 g and 50.03 g.
    """
    if curves is None or not len(values):
        return values
    _, first, curve = np.unique(curves, return_index=True, return_inverse=True)
    counts, drift = np.bincount(curve), values - values[first][curve]
    means = values[first] + np.bincount(curve, drift) / counts
    wander = np.median(np.sqrt(np.bincount(curve, np.square(values - means[curve])) / counts))
    order = np.argsort(means)
    steps = np.diff(means[order], prepend=means.min())
    apart = steps > np.maximum(np.minimum(0.03 * np.abs(means[order]), 0.1 * steps.max()), wander)
    if not drift.any() and not steps[~apart].any():
        return values
    level = np.empty(len(means), dtype=np.intp)
    level[order] = np.cumsum(apart)
    points: Array = (np.bincount(level, means) / np.bincount(level))[level[curve]]
    return points


def distinct_rows(table: Array) -> Indices:
    """Number each distinct row from 0, in sorted order. Much quicker than unique(axis=0)."""
    numbers: Indices = np.zeros(len(table), dtype=np.intp)
    for column in table.T:
        values, codes = np.unique(column, return_inverse=True)
        numbers = np.unique(numbers * len(values) + codes, return_inverse=True)[1]
    return numbers


def bundle(units: Indices, folds: int, rng: np.random.Generator) -> Indices:
    """Deal whole units into at most `folds` folds of like size; return each row's fold."""
    sizes = np.bincount(units)
    if len(sizes) <= folds:
        return units
    shuffled = rng.permutation(len(sizes))
    largest_first = shuffled[np.argsort(-sizes[shuffled], kind="stable")]
    # There and back again, so that no fold always gets the larger unit of a round.
    turn = np.arange(len(sizes)) % (2 * folds)
    fold_of_unit = np.empty(len(sizes), dtype=np.intp)
    fold_of_unit[largest_first] = np.minimum(turn, 2 * folds - 1 - turn)
    return fold_of_unit[units]
