"""A model as one row of Excel formulas, with the tables of numbers that they read."""

import math
from typing import Any

import numpy as np
from xlsxwriter.utility import xl_col_to_name, xl_range_abs

from drymodel.errors import InputError
from drymodel.export.graph import ELEMENTWISE, Value, in_order, steps
from drymodel.export.infix import Dialect
from drymodel.export.lowering import lower
from drymodel.export.naming import Identifiers
from drymodel.export.subject import Subject

EXCEL_COLUMNS = 16_384
EXCEL_ROWS = 1_048_576
EXCEL_FORMULA_LENGTH = 8_192
# Stands for the row's number. No text of the user's goes into a formula, so it cannot clash.
ROW = "§"

_EXCEL = Dialect(
    {
        **{op: op.upper() + "({})" for op in ELEMENTWISE if op.isalnum() and op != "negate"},
        "log": "LN({})",
        "==": "{} = {}",
        "^": "POWER({}, {})",
        "min": "MIN({}, {})",
        "max": "MAX({}, {})",
        "where": "IF({}, {}, {})",
    },
    "",
)


class _Numbers:
    """The sheet of weights and tables, stacked downwards, each under its heading."""

    def __init__(self) -> None:
        self.rows: list[list[Any]] = []

    def add(self, heading: str, rows: list[list[Any]]) -> int:
        """Gives the number, from 0, of the first of the rows."""
        self.rows += [[heading], *rows, []]
        return len(self.rows) - len(rows) - 1

    @staticmethod
    def area(row: int, height: int, width: int, column: int = 0) -> str:
        return f"Numbers!{xl_range_abs(row, column, row + height - 1, column + width - 1)}"


class Working:
    """One row's working columns: a heading and a formula for each."""

    def __init__(self, subject: Subject, first_column: int) -> None:
        self.numbers = _Numbers()
        self.columns: list[tuple[str, str]] = []
        self._first = first_column
        self._starts: dict[Value, int] = {}
        result = lower(subject.model, len(subject.inputs))
        ordered, planned = in_order(result), steps(result)
        self._check_size(subject, planned)
        self.usable, self.in_range = self._read_inputs(subject)
        names = Identifiers()
        self._tables: dict[Value, int] = {}
        for value in ordered:
            if value.op == "input":
                self._starts[value] = first_column + value.numbers[0]
            elif value.op in ("times", "look_up") and value.operands[1] not in self._tables:
                table = value.operands[1]
                rows = table.numbers.T if value.op == "times" else table.numbers[:, None]
                self._tables[table] = self.numbers.add(names.new(table.label), rows.tolist())
        if len(self.numbers.rows) > EXCEL_ROWS:
            raise too_large(f"{len(self.numbers.rows):,} rows of numbers", EXCEL_ROWS)
        every_input = [first_column + source for source in range(len(subject.inputs))]
        for value in planned:
            if value.op == "join" and list(map(self._starts.get, value.operands)) == every_input:
                self._starts[value] = first_column
                continue
            name, start = names.new(value.label or "step"), first_column + len(self.columns)
            self.columns += [
                (name if value.width == 1 else f"{name} [{part + 1}]", self._spell(value, part))
                for part in range(value.width)
            ]
            self._starts[value] = start
        self.result = address(self._starts[result])

    def _check_size(self, subject: Subject, planned: list[Value]) -> None:
        width = self._first + len(subject.inputs) + sum(value.width for value in planned)
        if width > EXCEL_COLUMNS:
            raise too_large(f"{width:,} columns", EXCEL_COLUMNS)

    def _read_inputs(self, subject: Subject) -> tuple[str, str]:
        """Give each input a working column, and return tests of the row's inputs.

        An unusable input is replaced by an example there, so that spare rows show no errors.
        """
        usable, in_range = [], []
        for source, (example, levels) in enumerate(
            zip(subject.examples(1)[0], subject.levels, strict=True)
        ):
            cell, name = address(source), subject.inputs[source].name
            if levels:
                row = self.numbers.add(name, [list(pair) for pair in levels.items()])
                # EXACT, since MATCH would ignore case and take * and ? for wildcards.
                same = f"EXACT({self.numbers.area(row, len(levels), 1)}, {cell})"
                usable.append(f"(SUMPRODUCT({same} * 1) > 0)")
                value = f"SUMPRODUCT({same} * {self.numbers.area(row, len(levels), 1, 1)})"
            else:
                low, high = (
                    _number(subject.domain.low[source]),
                    _number(subject.domain.high[source]),
                )
                usable.append(f"ISNUMBER({cell})")
                in_range.append(f"({cell} >= {low}) * ({cell} <= {high})")
                value = cell
            self.columns.append((f"input {source + 1}", f"IF({usable[-1]}, {value}, {example})"))
        return " * ".join(usable), " * ".join(in_range) or "1"

    def _spell(self, value: Value, part: int) -> str:
        """The formula for one of a value's columns."""
        if value.op in ELEMENTWISE:
            return _EXCEL.write(value, lambda operand: self._known(operand, part))
        source = value.operands[0]
        if value.op == "join":
            for source in value.operands:
                if part < source.width:
                    break
                part -= source.width
            return self._known(source, part) or self._spell(source, part)
        start = self._starts[source]
        whole = f"{address(start)}:{address(start + source.width - 1)}"
        other = value.operands[-1]
        match value.op:
            case "take":
                return address(start + value.numbers[part])
            case "times":
                weights = self.numbers.area(self._tables[other] + part, 1, source.width)
                return f"SUMPRODUCT({whole}, {weights})"
            case "pick":
                return f"INDEX({whole}, 1, {self._known(other, part)} + 1)"
            case "look_up":
                table = self.numbers.area(self._tables[other], other.width, 1)
                return f"INDEX({table}, {address(start + part)} + 1, 1)"
        return f"{'SUM' if value.op == 'total' else 'MIN'}({whole})"

    def _known(self, value: Value, part: int) -> str | None:
        part = min(part, value.width - 1)
        if value.op == "constant":
            return _number(value.numbers[part])
        if value in self._starts:
            return address(self._starts[value] + part)
        return None if value.op in ELEMENTWISE else self._spell(value, part)


def address(column: int) -> str:
    return f"{xl_col_to_name(int(column))}{ROW}"


def _number(number: float) -> str:
    if math.isnan(number):
        return "NA()"
    # Excel has no infinity, and reads no number this close to zero.
    return "0" if abs(number) < 1e-307 else repr(float(np.clip(number, -1e307, 1e307))).upper()


def too_large(need: str, most: int) -> InputError:
    return InputError(
        f"This model's formulas would need {need}, and Excel allows {most:,}. "
        "Use --format python, matlab or onnx, which hold a model of any size."
    )
