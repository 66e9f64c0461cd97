"""Gaussian-process regression on the conditions, averaged over how strong each structure is.

A study has too few conditions to settle those strengths, so none is chosen. A population of
guesses is drawn from the prior and moved to the posterior by sequential Monte Carlo.
"""

from dataclasses import dataclass

import numpy as np

from drymodel.arrays import Array, Indices
from drymodel.models.base import Context
from drymodel.models.kinetic.structures import Kind, Term

GUESSES = 192
STAGES = 14
# Beyond this many conditions a sample of them settles the strengths, and all of them the fit.
MOST_WEIGHED = 48
# The constant is all but free.
LEVEL_VARIANCE = 100.0

# A structure's typical size beside that of its inputs' trends, and the spread of its logarithm.
RELATIVE_SIZE: dict[Kind, tuple[float, float]] = {
    "trend": (1.0, 0.0),
    "skew": (0.6, 0.3),
    "bend": (0.3, 1.0),
    "pair": (0.15, 1.0),
    "joint": (0.15, 1.2),
    "speed": (1.5, 1.0),
}
STUDY_SPREAD = 0.6
INPUT_SPREAD = 0.9
# The scatter between runs, likewise. Some conditions scatter much more than others.
SCATTER_SIZE = 0.12
SCATTER_SPREAD = 0.9
OUTLIER_SPREAD = 0.5


@dataclass(frozen=True)
class Observed:
    """One quantity per curve, with the variance that its readings leave it."""

    values: Array
    variance: Array
    condition: Indices


@dataclass(frozen=True)
class Regression:
    weights: Array  # Of the features.
    strengths: Array  # Each term's variance.
    unexplained: float  # The variance of a condition about the structures.
    replicate: float  # The variance of a curve about its condition.
    noise: Array  # The variance of each condition's mean about the structures.


def regress(table: Array, terms: tuple[Term, ...], observed: Observed, size: float) -> Regression:
    """`size` is the change expected from the middle of an input's range to its end."""
    means = _Means.of(observed, size)
    grams = np.array([table[:, term.places] @ term.loading for term in terms])
    grams = grams.reshape(len(terms), len(table), len(table))
    # The draws are a rule of integration, not chance: every target must get the same curves.
    rng = Context().rng()
    weighed = np.sort(rng.permutation(len(table))[:MOST_WEIGHED])
    prior = _Prior.of(terms, len(weighed))
    sample = _Evidence(grams[:, weighed][:, :, weighed], means, weighed)
    strengths, unexplained, replicate, outlier = prior.variances(_posterior(prior, sample, rng))

    typical = np.median(unexplained), np.median(replicate)
    if len(table) > MOST_WEIGHED:
        strengths, outlier = np.median(strengths, axis=0, keepdims=True), np.ones((1, 1))
        unexplained, replicate = np.reshape(typical, (2, 1, 1))
    noise = means.noise(unexplained * outlier, replicate)
    covariance = _covariance(grams, strengths, noise)
    solved = np.linalg.solve(covariance, means.values[None, :, None])[..., 0]

    weights = np.zeros(table.shape[1])
    weights[0] = LEVEL_VARIANCE * solved.sum(axis=1).mean()
    for term, pull in zip(terms, strengths.T @ solved / len(solved), strict=True):
        weights[term.places] += term.loading @ pull
    weights *= size
    weights[0] += means.centre
    return Regression(
        weights,
        size**2 * _broad_mean(strengths),
        size**2 * float(_broad_mean(unexplained)[0]),
        size**2 * float(_broad_mean(replicate)[0]),
        size**2 * _broad_mean(noise),
    )


def _broad_mean(variances: Array) -> Array:
    """Averaged as standard deviations, so that one wild guess does not set the result."""
    mean: Array = np.sqrt(variances).mean(axis=0) ** 2
    return mean


@dataclass(frozen=True)
class _Means:
    """The replicates of each condition pooled, in units of the expected size."""

    centre: float
    values: Array
    variance: Array
    count: Array
    within: Array  # Each replicate's squared distance from its condition's mean, unbiased.
    within_variance: Array
    within_share: Array  # Of a degree of freedom.

    @classmethod
    def of(cls, observed: Observed, size: float) -> "_Means":
        condition, variance = observed.condition, observed.variance / size**2
        trust = 1 / (variance + SCATTER_SIZE**2)
        share = trust / np.bincount(condition, trust)[condition]
        means = np.bincount(condition, share * observed.values)
        others = 1 - 1 / np.bincount(condition)[condition]
        twin = others > 0
        within = ((observed.values - means[condition])[twin] / size) ** 2 / others[twin]
        centre = float(np.median(means))
        return cls(
            centre,
            (means - centre) / size,
            np.bincount(condition, share**2 * variance),
            1 / np.bincount(condition, share**2),
            within,
            variance[twin],
            others[twin],
        )

    def noise(self, unexplained: Array, replicate: Array, rows: Indices | None = None) -> Array:
        at = slice(None) if rows is None else rows
        return unexplained + replicate / self.count[at] + self.variance[at] + 1e-6


@dataclass(frozen=True)
class _Prior:
    """Log standard deviations are centre + (independent standard normals) @ mixing."""

    centre: Array
    mixing: Array
    terms: int

    @classmethod
    def of(cls, terms: tuple[Term, ...], conditions: int) -> "_Prior":
        sizes = [RELATIVE_SIZE[term.kind] for term in terms]
        sizes += [(SCATTER_SIZE, SCATTER_SPREAD)] * 2 + [(1.0, OUTLIER_SPREAD)] * conditions
        size, spread = np.array(sizes).T
        inputs = sorted({source for term in terms for source in term.inputs})
        shared = np.zeros((1 + len(inputs), len(size)))
        shared[0, : len(terms) + 2] = STUDY_SPREAD
        for place, term in enumerate(terms):
            for source in term.inputs:
                shared[1 + inputs.index(source), place] = INPUT_SPREAD / len(term.inputs)
        return cls(np.log(size), np.vstack([shared, np.diag(spread)[spread > 0]]), len(terms))

    def variances(self, normals: Array) -> list[Array]:
        """Of the terms, the conditions and the replicates, and each condition's multiplier."""
        variances = np.exp(2 * np.minimum(self.centre + normals @ self.mixing, 6.0))
        edges = [0, self.terms, self.terms + 1, self.terms + 2, None]
        return [variances[:, edges[part] : edges[part + 1]] for part in range(4)]


@dataclass(frozen=True)
class _Evidence:
    grams: Array
    means: _Means
    rows: Indices

    def log(self, strengths: Array, unexplained: Array, replicate: Array, outlier: Array) -> Array:
        count, means = len(self.rows), self.means
        noise = means.noise(unexplained * outlier, replicate, self.rows)
        # With the values as a border, the last row of the Cholesky factor is the whitened values.
        bordered = np.empty((len(noise), count + 1, count + 1))
        bordered[:, :count, :count] = _covariance(self.grams, strengths, noise)
        bordered[:, count, :count] = bordered[:, :count, count] = means.values[self.rows]
        bordered[:, count, count] = 1e30
        factor = np.linalg.cholesky(bordered)
        misfit = (factor[:, count, :count] ** 2).sum(axis=1)
        volume = np.log(np.einsum("gii->gi", factor)[:, :count]).sum(axis=1)
        scatter = replicate + means.within_variance
        misfit += (means.within / scatter + np.log(scatter)) @ means.within_share
        log_evidence: Array = -misfit / 2 - volume
        return log_evidence


def _covariance(grams: Array, strengths: Array, noise: Array) -> Array:
    count = noise.shape[1]
    flat = strengths @ grams.reshape(len(grams), count * count) + LEVEL_VARIANCE
    flat[:, :: count + 1] += noise
    return flat.reshape(-1, count, count)


def _posterior(prior: _Prior, evidence: _Evidence, rng: np.random.Generator) -> Array:
    """Guesses spread as the posterior, reached by letting the evidence in a little at a time."""
    guesses = rng.standard_normal((GUESSES, len(prior.mixing)))
    fit = evidence.log(*prior.variances(guesses))
    heat, stride = 0.0, 0.6
    for stage in range(1, STAGES + 1):
        before, heat = heat, min(1.0, (stage / (STAGES - 3)) ** 2)
        ladder = np.cumsum(np.exp((heat - before) * (fit - fit.max())))
        kept = np.searchsorted(ladder, (np.arange(GUESSES) + 0.5) / GUESSES * ladder[-1])
        guesses, fit = guesses[kept], fit[kept]
        # This step leaves the prior as it is, so the evidence alone decides on it.
        moved = np.sqrt(1 - stride**2) * guesses + stride * rng.standard_normal(guesses.shape)
        moved_fit = evidence.log(*prior.variances(moved))
        taken = heat * (moved_fit - fit) > -rng.standard_exponential(GUESSES)
        guesses[taken], fit[taken] = moved[taken], moved_fit[taken]
        stride = min(0.95, stride * float(np.exp(taken.mean() - 0.4)))
    return guesses
