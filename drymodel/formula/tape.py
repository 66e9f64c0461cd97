"""Expressions compiled to a flat list of numpy calls, for evaluating them many times.

Equal subexpressions are computed once, and what rests on the data alone once per data set.
"""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from drymodel.arrays import Array
from drymodel.formula.tree import (
    FUNCTIONS,
    OPERATORS,
    Binary,
    Call,
    Expression,
    Name,
    Negate,
    Number,
)

# The parameters come first, as scalars or as (candidates, 1) columns; then data and results.
Registers = list[Any]
# Where the result goes, the function, and its operands' registers (the second may be None).
Operation = tuple[int, Callable[..., Any], int, int | None]


class Routine(NamedTuple):
    operations: tuple[Operation, ...]
    outputs: tuple[int, ...]

    def run(self, registers: Registers) -> list[Any]:
        for result, function, first, second in self.operations:
            if second is None:
                registers[result] = function(registers[first])
            else:
                registers[result] = function(registers[first], registers[second])
        return [registers[output] for output in self.outputs]


class Tape:
    """Ask for every routine before the first `load`."""

    def __init__(self, parameters: Sequence[str]) -> None:
        self._blank: Registers = [None] * len(parameters)
        self._places: dict[object, int] = {name: place for place, name in enumerate(parameters)}
        self._varying = set(range(len(parameters)))
        self._columns: dict[str, int] = {}
        self._operations: dict[int, Operation] = {}
        # Derivatives share whole subtrees. The node is kept so that its id is not used again.
        self._by_id: dict[int, tuple[int, Expression]] = {}

    def routine(self, expressions: Iterable[Expression], after: Routine | None = None) -> Routine:
        """`after` is a routine that will just have been run, so its results need no repeating."""
        outputs = tuple(map(self._place, expressions))
        done = {operation[0] for operation in after.operations} if after else set()
        needed: set[int | None] = set(outputs)
        operations = []
        for result, operation in reversed(self._operations.items()):
            if result in needed and result in self._varying and result not in done:
                operations.append(operation)
                needed.update(operation[2:])
        return Routine(tuple(reversed(operations)), outputs)

    def load(self, columns: Mapping[str, Array]) -> Registers:
        registers = self._blank.copy()
        for name, place in self._columns.items():
            registers[place] = columns[name]
        fixed = (step for result, step in self._operations.items() if result not in self._varying)
        Routine(tuple(fixed), ()).run(registers)
        return registers

    def _place(self, node: Expression) -> int:
        if id(node) in self._by_id:
            return self._by_id[id(node)][0]
        match node:
            case Binary("^", base, Number(2.0)):
                place = self._apply(operator.mul, self._place(base), self._place(base))
            case Binary(symbol, left, right):
                place = self._apply(OPERATORS[symbol], self._place(left), self._place(right))
            case Name(name):
                if name not in self._places:
                    self._columns[name] = self._register(name)
                place = self._places[name]
            case Number(value):
                place = self._register(value, np.float64(value))
            case Negate(operand):
                place = self._apply(operator.neg, self._place(operand), None)
            case Call(function, argument):
                place = self._apply(FUNCTIONS[function], self._place(argument), None)
        self._by_id[id(node)] = place, node
        return place

    def _apply(self, function: Callable[..., Any], first: int, second: int | None) -> int:
        place = self._register((function, first, second))
        self._operations.setdefault(place, (place, function, first, second))
        if first in self._varying or second in self._varying:
            self._varying.add(place)
        return place

    def _register(self, key: object, value: Any = None) -> int:
        place = self._places.setdefault(key, len(self._blank))
        if place == len(self._blank):
            self._blank.append(value)
        return place
