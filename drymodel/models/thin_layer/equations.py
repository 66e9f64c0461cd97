"""The library: each equation gives the moisture ratio at time t."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from drymodel.formula import Expression, names, parse


@dataclass(frozen=True)
class Equation:
    """An equation is fitted with time counted in T, a time typical of the curve.

    So the same `starts` serve seconds and days: one in each basin that real curves fall into,
    for the parameters that do not enter linearly. `restore` then gives those parameters that
    change with the unit of time. An equation that is `same_as` another is that one's fit, written
    in other parameters, and its `restore` is in terms of the other's.
    """

    formula: str
    restore: Mapping[str, str]
    starts: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    same_as: str | None = None
    # The same curves in parameters that are easier to find; `starts` and `restore` then use these.
    fitted_as: str | None = None

    @cached_property
    def expression(self) -> Expression:
        return parse(self.formula)

    @cached_property
    def fitted_expression(self) -> Expression:
        return parse(self.fitted_as or self.formula)

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        return tuple(name for name in names(self.expression) if name != "t")


def _rates(*parameters: str) -> dict[str, str]:
    return {name: f"{name}/T" for name in parameters}


_PAGE = {"k": "k/T^n"}
_PAGE_STARTS = {"k": (2, 0.7), "n": (1.2, 0.6)}
# A rising exponential less a line can also follow a curve, and now and then does so best.
_MIDILLI_STARTS = {"k": (2, -0.1, -1, -1, 6), "n": (1.5, 0.8, 0.8, 1.5, 3)}

EQUATIONS = {
    "newton": Equation("exp(-k*t)", _rates("k"), {"k": (2,)}),
    "page": Equation("exp(-k*t^n)", _PAGE, _PAGE_STARTS),
    "modified_page": Equation("exp(-(k*t)^n)", {"k": "k^(1/n)/T"}, same_as="page"),
    "weibull": Equation("exp(-(t/b)^a)", {"a": "n", "b": "T/k^(1/n)"}, same_as="page"),
    "henderson_pabis": Equation("a*exp(-k*t)", _rates("k"), {"k": (2,)}),
    "logarithmic": Equation("a*exp(-k*t) + c", _rates("k"), {"k": (0.3, 3)}),
    "two_term": Equation(
        "a*exp(-k0*t) + b*exp(-k1*t)",
        _rates("k0", "k1"),
        {"k0": (0.3, -3, 4, 1.5, 1.5), "k1": (60, 1.5, 15, 4, 60)},
    ),
    "two_term_exponential": Equation(
        "a*exp(-k*t) + (1 - a)*exp(-k*a*t)",
        _rates("k") | {"a": "g/k"},
        {"k": (3, 30, 4, 15, -0.3), "g": (6, 1, 1.5, 2, 0.2)},
        fitted_as="exp(-g*t) + g/k*(exp(-k*t) - exp(-g*t))",
    ),
    "verma": Equation(
        "a*exp(-k*t) + (1 - a)*exp(-g*t)",
        _rates("k", "g"),
        {"k": (0.5, -1, 1.3, 1.5, 0.3), "g": (2, 1.2, 12, 4, 60)},
    ),
    "diffusion_approximation": Equation(
        "a*exp(-k*t) + (1 - a)*exp(-k*b*t)", _rates("k") | {"b": "g/k"}, same_as="verma"
    ),
    "modified_henderson_pabis": Equation(
        "a*exp(-k*t) + b*exp(-g*t) + c*exp(-h*t)",
        _rates("k", "g", "h"),
        {"k": (-3, 0.3, 0.3), "g": (4, 15, 4), "h": (15, 60, 60)},
    ),
    "noomhorm_verma": Equation(
        "a*exp(-k*t) + b*exp(-g*t) + c", _rates("k", "g"), {"k": (4, -3, 1.5), "g": (15, 0.3, 15)}
    ),
    "kaleta": Equation("a*exp(-k*t^n)", _PAGE, _PAGE_STARTS),
    "midilli": Equation("a*exp(-k*t^n) + b*t", _PAGE | _rates("b"), _MIDILLI_STARTS),
    "modified_midilli": Equation(
        "exp(-k*t^n) + b*t", _PAGE | _rates("b"), {"k": (2, -1, -1), "n": (1.5, 0.8, 1.5)}
    ),
    "demir": Equation("a*exp(-k*t^n) + b", _PAGE, {"k": (2, -0.2), "n": (1.2, 0.8)}),
    "sripinyowanich_noomhorm": Equation(
        "exp(-k*t^n) + b*t + c", _PAGE | _rates("b"), {"k": (2, -1, -1), "n": (1.5, 0.8, 1.5)}
    ),
    "hii": Equation(
        "a*exp(-k*t^n) + c*exp(-g*t^n)",
        _PAGE | {"g": "g/T^n"},
        {"k": (1.5, -3, 0.3), "g": (15, 0.3, 60), "n": (1.6, 1.6, 0.7)},
    ),
    "jena_das": Equation(
        "a*exp(-k*t + b*sqrt(t)) + c",
        _rates("k") | {"b": "b/sqrt(T)"},
        {"k": (0.3, -0.3, 8, 2), "b": (2, -0.3, 2, 0)},
    ),
    "alibas": Equation(
        "a*exp(-k*t^n + b*t) + g",
        {"k": "q/(n - 1)/T^n", "b": "(q/(n - 1) - p)/T"},
        {"q": (1, -0.3, 0.3), "n": (2, 0.5, 0.5), "p": (2, 1, -0.5)},
        fitted_as="a*exp(-p*t - q*(t^n - t)/(n - 1)) + g",
    ),
    "singh": Equation("exp(-k*t) - a*k*t", _rates("k"), {"k": (8, -0.3, 2)}),
    "silva": Equation(
        "exp(-a*t - b*sqrt(t))", _rates("a") | {"b": "b/sqrt(T)"}, {"a": (1,), "b": (0.1,)}
    ),
    "aghbashlo": Equation("exp(-k1*t/(1 + k2*t))", _rates("k1", "k2"), {"k1": (2,), "k2": (0,)}),
    "logistic": Equation("b/(1 + a*exp(k*t))", _rates("k"), {"a": (0.2, -2), "k": (3, 0.3)}),
    # Thompson's t = a ln(MR) + b ln(MR)², solved for MR in a form that also holds at b = 0.
    "thompson": Equation(
        "exp(2*t/(a - sqrt(a^2 + 4*b*t)))", {"a": "a*T", "b": "b*T"}, {"a": (-0.5,), "b": (0,)}
    ),
    "peleg": Equation("1 - t/(a + b*t)", {"a": "a*T"}, {"a": (1,), "b": (0.1,)}),
    "vega_lemus": Equation("(a + k*t)^2", _rates("k"), {"a": (1,), "k": (-0.5,)}),
    "linear": Equation("a + b*t", _rates("b")),
    "wang_singh": Equation("1 + a*t + b*t^2", _rates("a") | {"b": "b/T^2"}),
    "parabolic": Equation("a + b*t + c*t^2", _rates("b") | {"c": "c/T^2"}),
    "cubic": Equation("a + b*t + c*t^2 + d*t^3", _rates("b") | {"c": "c/T^2", "d": "d/T^3"}),
}
