"""How strong each structure is believed to be before any run is seen."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from drymodel.arrays import Array
from drymodel.models.kinetic.structures import Kind, Term

# A structure's typical size beside the effect of its inputs, and the spread of its logarithm.
RELATIVE_SIZE: dict[Kind, tuple[float, float]] = {
    "trend": (1.0, 0.2),
    "skew": (0.5, 0.3),
    "bend": (0.3, 1.0),
    "pair": (0.12, 1.0),
    "patch": (0.08, 1.3),
    "joint": (0.12, 1.2),
    "speed": (1.5, 1.0),
}
# Where physics expects a trend: the part that may go either way, and the scatter of the rest.
CONTRARY_SIZE = (0.35, 0.8)
EXPECTED_SHARE = 0.7
# Spreads shared by a whole study, and by all that involves one input.
STUDY_SPREAD = 0.6
INPUT_SPREAD = 0.7
# About one input in five hardly matters: below this normal score its effect falls away faster.
IDLE_BELOW, IDLE_FALL = -0.8, 3.0
# The scatter of conditions about the structures, and of replicates about their condition.
SCATTER_SIZE = (0.15, 0.9)
# Some conditions scatter much more than others.
OUTLIER_SPREAD = 0.5


@dataclass(frozen=True)
class Guesses:
    """One row per guess. All but the last are variances."""

    strengths: Array  # Of the terms.
    unexplained: Array
    replicate: Array
    outlier: Array  # A multiple of `unexplained`, for each condition.
    borne_out: Array  # A multiple of each expected trend.


@dataclass(frozen=True)
class Prior:
    """Logarithms of sizes are centre + (independent normal scores) @ mixing."""

    centre: Array
    mixing: Array
    inputs: slice  # The scores that belong to single inputs.
    parts: tuple[slice, ...]

    @classmethod
    def of(cls, terms: tuple[Term, ...], conditions: int, expected: dict[int, float]) -> Self:
        """`expected` is the size of each trend that physics expects, by input."""
        sizes = [_size(term, expected) for term in terms] + [SCATTER_SIZE] * 2
        sizes += [(1.0, OUTLIER_SPREAD)] * conditions + [(1.0, 0.0)] * len(expected)
        size, spread = np.array(sizes).T
        edges = np.cumsum([0, len(terms), 1, 1, conditions, len(expected)])
        inputs = sorted({source for term in terms for source in term.inputs})
        shared = np.zeros((1 + len(inputs), len(size)))
        shared[0, : edges[3]] = STUDY_SPREAD
        for place, term in enumerate(terms):
            for source in term.inputs:
                shared[1 + inputs.index(source), place] = INPUT_SPREAD / len(term.inputs)
        for place, source in enumerate(expected, edges[4]):
            shared[[0, 1 + inputs.index(source)], place] = STUDY_SPREAD, INPUT_SPREAD
            shared[:, place] *= EXPECTED_SHARE
        mixing = np.vstack([shared, np.diag(spread)[spread > 0]])
        return cls(np.log(size), mixing, slice(1, len(shared)), tuple(map(slice, edges, edges[1:])))

    def guesses(self, scores: Array) -> Guesses:
        idle = IDLE_FALL * np.minimum(scores[:, self.inputs] - IDLE_BELOW, 0.0)
        logarithms = self.centre + scores @ self.mixing + idle @ self.mixing[self.inputs]
        sizes = np.exp(np.minimum(logarithms, 6.0))
        *deviations, borne_out = (sizes[:, part] for part in self.parts)
        strengths, unexplained, replicate, outlier = (values**2 for values in deviations)
        return Guesses(strengths, unexplained, replicate, outlier, borne_out)


def _size(term: Term, expected: dict[int, float]) -> tuple[float, float]:
    contrary = term.kind == "trend" and term.inputs[0] in expected
    size, spread = CONTRARY_SIZE if contrary else RELATIVE_SIZE[term.kind]
    for source in term.inputs:
        size *= expected.get(source, 1.0) ** (0.5 / len(term.inputs))
    return size, spread
