"""Propose equations, turn down the unsafe, and rank the rest on rows they were not fitted on."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from drymodel.arrays import Array
from drymodel.formula import evaluate, names
from drymodel.formula.tree import divisors, walk
from drymodel.models.correlation.candidate import Candidate, Rows
from drymodel.models.correlation.shifted import SHIFTED_PRODUCT, propose_shifted
from drymodel.models.correlation.sums import (
    LINEAR,
    POWER_LAW,
    RATIONAL,
    by_importance,
    propose_sums,
)
from drymodel.models.correlation.terms import Span
from drymodel.optim.loss import LossName, prediction_error

# The share of the error that each sign, name or number must save, however many rows judge it.
PRICE = 0.001
# Within the inputs' ranges, a flexible form may leave the observed values by this many spans.
OVERSHOOT = 3.0
# A divisor's smallest value within the inputs' ranges, as a share of its largest.
LEAST_DIVISOR = 0.02
# Points along each input. Between them, a quadratic divisor cannot dip by the share above.
LATTICE = 17
PROBES = 512


@dataclass(frozen=True)
class Chooser:
    spans: list[Span]
    sources: Mapping[str, int]
    loss: LossName
    most: int
    probes: Mapping[str, Array]  # Points all over the inputs' ranges, corners included.

    def propose(self, rows: Rows) -> list[Candidate]:
        """Plainest forms first. Never empty: a constant is always among them."""
        spans = by_importance(rows, self.spans, self.loss)
        sums = list(propose_sums(rows, spans, self.sources, self.loss, self.most))
        power_law = next((one for one in reversed(sums) if one.form == POWER_LAW), None)
        shifted = propose_shifted(rows, spans, power_law, self.loss, self.most)
        return sorted([*sums, *shifted], key=lambda one: one.form not in (LINEAR, POWER_LAW))

    def ranked(self, rows: Rows, rounds: list[tuple[Rows, Rows]]) -> list[Candidate]:
        """Each round has rows to fit on and rows to judge by; terms are chosen afresh in each."""
        candidates = self.propose(rows)
        wanted = [(candidate.form, candidate.size) for candidate in candidates]
        tuned = self._tuned(candidates, wanted, rows)
        predictions = []
        for fitted, judges in rounds:
            own = tuned if fitted is rows else self._tuned(self.propose(fitted), wanted, fitted)
            predictions.append([_predicted(candidate, judges, fitted) for candidate in own])
        observed = np.concatenate([judges.y for _, judges in rounds])
        errors = self._errors(observed, np.hstack(predictions))
        lengths = np.array([sum(1 for _ in walk(one.expression)) for one in candidates])
        sizes = np.array([one.size for one in candidates])
        # Errors of rounding must not decide between exact fits.
        scores = np.log(np.maximum(errors, 1e-6)) + PRICE * lengths + sizes / len(observed)
        order = (tuned[number] for number in np.argsort(scores, kind="stable"))
        return [candidate for candidate in order if candidate]

    def _tuned(
        self, candidates: list[Candidate], wanted: list[tuple[str, int]], rows: Rows
    ) -> list[Candidate | None]:
        """For each form and length wanted, the longest safe candidate that is no longer."""
        done: dict[object, Candidate | None] = {}

        def longest(form: str, size: int) -> Candidate | None:
            for one in reversed(candidates):
                if one.form == form and one.size <= size:
                    if one.expression not in done:
                        tuned = one.tuned(rows, self.loss)
                        done[one.expression] = tuned if self.is_safe(tuned, rows.y) else None
                    if done[one.expression]:
                        return done[one.expression]
            return None if form == LINEAR else longest(LINEAR, size)

        return [longest(*key) for key in wanted]

    def _errors(self, observed: Array, predictions: Array) -> Array:
        """For each row of predictions, an error that is a share of the observed size."""
        if self.loss == "huber":
            # Outliers add alike to every candidate's loss, and would hide what a term saves.
            misses = np.fmin(np.abs(predictions - observed), np.inf)
            usual = np.quantile(misses, 0.75, axis=1, method="higher").min()
            predictions = observed + np.minimum(misses, 4 * usual + 1e-6 * np.abs(observed).mean())
        errors = np.array([prediction_error(self.loss, observed, row) for row in predictions])
        return errors if self.loss == "relative" else np.sqrt(errors / (np.mean(observed**2) or 1))

    def is_safe(self, candidate: Candidate, y: Array) -> bool:
        predicted = candidate.predict(self.probes)
        if not np.isfinite(predicted).all():
            return False
        if candidate.form in (LINEAR, POWER_LAW, SHIFTED_PRODUCT):
            return True
        if candidate.form == RATIONAL and not self._has_no_pole(candidate):
            return False
        margin = OVERSHOOT * np.ptp(y)
        return bool(y.min() - margin <= predicted.min() and predicted.max() <= y.max() + margin)

    def _has_no_pole(self, candidate: Candidate) -> bool:
        divisor = next(divisors(candidate.expression))
        spans = [span for span in self.spans if span.name in names(divisor)]
        axes = np.ix_(*(np.linspace(span.low, span.high, LATTICE) for span in spans))
        lattice = {span.name: axis for span, axis in zip(spans, axes, strict=True)}
        values = evaluate(divisor, {**lattice, **candidate.values})
        lowest, highest = float(values.min()), float(values.max())
        return lowest > LEAST_DIVISOR * highest or highest < LEAST_DIVISOR * lowest


def probes_of(spans: list[Span], rng: np.random.Generator) -> dict[str, Array]:
    shares = np.clip(rng.uniform(-0.5, 1.5, (len(spans), PROBES)), 0.0, 1.0)
    return {
        span.name: span.low + span.width * (share.round() if span.distinct == 2 else share)
        for span, share in zip(spans, shares, strict=True)
    }


def _predicted(candidate: Candidate | None, judges: Rows, fitted: Rows) -> Array:
    values = candidate.predict(judges.columns) if candidate else fitted.y.mean()
    predicted: Array = np.zeros(len(judges.y)) + values
    return predicted
