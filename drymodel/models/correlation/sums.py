"""Equations that are a sum of terms, a ratio of two sums, or the exponential of a sum."""

from collections.abc import Iterator, Mapping
from functools import reduce

import numpy as np

from drymodel.arrays import Array, Mask
from drymodel.formula import Binary, Call, Expression, Name, evaluate
from drymodel.formula.calculus import ONE, ZERO, add, divide, multiply
from drymodel.models.correlation.candidate import Candidate, Rows
from drymodel.models.correlation.subsets import Selector, Subset
from drymodel.models.correlation.terms import CONSTANT, Role, Span, Term, all_terms
from drymodel.optim.loss import LossName

LINEAR, POLYNOMIAL, ADDITIVE, RATIONAL = "linear", "polynomial", "sum-of-terms", "rational"
POWER_LAW, SEPARABLE, EXPONENTIAL = "power-law", "product-of-factors", "exponential"
MOST_VARIABLES = 40
OUTLYING = 7.0  # Median errors, so nearly five standard deviations.


def propose_sums(
    rows: Rows, spans: list[Span], sources: Mapping[str, int], loss: LossName, most: int
) -> Iterator[Candidate]:
    """Each form at each length that earns its terms, with rough coefficients."""
    gain = rows.gain(loss)
    terms = all_terms(spans, sources)
    design = design_of(terms, rows)
    costs = np.array([term.cost for term in terms])
    plain, logarithm, divisor = (
        np.array([term.role is role for term in terms])
        for role in (Role.PLAIN, Role.LOGARITHM, Role.DIVISOR)
    )
    single = np.array([term.inputs <= 1 for term in terms]) & ~divisor
    monomial = np.array([term.is_monomial for term in terms])
    pilot = None if loss == "squared" else ~divisor

    if sign := one_sign(rows.y):
        usable = sign * rows.y > 0
        logs = np.log(np.where(usable, sign * rows.y, 1.0))
        # An error in log y is an error in y divided by y.
        selector = _selector(design, logs, usable * gain * np.abs(rows.y), costs, pilot, most)
        powers = logarithm | _switches(terms, spans)
        for form, allowed in ((POWER_LAW, powers), (SEPARABLE, single), (EXPONENTIAL, ~divisor)):
            for subset in selector.path(allowed, most, keep_constant=True):
                yield _product(form, terms, subset, sign)

    # y = N / (1 + D) is y = N - D y, which is linear in the coefficients of both.
    # D is kept at a mean of zero, or N = 0 with D = -1 would fit anything.
    means = design.mean(axis=1) * divisor
    design[divisor] = (means[divisor, None] - design[divisor]) * rows.y
    selector = _selector(design, rows.y, gain, costs, pilot, most)
    pools = {LINEAR: plain, POLYNOMIAL: monomial & ~divisor, ADDITIVE: ~divisor, RATIONAL: monomial}
    for form, allowed in pools.items():
        for columns, coefficients in selector.path(allowed, most, keep_constant=False):
            below = divisor[columns]
            if form != RATIONAL or (below.any() and not below.all()):
                uncentred = coefficients / (1 - coefficients @ means[columns])
                yield _ratio(form, terms, Subset(columns, uncentred))


def by_importance(rows: Rows, spans: list[Span], loss: LossName) -> list[Span]:
    """First those that a fit with no products takes up, then the rest by their correlation."""
    y = rows.y - rows.y.mean()

    def alone(span: Span) -> float:
        x = (rows.columns[span.name] - span.median) / span.width
        shapes = np.vstack([x - x.mean(), x**2 - np.mean(x**2)])
        return float(np.max((shapes @ y) ** 2 / (np.vecdot(shapes, shapes) + 1e-300)))

    spans = sorted(spans, key=alone, reverse=True)[:MOST_VARIABLES]
    owners = [(span, term) for span in spans for term in span.terms()]
    terms = [CONSTANT, *(term for _, term in owners)]
    selector = Selector(design_of(terms, rows), rows.y, rows.gain(loss), np.zeros(len(terms)))
    path = selector.path(np.ones(len(terms), dtype=bool), 12, keep_constant=True)
    taken = [owners[column - 1][0] for subset in path for column in subset.columns[1:]]
    return list(dict.fromkeys(taken + spans))


def one_sign(y: Array) -> float:
    """1 or -1 if a product of powers could give y, a few zeros or stray signs apart; else 0."""
    return next((sign for sign in (1.0, -1.0) if np.mean(sign * y > 0) >= 0.9), 0.0)


def design_of(terms: list[Term], rows: Rows) -> Array:
    parts = {part for term in terms for part in term.factors + term.under}
    values = {part: evaluate(part, rows.columns) for part in parts}
    design = np.ones((len(terms), len(rows.y)))
    for row, term in zip(design, terms, strict=True):
        for factor in term.factors:
            row *= values[factor]
        for factor in term.under:
            row /= values[factor]
    # A term whose square overflows is never taken.
    design[~np.isfinite(np.vecdot(design, design))] = 0.0
    return design


def _switches(terms: list[Term], spans: list[Span]) -> Mask:
    switches = {(Name(span.name),) for span in spans if span.is_switch}
    return np.array([term.role is Role.PLAIN and term.factors in switches for term in terms])


def _selector(
    design: Array, y: Array, gain: Array, costs: Array, pilot: Mask | None, most: int
) -> Selector:
    """With `pilot` columns, rows that a first fit by them finds outlying count for less."""
    selector = Selector(design, y, gain, costs)
    if pilot is None:
        return selector
    counted = gain > 0
    for _ in range(2):
        *_, first = selector.path(pilot, min(most, 8), keep_constant=True)
        columns = design[first.columns] / selector.lengths[first.columns, None]
        coefficients = first.coefficients * selector.lengths[first.columns]
        for _ in range(4):
            misses = np.abs(coefficients @ columns - y) * gain
            reach = OUTLYING * np.median(misses[counted]) + 1e-9 * np.abs(y * gain).mean() + 1e-300
            # Unlike Huber's weights these fall so fast that outliers leave the sum of squares.
            roots = gain / (1 + (misses / reach) ** 2)
            coefficients = np.linalg.lstsq((columns * roots).T, y * roots)[0]
        selector = Selector(design, y, roots, costs)
    return selector


def _in_order(terms: list[Term], subset: Subset, last: set[Role]) -> list[tuple[Name, Term, float]]:
    """Each term with its coefficient's name and value, in the order in which they are printed."""
    pairs = sorted(
        zip(subset.columns, subset.coefficients.tolist(), strict=True),
        key=lambda pair: (pair[0] > 0, terms[pair[0]].role in last, pair[0]),
    )
    return [(Name(f"c{n}"), terms[column], value) for n, (column, value) in enumerate(pairs)]


def _total(parts: list[tuple[Name, Term, float]], first: Expression = ZERO) -> Expression:
    return reduce(add, (term.times(name) for name, term, _ in parts), first)


def _ratio(form: str, terms: list[Term], subset: Subset) -> Candidate:
    parts = _in_order(terms, subset, last={Role.DIVISOR})
    above = _total([part for part in parts if part[1].role is not Role.DIVISOR])
    below = _total([part for part in parts if part[1].role is Role.DIVISOR], ONE)
    return Candidate(form, divide(above, below), {name.name: value for name, _, value in parts})


def _product(form: str, terms: list[Term], subset: Subset, sign: float) -> Candidate:
    parts = _in_order(terms, subset, last={Role.PLAIN, Role.CURVED})
    values = {name.name: value for name, _, value in parts}
    values["c0"] = sign * float(np.exp(values["c0"]))
    expression: Expression = Name("c0")
    for name, term, _ in parts:
        if term.role is Role.LOGARITHM and isinstance(log := term.factors[0], Call):
            expression = multiply(expression, Binary("^", log.argument, name))
    if rest := [part for part in parts[1:] if part[1].role is not Role.LOGARITHM]:
        expression = multiply(expression, Call("exp", _total(rest)))
    return Candidate(form, expression, values)
