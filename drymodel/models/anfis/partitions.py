"""The starting memberships and rules: a grid, or one rule per cluster."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from drymodel.arrays import Array
from drymodel.models.anfis.premises import ANY, Layout, Membership
from drymodel.models.anfis.shapes import HALF_WIDTH_PER_SIGMA, SHAPES, ShapeName
from drymodel.models.samples import Samples
from drymodel.models.scaling import InputScaling

_WORDS = {
    2: ("low", "high"),
    3: ("low", "medium", "high"),
    4: ("very low", "low", "high", "very high"),
    5: ("very low", "low", "medium", "high", "very high"),
}


def grid_counts(train: Samples, wanted: Sequence[int]) -> list[int]:
    """Memberships per input: one per level of a text input, and never more than it has values.

    A membership with no value of its own would get its rules from rounding noise alone.
    """
    distinct = [len(np.unique(values)) for values in train.x.T]
    return [
        values if described.levels else min(count, values)
        for described, count, values in zip(train.inputs, wanted, distinct, strict=True)
    ]


def grid(train: Samples, scaling: InputScaling, counts: Sequence[int], shape: ShapeName) -> Layout:
    """Evenly spaced memberships that cross at one half, and a rule for every combination."""
    memberships: list[Membership] = []
    choices = []
    for source, (described, count) in enumerate(zip(train.inputs, counts, strict=True)):
        if count == 1:
            continue
        columns = np.flatnonzero(scaling.source == source).tolist()
        choices.append(range(len(memberships), len(memberships) + count))
        if described.levels:
            levels = [described.levels[int(level)] for level in np.unique(train.x[:, source])]
            places = [(column, 1.0) for column in columns]
            if count == 2:
                places.insert(0, (columns[0], -1.0))
            memberships += [
                _membership(column, level, "triangle", centre, 1.0)
                for level, (column, centre) in zip(levels, places, strict=True)
            ]
        else:
            names = _WORDS.get(count) or [f"level {k + 1} of {count}" for k in range(count)]
            memberships += [
                _membership(columns[0], name, shape, centre, 1 / (count - 1))
                for name, centre in zip(names, np.linspace(-1, 1, count), strict=True)
            ]
    return _layout(memberships, list(product(*choices)), scaling.width)


def around_clusters(
    centres: Array, sigmas: Array, scaling: InputScaling, shape: ShapeName
) -> Layout:
    """One rule per cluster, with a membership of its own on every column that varies."""
    # Straight sides end, so they start twice as wide if every row is to fire some rules.
    half_widths = sigmas * HALF_WIDTH_PER_SIGMA * (2 if shape in ("triangle", "trapezoid") else 1)
    memberships: list[Membership] = []
    rules = []
    for number, (centre, half_width) in enumerate(zip(centres, half_widths, strict=True)):
        first = len(memberships)
        memberships += [
            _membership(column, f"in cluster {number + 1}", shape, centre[column], width)
            for column, width in enumerate(half_width)
            if scaling.gain[column]
        ]
        rules.append(range(first, len(memberships)))
    return _layout(memberships, rules, scaling.width)


def _membership(column: int, name: str, shape: ShapeName, centre: float, half: float) -> Membership:
    parameters = np.array(SHAPES[shape].start(centre, half))
    return Membership(column=column, name=name, shape=shape, parameters=parameters)


def _layout(memberships: list[Membership], rules: Sequence[Sequence[int]], width: int) -> Layout:
    table = np.full((len(rules), width), ANY)
    for row, members in zip(table, rules, strict=True):
        for member in members:
            row[memberships[member].column] = member
    return Layout(tuple(memberships), table, np.ones(len(table)))
