"""Shifted products, c + a (x + s)^p (z + t)^q ...: the shape of most published mud correlations."""

import math
from collections.abc import Iterator
from dataclasses import replace

from drymodel.formula import Binary, Call, Expression, Name, names, substitute
from drymodel.formula.calculus import add, multiply
from drymodel.models.correlation.candidate import Candidate, Rows
from drymodel.models.correlation.terms import Span
from drymodel.optim.loss import LossName

SHIFTED_PRODUCT = "shifted-product"
MOST_FACTORS = 5
MOST_EXPONENT = 12.0
OFFSET = "offset"


def propose_shifted(
    rows: Rows, spans: list[Span], power_law: Candidate | None, loss: LossName, most: int
) -> Iterator[Candidate]:
    """From a power law, free the constant and the shifts one by one, while each earns its place."""
    used = names(power_law.expression) if power_law else [span.name for span in spans[:3]]
    spans = [span for span in spans if span.name in used][:MOST_FACTORS]
    gain = rows.gain(loss)
    freed = [] if power_law else [OFFSET]
    if not spans:
        return
    best, squares = _candidate(spans, freed, {}).least_squares(rows, gain)
    if not power_law and best.size <= most:
        yield _numbered(best)
    options = [OFFSET, *(f"shift {span.name}" for span in spans if span.distinct > 3)]
    while best.size < min(most, len(rows.y) // 2):
        trials = [
            (*_candidate(spans, [*freed, option], best.values).least_squares(rows, gain), option)
            for option in options
            if option not in freed
        ]
        trials = [trial for trial in trials if math.isfinite(trial[1]) and _is_inside(trial[0])]
        if not trials:
            return
        best, lower, option = min(trials, key=lambda trial: trial[1])
        # BIC's price for one more parameter.
        if not lower < squares * len(rows.y) ** (-1 / len(rows.y)):
            return
        squares = lower
        freed.append(option)
        yield _numbered(best)


def _candidate(spans: list[Span], freed: list[str], known: dict[str, float]) -> Candidate:
    expression: Expression = Name("factor")
    values, bounds = {"factor": 1.0}, {}
    for span in spans:
        exponent, shift = f"exponent {span.name}", f"shift {span.name}"
        values[exponent] = 0.3
        if span.is_switch:
            factor: Expression = Call("exp", multiply(Name(exponent), Name(span.name)))
            values[exponent] /= span.width
        elif shift in freed:
            factor = Binary("^", add(Name(span.name), Name(shift)), Name(exponent))
            values[shift] = span.shift
            # The base stays clear of zero, and short of where a power is only an exponential.
            nearest = min(0.01 * span.width, (span.low + span.shift) / 2)
            bounds[shift] = nearest - span.low, abs(span.low) + 10 * span.width
        else:
            factor = Binary("^", span.positive, Name(exponent))
        if not span.is_switch:
            bounds[exponent] = -MOST_EXPONENT, MOST_EXPONENT
        expression = multiply(expression, factor)
    if OFFSET in freed:
        expression, values[OFFSET] = add(Name(OFFSET), expression), 0.0
    return Candidate(SHIFTED_PRODUCT, expression, values | known, bounds)


def _is_inside(candidate: Candidate) -> bool:
    return all(
        low < candidate.values[name] < high for name, (low, high) in candidate.bounds.items()
    )


def _numbered(candidate: Candidate) -> Candidate:
    """With the parameters called c0, c1 and so on, as in the other forms."""
    written = [name for name in names(candidate.expression) if name in candidate.values]
    new = {name: f"c{number}" for number, name in enumerate(written)}
    return replace(
        candidate,
        expression=substitute(candidate.expression, {old: Name(new[old]) for old in new}),
        values={new[name]: value for name, value in candidate.values.items()},
        bounds={new[name]: limits for name, limits in candidate.bounds.items()},
    )
