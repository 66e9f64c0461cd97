"""One fitted model put to use: its predictions, their band, and what to beware of in each row."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from drymodel.analysis.bands import Band
from drymodel.analysis.rows import unknown_level
from drymodel.arrays import Array, Mask
from drymodel.models.fitted import Fitted
from drymodel.models.samples import Input

_POSSIBLE = {"mr": (0.0, 1.0), "moisture_db": (0.0, np.inf), "moisture_wb": (0.0, np.inf)}


def impossible(target: str, predicted: Array) -> Mask:
    low, high = _POSSIBLE.get(target.casefold(), (-np.inf, np.inf))
    return (predicted < low) | (predicted > high)


def impossible_note(target: str) -> str:
    if target.casefold() == "mr":
        return "impossible moisture ratio (outside 0 to 1)"
    return f"impossible {target} (below 0)"


@dataclass(frozen=True)
class Domain:
    """What the rows that a model was fitted on covered."""

    inputs: tuple[Input, ...]
    low: Array
    high: Array
    levels: tuple[tuple[int, ...], ...]  # For each text input, the numbers of the levels seen.

    @classmethod
    def of(cls, inputs: tuple[Input, ...], x: Array) -> Self:
        levels = tuple(
            tuple(int(code) for code in np.unique(values)) if described.levels else ()
            for described, values in zip(inputs, x.T, strict=True)
        )
        return cls(inputs, x.min(axis=0), x.max(axis=0), levels)

    def refuse_new_levels(self, x: Array) -> None:
        for described, seen, values in zip(self.inputs, self.levels, x.T, strict=True):
            if described.levels and len(new := np.setdiff1d(values[~np.isnan(values)], seen)):
                known = [described.levels[code] for code in seen]
                raise unknown_level(described.name, described.levels[int(new[0])], known)

    def cautions(self, x: Array) -> dict[str, Mask]:
        found = {}
        for described, low, high, values in zip(self.inputs, self.low, self.high, x.T, strict=True):
            if not described.levels:
                note = f"{described.name} is outside the training range ({low:g} to {high:g})"
                found[note] = (values < low) | (values > high)
        return found


@dataclass(frozen=True)
class Predictor:
    name: str
    target: str
    model: Fitted
    domain: Domain
    left_out_band: Band | None

    def predict(self, x: Array) -> Array:
        """NaN for a row that lacks an input."""
        self.domain.refuse_new_levels(x)
        complete = ~np.isnan(x).any(axis=1)
        predicted = np.full(len(x), np.nan)
        predicted[complete] = self.model.predict(x[complete])
        return predicted

    def band(self, x: Array, predicted: Array) -> Array:
        """(2, rows): the lower and upper edge, NaN where there is no honest basis for them."""
        edges = np.full((2, len(x)), np.nan)
        known = np.isfinite(predicted)
        if known.any():
            with np.errstate(all="ignore"):
                band = self.model.band(x[known])
                if band is None and self.left_out_band:
                    band = self.left_out_band.around(x[known], predicted[known])
            if band is not None:
                edges[:, known] = band
        return edges

    def cautions(self, x: Array, predicted: Array) -> dict[str, Mask]:
        """The rows that each note applies to."""
        no_value = ~np.isfinite(predicted) & ~np.isnan(x).any(axis=1)
        return self.domain.cautions(x) | {
            impossible_note(self.target): impossible(self.target, predicted),
            f"{self.name} gives no {self.target} for these inputs": no_value,
        }
