"""An Excel workbook whose live formulas predict from the inputs typed or pasted beside them."""

import math
from io import BytesIO
from typing import Any

import numpy as np
from xlsxwriter import Workbook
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
EXAMPLE_ROWS = 5
# Rows of formulas are laid out ready for pasting: fewer of them for a model with much working.
MOST_ROWS, FEWEST_ROWS, FORMULA_BUDGET = 200, 10, 40_000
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
_HOW_TO_USE = (
    "Type or paste inputs into the shaded columns of the first sheet.",
    "For more rows, copy its last row downwards, grey working columns included.",
    "The sheet Numbers holds the model's weights. Leave it as it is.",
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


class _Working:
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
            raise _too_large(f"{len(self.numbers.rows):,} rows of numbers", EXCEL_ROWS)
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
        self.result = _cell(self._starts[result])

    def _check_size(self, subject: Subject, planned: list[Value]) -> None:
        width = self._first + len(subject.inputs) + sum(value.width for value in planned)
        if width > EXCEL_COLUMNS:
            raise _too_large(f"{width:,} columns", EXCEL_COLUMNS)

    def _read_inputs(self, subject: Subject) -> tuple[str, str]:
        """Give each input a working column, and return tests of the row's inputs.

        An unusable input is replaced by an example there, so that spare rows show no errors.
        """
        usable, in_range = [], []
        for source, (example, levels) in enumerate(
            zip(subject.examples(1)[0], subject.levels, strict=True)
        ):
            cell, name = _cell(source), subject.inputs[source].name
            if levels:
                row = self.numbers.add(name, [list(pair) for pair in levels.items()])
                # EXACT, since MATCH would ignore case and take * and ? for wildcards.
                same = f"EXACT({self.numbers.area(row, len(levels), 1)}, {cell})"
                usable.append(f"(SUMPRODUCT({same} * 1) > 0)")
                value = f"SUMPRODUCT({same} * {self.numbers.area(row, len(levels), 1, 1)})"
            else:
                low, high = map(_number, subject.ranges[source])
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
        whole = f"{_cell(start)}:{_cell(start + source.width - 1)}"
        other = value.operands[-1]
        match value.op:
            case "take":
                return _cell(start + value.numbers[part])
            case "times":
                weights = self.numbers.area(self._tables[other] + part, 1, source.width)
                return f"SUMPRODUCT({whole}, {weights})"
            case "pick":
                return f"INDEX({whole}, 1, {self._known(other, part)} + 1)"
            case "look_up":
                table = self.numbers.area(self._tables[other], other.width, 1)
                return f"INDEX({table}, {_cell(start + part)} + 1, 1)"
        return f"{'SUM' if value.op == 'total' else 'MIN'}({whole})"

    def _known(self, value: Value, part: int) -> str | None:
        part = min(part, value.width - 1)
        if value.op == "constant":
            return _number(value.numbers[part])
        if value in self._starts:
            return _cell(self._starts[value] + part)
        return None if value.op in ELEMENTWISE else self._spell(value, part)


def workbook_file(subject: Subject) -> bytes:
    working = _Working(subject, len(subject.inputs) + 2)
    file = BytesIO()
    # Text stays text, whatever it looks like.
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with Workbook(file, options) as book:
        _write_predictions(book, subject, working)
        about = [[line] for line in (*subject.description(), "", *_HOW_TO_USE)]
        for name, rows in (("About", about), ("Numbers", working.numbers.rows)):
            sheet = book.add_worksheet(name)
            for row, values in enumerate(rows):
                for column, value in enumerate(values):
                    _write_value(sheet, row, column, value)
    return file.getvalue()


def _write_predictions(book: Any, subject: Subject, working: _Working) -> None:
    sheet = book.add_worksheet("Predict (simulated data)" if subject.about.simulated else "Predict")
    count = len(subject.inputs)
    heading = book.add_format({"bold": True, "bottom": 1, "align": "center"})
    shaded = book.add_format({"bg_color": "#FFF7DB"})
    grey = book.add_format({"font_color": "#808080", "align": "right"})
    titles = [*(each.name for each in subject.inputs), f"{subject.target}_predicted", "note"]
    for column, title in enumerate(titles):
        sheet.write_string(0, column, title, heading)
        sheet.set_column(column, column, 34 if column == count + 1 else min(len(title), 40) + 6)
    for column, (title, _) in enumerate(working.columns, start=len(titles)):
        sheet.write_string(0, column, title, grey)
    sheet.freeze_panes(1, 0)

    empty = f"COUNTA({_cell(0)}:{_cell(count - 1)}) = 0"
    note = f'IF({working.in_range}, "", "outside the training range")'
    formulas = [
        f'IF({empty}, "", IF({working.usable}, {working.result}, NA()))',
        f'IF({empty}, "", IF({working.usable}, {note}, "an input is missing or unknown"))',
        *(formula for _, formula in working.columns),
    ]
    longest = max(len(formula.replace(ROW, str(EXCEL_ROWS))) for formula in formulas)
    if longest > EXCEL_FORMULA_LENGTH:
        raise _too_large(f"{longest:,} characters in one cell", EXCEL_FORMULA_LENGTH)
    examples = subject.examples(EXAMPLE_ROWS)
    predicted = subject.model.predict(examples)
    for row in range(min(max(FORMULA_BUDGET // len(formulas), FEWEST_ROWS), MOST_ROWS)):
        for source, described in enumerate(subject.inputs):
            value = examples[row, source] if row < len(examples) else None
            if described.levels and value is not None:
                value = described.levels[int(value)]
            _write_value(sheet, row + 1, source, value, shaded)
        for offset, formula in enumerate(formulas):
            # A stored prediction shows in previews. An empty result is worked out on opening.
            stored = offset == 0 and row < len(examples) and np.isfinite(predicted[row])
            sheet.write_formula(
                row + 1,
                count + offset,
                formula.replace(ROW, str(row + 2)),
                grey if offset > 1 else None,
                float(predicted[row]) if stored else "",
            )


def _write_value(sheet: Any, row: int, column: int, value: Any, style: Any = None) -> None:
    # write() would take text such as {=1+1} for a formula, whatever the options say.
    write = sheet.write_string if isinstance(value, str) else sheet.write
    write(row, column, value, style)


def _cell(column: int) -> str:
    return f"{xl_col_to_name(int(column))}{ROW}"


def _number(number: float) -> str:
    if math.isnan(number):
        return "NA()"
    # Excel has no infinity, and reads no number this close to zero.
    return "0" if abs(number) < 1e-307 else repr(float(np.clip(number, -1e307, 1e307))).upper()


def _too_large(need: str, most: int) -> InputError:
    return InputError(
        f"This model's formulas would need {need}, and Excel allows {most:,}. "
        "Use --format python, matlab or onnx, which hold a model of any size."
    )
