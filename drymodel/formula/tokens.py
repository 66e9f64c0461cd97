"""Cut a formula into names, numbers and signs, and catch the slips of typing."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from drymodel import limits
from drymodel.errors import InputError, did_you_mean
from drymodel.formula.tree import FUNCTIONS

_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
PLAIN_NAME = re.compile(rf"[^\W\d{_RAISED}][^\W{_RAISED}]*")
_TOKEN = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)
    |(?P<name>{PLAIN_NAME.pattern})
    |(?P<quoted>`(?:[^`]|``)+`)
    |(?P<sign>\*\*|\.[*/^]|[<>=]=|\S)""",
    re.VERBOSE,
)
# What papers, Word and MATLAB write.
_SIGNS = {
    **dict.fromkeys("-−–", "-"),
    **dict.fromkeys(["*", "×", "·", "⋅", "∗", ".*"], "*"),
    **dict.fromkeys(["/", "÷", "./"], "/"),
    **dict.fromkeys(["^", "**", ".^"], "**"),
    **dict.fromkeys("([{", "("),
    **dict.fromkeys(")]}", ")"),
    **dict.fromkeys(["<", "<=", "≤"], "<="),
    **dict.fromkeys([">", ">=", "≥"], ">="),
    **dict.fromkeys(["=", "=="], "=="),
    "+": "+",
}
_SYNONYMS = {"ln": "log", "arcsin": "asin", "arccos": "acos", "arctan": "atan"}
COMPARISONS = ("<=", ">=", "==")
_BACKTICKS = "Put a column name with spaces or signs between backticks: `Time (min)`."


class Token(NamedTuple):
    kind: Literal["number", "name", "quoted", "function", "sign"]
    text: str  # A sign in Python's spelling; a name without its backticks.
    typed: str
    position: int

    def is_sign(self, *signs: str) -> bool:
        return self.kind == "sign" and self.text in signs


def fault(text: str, cause: str, token: Token | None = None) -> InputError:
    shown = text if len(text) <= 120 else text[:117] + "..."
    where = f", character {token.position + 1}" if token else ""
    return InputError(f"{shown!r}{where}: {cause}")


def tokenise(text: str) -> list[Token]:
    """Tokens in an order that makes sense: operands and operators in turn, brackets paired."""
    limits.FORMULA_LENGTH.check(len(text), "The formula")
    tokens = list(_scan(text))
    if not tokens:
        raise fault(text, "there is nothing here. Write an expression such as a*exp(-k*t).")
    for number, (token, following) in enumerate(pairwise(tokens)):
        if token.kind == "name" and following.is_sign("("):
            tokens[number] = _function(text, token)
    _check_order(text, tokens)
    _check_brackets(text, tokens)
    return tokens


def _scan(text: str) -> Iterator[Token]:
    for found in _TOKEN.finditer(text):
        typed, position = found.group(), found.start()
        if found.lastgroup == "number":
            yield Token("number", typed.replace("−", "-"), typed, position)
        elif found.lastgroup == "name":
            yield Token("name", typed, typed, position)
        elif found.lastgroup == "quoted":
            yield Token("quoted", typed[1:-1].replace("``", "`"), typed, position)
        else:
            token = Token("sign", _SIGNS.get(typed, ""), typed, position)
            if not token.text:
                raise fault(text, _unknown_sign(typed), token)
            yield token


def _unknown_sign(sign: str) -> str:
    if sign in ",;":
        return (
            f"{sign!r} has no meaning here. Write decimals with a point (0.5) and thousands with"
            " no mark (1000). A function takes one value; a power is written x^2."
        )
    if sign in _RAISED + "⁻":
        return f"write a power with ^, as in x^2. {_BACKTICKS}"
    if sign == "`":
        return "a name must stand between two backticks."
    return f"{sign!r} has no meaning here. The signs are + - * / ^ and brackets. {_BACKTICKS}"


def _function(text: str, token: Token) -> Token:
    lower = token.text.lower()
    function = _SYNONYMS.get(lower, lower)
    if function not in FUNCTIONS:
        raise fault(
            text,
            f"{token.text!r} is not a function.{did_you_mean(token.text, FUNCTIONS)} To multiply,"
            f" write {token.text}*(...). The functions are {', '.join(FUNCTIONS)}. {_BACKTICKS}",
            token,
        )
    return token._replace(kind="function", text=function)


def _check_order(text: str, tokens: list[Token]) -> None:
    last: Token | None = None  # The token just read, if it completed a value.
    for token in tokens:
        starts_value = token.kind != "sign" or token.text == "("
        if last and starts_value:
            raise fault(text, _missing_operator(last, token), token)
        if not last and not starts_value and token.text not in ("+", "-"):
            raise fault(text, f"a number or a name is missing before {token.typed!r}.", token)
        ends_value = token.kind in ("number", "name", "quoted") or token.is_sign(")")
        last = token if ends_value else None
    if not last:
        raise fault(text, f"a number or a name is missing after {tokens[-1].typed!r}.", tokens[-1])


def _missing_operator(before: Token, after: Token) -> str:
    if before.kind == "name" and _SYNONYMS.get(before.text, before.text) in FUNCTIONS:
        return f"a function needs brackets: {before.typed}({after.typed})."
    return (
        f"a sign is missing between {before.typed!r} and {after.typed!r}. To multiply, write"
        f" {before.typed}*{after.typed}." + (f" {_BACKTICKS}" if before.kind == "name" else "")
    )


def _check_brackets(text: str, tokens: list[Token]) -> None:
    opened: list[Token] = []
    for token in tokens:
        if token.is_sign("("):
            opened.append(token)
            limits.FORMULA_DEPTH.check(len(opened), "The formula")
        elif token.is_sign(")"):
            if not opened:
                raise fault(text, "this bracket was never opened. Add one, or remove it.", token)
            opened.pop()
        elif token.is_sign(*COMPARISONS) and opened:
            break
    if opened:
        raise fault(text, "this bracket is not closed. Add its partner.", opened[-1])
