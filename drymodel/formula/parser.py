"""From text to a tree. Python's parser settles precedence; nothing is ever run.

`columns` matters only to a table with a column called e or pi, which then means the column.
"""

import ast
import math
from collections.abc import Collection
from itertools import pairwise

from drymodel import limits
from drymodel.formula.calculus import negate
from drymodel.formula.tokens import COMPARISONS, Token, fault, tokenise
from drymodel.formula.tree import Binary, Call, Condition, Expression, Name, Number

_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"}


def parse(text: str, columns: Collection[str] = ()) -> Expression:
    """An expression such as a*exp(-k*t^n)."""
    sides, comparisons = _sides(text, columns)
    if comparisons:
        cause = f"an expression is needed here, with no {comparisons[0].typed!r}. Keep one side."
        raise fault(text, cause, comparisons[0])
    return sides[0]


def parse_equation(text: str, columns: Collection[str] = ()) -> tuple[str | None, Expression]:
    """An expression, with or without `name =` in front. Returns that name too."""
    sides, comparisons = _sides(text, columns)
    if not comparisons:
        return None, sides[0]
    if len(sides) == 2 and comparisons[0].text == "==" and isinstance(sides[0], Name):
        return sides[0].name, sides[1]
    raise fault(
        text,
        "only the target's name and = may stand before a formula. Solve it for the target:"
        " log(y) = a + b*x becomes exp(a + b*x). Limits on parameters go under constraints.",
        comparisons[0],
    )


def parse_conditions(text: str, columns: Collection[str] = ()) -> tuple[Condition, ...]:
    """One condition for `a + b = 1` or `mr <= 0.4`; two for `0 < k < 1`."""
    sides, comparisons = _sides(text, columns)
    if not comparisons:
        raise fault(text, "a condition needs =, <= or >=, as in a + b = 1 or 0 < k < 1.")
    return tuple(
        Condition(right, left, False)
        if comparison.text == ">="
        else Condition(left, right, comparison.text == "==")
        for (left, right), comparison in zip(pairwise(sides), comparisons, strict=True)
    )


def _sides(text: str, columns: Collection[str]) -> tuple[list[Expression], list[Token]]:
    tokens = tokenise(text)
    cuts = [number for number, token in enumerate(tokens) if token.is_sign(*COMPARISONS)]
    parts = [tokens[start + 1 : end] for start, end in pairwise([-1, *cuts, len(tokens)])]
    return [_tree(text, part, columns) for part in parts], [tokens[cut] for cut in cuts]


def _tree(text: str, tokens: list[Token], columns: Collection[str]) -> Expression:
    limits.FORMULA_OPERATIONS.check(
        sum(token.is_sign("+", "-", "*", "/", "**") for token in tokens), "The formula"
    )
    # Stand-ins keep Python from seeing keywords, and from normalising letters such as µ.
    source = " ".join(
        token.text if token.kind == "sign" else f"t{number}" for number, token in enumerate(tokens)
    )
    by_stand_in = {f"t{number}": token for number, token in enumerate(tokens)}
    euler = _eulers_number(text, tokens) if "e" not in columns else False

    def convert(node: ast.expr, depth: int) -> Expression:
        limits.FORMULA_DEPTH.check(depth, "The formula")
        match node:
            case ast.Name(stand_in):
                return _leaf(text, by_stand_in[stand_in], columns)
            case ast.Call(ast.Name(stand_in), [argument]):
                return Call(by_stand_in[stand_in].text, convert(argument, depth + 1))
            case ast.UnaryOp(sign, operand):
                inner = convert(operand, depth + 1)
                return negate(inner) if isinstance(sign, ast.USub) else inner
            case ast.BinOp(ast.Name(base), ast.Pow(), exponent) if (
                euler and by_stand_in[base].typed == "e"
            ):
                return Call("exp", convert(exponent, depth + 1))
            case ast.BinOp(left, symbol, right):
                # A long sum is a row of terms, not a nest of them.
                operands = convert(left, depth), convert(right, depth + 1)
                return Binary(_OPERATORS[type(symbol)], *operands)
        raise fault(text, "this cannot be read as a formula.")

    return convert(ast.parse(source, mode="eval").body, 0)


def _eulers_number(text: str, tokens: list[Token]) -> bool:
    """Whether e is always raised to a power. Elsewhere it is a name, as in a + b*x + e*x^4."""
    raised = {
        number + 1 < len(tokens) and tokens[number + 1].is_sign("**")
        for number, token in enumerate(tokens)
        if token.typed == "e"
    }
    if len(raised) > 1:
        raise fault(text, "e is used both as a name and as 2.718. Write exp(x) for e^x.")
    return True in raised


def _leaf(text: str, token: Token, columns: Collection[str]) -> Expression:
    if token.kind == "number":
        if not math.isfinite(value := float(token.text)):
            raise fault(text, "this number is too large. Use larger units.", token)
        return Number(value)
    if token.typed in ("pi", "π") and token.typed not in columns:
        return Number(math.pi)
    return Name(token.text)
