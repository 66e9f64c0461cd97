"""Fit every model for every target, with the fits for left-out folds, then the committees."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from drymodel.analysis.folds import Fold, Folds, inner_folds
from drymodel.analysis.rows import StudyRows
from drymodel.arrays import Array, Mask
from drymodel.data.split import SUBSETS
from drymodel.errors import InputError
from drymodel.jobs import Progress
from drymodel.models.base import Context, Fit, ModelSettings, Spec
from drymodel.models.committee import CommitteeSpec, Weighting
from drymodel.models.fitting import Request, check_request, fit_all
from drymodel.models.search import Search

Models = Mapping[str, Search[ModelSettings]]


@dataclass(frozen=True)
class Result:
    fit: Fit
    fit_on: tuple[str, ...]  # Every subset that the model learnt from.
    chosen: int = 0
    seconds: float = 0.0
    # (3, rows): each row's prediction while its fold was left out, and the model's own band for it.
    left_out: Array | None = None


def single_models(models: Models) -> dict[str, Search[Spec]]:
    return {
        name: cast(Search[Spec], search)
        for name, search in models.items()
        if isinstance(search.first, Spec)
    }


def check_study(rows: StudyRows, models: Models, folds: Folds) -> Folds:
    """Refuse a model that cannot be fitted, and drop a fold that leaves one too little."""
    kept, skipped = [], list(folds.skipped)
    _check(rows, models, None)
    for fold in folds.folds:
        try:
            _check(rows, models, fold.left_out)
            kept.append(fold)
        except InputError as error:
            skipped.append(f"Cross-validation skips {fold.name}: without it, {error}")
    if len(kept) == 1:
        skipped.append(f"No cross-validation: only {kept.pop().name} could be predicted.")
    return replace(folds, folds=tuple(kept), skipped=tuple(skipped))


def _check(rows: StudyRows, models: Models, left_out: Mask | None) -> None:
    for target in rows.data.targets:
        samples = rows.samples(target)
        for name, search in single_models(models).items():
            try:
                check_request(rows.request(search, samples, Context(), left_out))
            except InputError as error:
                raise InputError(f"models.{name}: {error}") from None


def fit_study(
    rows: StudyRows, models: Models, crossval: Sequence[Fold], seed: int, progress: Progress | None
) -> dict[tuple[str, str], Result]:
    """By model and target, in the config's order."""
    singles = single_models(models)
    committees = {
        name: cast(Search[CommitteeSpec], search)
        for name, search in models.items()
        if name not in singles
    }
    settings = {name: search.first for name, search in models.items()}
    members = {
        member
        for search in committees.values()
        for spec in search.candidates
        for member in spec.eligible(settings)
    }
    folds = crossval or (inner_folds(rows, Context(seed, ("folds",)).rng()) if members else ())
    folds_of = {
        name: folds if name in members or (crossval and not search.first.describes_curves) else ()
        for name, search in singles.items()
    }

    requests: list[Request] = []
    for name, search in singles.items():
        for target in rows.data.targets:
            samples, context = rows.samples(target), Context(seed, (name, target))
            requests.append(rows.request(search, samples, context))
            requests += [
                rows.request(search, samples, context.child(f"fold {number}"), fold.left_out)
                for number, fold in enumerate(folds_of[name])
            ]
    outcomes = iter(fit_all(requests, progress))

    results = {}
    for name, search in singles.items():
        fit_on = SUBSETS if search.first.describes_curves else search.first.fit_on
        for target in rows.data.targets:
            whole = next(outcomes)
            left_out = _left_out(rows, [(fold, next(outcomes).fit) for fold in folds_of[name]])
            results[name, target] = Result(whole.fit, fit_on, whole.chosen, whole.seconds, left_out)
    for name, committee in committees.items():
        for target in rows.data.targets:
            found = {member: results[member, target] for member in singles if member in members}
            results[name, target] = _Committee(committee, settings, found, rows, target).fit(folds)
    return {
        (name, target): results[name, target]
        if crossval
        else replace(results[name, target], left_out=None)
        for name in models
        for target in rows.data.targets
    }


def _left_out(rows: StudyRows, fits: Sequence[tuple[Fold, Fit]]) -> Array | None:
    if not fits:
        return None
    values = np.full((3, len(rows)), np.nan)
    for fold, fit in fits:
        x = rows.x[fold.scored]
        values[0, fold.scored] = fit.model.predict(x)
        if (band := fit.model.band(x)) is not None:
            values[1:, fold.scored] = band
    return values


class _Committee:
    """Reuses the members' fits for the folds, so a committee costs no fit of its own."""

    def __init__(
        self,
        search: Search[CommitteeSpec],
        settings: Mapping[str, ModelSettings],
        members: Mapping[str, Result],
        rows: StudyRows,
        target: str,
    ) -> None:
        self.search, self.settings, self.members = search, settings, members
        self.observed = rows.samples(target).y
        self.usable = rows.within(search.first.fit_on) & ~np.isnan(self.observed)

    def fit(self, folds: Sequence[Fold]) -> Result:
        usable = self.usable & np.any([fold.scored for fold in folds], axis=0)
        errors = self._errors(usable, folds)
        weighting = self._weigh(self._best(errors), usable)
        fit = weighting.blend({name: result.fit.model for name, result in self.members.items()})
        if len(errors) > 1:
            fit = self.search.record(fit, errors, "cross-validation")
        left_out = np.full((3, len(usable)), np.nan)
        for fold in folds:
            # Members, weights and settings are all chosen again without this fold's rows.
            others = usable & ~fold.left_out
            spec = self._best(self._errors(others, folds))
            left_out[0, fold.scored] = self._predict(spec, others, fold.scored)
        learnt_from = {*self.search.first.fit_on}.union(
            *(self.members[name].fit_on for name in weighting.weights)
        )
        fit_on = tuple(subset for subset in SUBSETS if subset in learnt_from)
        return Result(fit, fit_on, int(np.argmin(errors)), left_out=left_out)

    def _best(self, errors: Sequence[float]) -> CommitteeSpec:
        return self.search.candidates[int(np.argmin(errors))]

    def _errors(self, usable: Mask, folds: Sequence[Fold]) -> list[float]:
        parts = [part for fold in folds if (part := usable & fold.scored).any()]
        if len(self.search.candidates) == 1 or len(parts) < 2:
            return [0.0]
        observed = np.concatenate([self.observed[part] for part in parts])
        return [
            self.search.error(
                observed, np.concatenate([self._predict(spec, usable & ~p, p) for p in parts])
            )
            for spec in self.search.candidates
        ]

    def _predict(self, spec: CommitteeSpec, learn_from: Mask, rows: Mask) -> Array:
        weighting = self._weigh(spec, learn_from)
        return weighting.combine(self._predictions(weighting.weights, rows))

    def _weigh(self, spec: CommitteeSpec, rows: Mask) -> Weighting:
        if not rows.any():
            raise InputError(
                "too few rows to weigh a committee. Add rows, or remove the committee."
            )
        return spec.weigh(
            self._predictions(spec.eligible(self.settings), rows), self.observed[rows]
        )

    def _predictions(self, names: Iterable[str], rows: Mask) -> dict[str, Array]:
        return {name: cast(Array, self.members[name].left_out)[0, rows] for name in names}
