"""Exact derivatives, built without the needless zeros and ones."""

import math
from collections.abc import Collection

from drymodel.formula.tree import Binary, Call, Expression, Name, Negate, Number

MINUS_ONE, ZERO, ONE, TWO = Number(-1.0), Number(0.0), Number(1.0), Number(2.0)


def negate(node: Expression) -> Expression:
    match node:
        case Number(value):
            return Number(0.0 - value)
        case Negate(operand):
            return operand
    return Negate(node)


def add(left: Expression, right: Expression) -> Expression:
    if left == ZERO or right == ZERO:
        return right if left == ZERO else left
    return Binary("+", left, right)


def subtract(left: Expression, right: Expression) -> Expression:
    if isinstance(left, Number) and isinstance(right, Number):
        return Number(left.value - right.value)
    if left == ZERO or right == ZERO:
        return negate(right) if left == ZERO else left
    return Binary("-", left, right)


def multiply(left: Expression, right: Expression) -> Expression:
    if ZERO in (left, right):
        return ZERO
    if left == ONE or right == ONE:
        return right if left == ONE else left
    if left == MINUS_ONE or right == MINUS_ONE:
        return negate(right if left == MINUS_ONE else left)
    return Binary("*", left, right)


def divide(left: Expression, right: Expression) -> Expression:
    return left if left == ZERO or right == ONE else Binary("/", left, right)


def power(base: Expression, exponent: Expression) -> Expression:
    return base if exponent == ONE else Binary("^", base, exponent)


def with_zeros(node: Expression, zeros: Collection[str]) -> Expression:
    """What is left of the sums and products once these names are zero."""
    match node:
        case Name(name) if name in zeros:
            return ZERO
        case Negate(operand):
            return negate(with_zeros(operand, zeros))
        case Call(function, argument):
            return Call(function, with_zeros(argument, zeros))
        case Binary(symbol, left, right):
            join = {"+": add, "-": subtract, "*": multiply, "/": divide, "^": power}[symbol]
            return join(with_zeros(left, zeros), with_zeros(right, zeros))
    return node


def derivative(node: Expression, name: str) -> Expression:
    """Evaluates to NaN where the rules meet 0 * infinity, as t^n does by n at t = 0."""
    match node:
        case Number():
            return ZERO
        case Name():
            return ONE if node.name == name else ZERO
        case Negate(operand):
            return negate(derivative(operand, name))
        case Call(_, argument):
            inner = derivative(argument, name)
            return ZERO if inner == ZERO else multiply(_slope(node), inner)
        case Binary(_, left, right):
            return _combined(node, derivative(left, name), derivative(right, name))


def _combined(node: Binary, left_slope: Expression, right_slope: Expression) -> Expression:
    symbol, left, right = node
    match symbol:
        case "+":
            return add(left_slope, right_slope)
        case "-":
            return subtract(left_slope, right_slope)
        case "*":
            return add(multiply(left_slope, right), multiply(left, right_slope))
        case "/":
            return divide(subtract(left_slope, multiply(node, right_slope)), right)
    by_base = multiply(right, power(left, subtract(right, ONE)))
    by_exponent = multiply(node, Call("log", left))
    return add(multiply(by_base, left_slope), multiply(by_exponent, right_slope))


def _slope(call: Call) -> Expression:
    u = call.argument
    cosine = Call("sqrt", subtract(ONE, power(u, TWO)))
    slopes: dict[str, Expression] = {
        "exp": call,
        "log": divide(ONE, u),
        "log10": divide(Number(1 / math.log(10)), u),
        "sqrt": divide(Number(0.5), call),
        "abs": divide(u, call),
        "sin": Call("cos", u),
        "cos": Negate(Call("sin", u)),
        "tan": add(ONE, power(call, TWO)),
        "asin": divide(ONE, cosine),
        "acos": divide(MINUS_ONE, cosine),
        "atan": divide(ONE, add(ONE, power(u, TWO))),
        "sinh": Call("cosh", u),
        "cosh": Call("sinh", u),
        "tanh": subtract(ONE, power(call, TWO)),
    }
    return slopes[call.function]
