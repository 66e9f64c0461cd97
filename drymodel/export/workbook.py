"""An Excel workbook whose live formulas predict from the inputs typed or pasted beside them."""

from io import BytesIO
from typing import Any

import numpy as np
from xlsxwriter import Workbook

from drymodel.export.excel import EXCEL_FORMULA_LENGTH, EXCEL_ROWS, ROW, Working, address, too_large
from drymodel.export.subject import Subject

EXAMPLE_ROWS = 5
# Rows of formulas are laid out ready for pasting: fewer of them for a model with much working.
MOST_ROWS, FEWEST_ROWS, FORMULA_BUDGET = 200, 10, 40_000
_HOW_TO_USE = (
    "Type or paste inputs into the shaded columns of the first sheet.",
    "For more rows, copy its last row downwards, grey working columns included.",
    "The sheet Numbers holds the model's weights. Leave it as it is.",
)


def workbook_file(subject: Subject) -> bytes:
    working = Working(subject, len(subject.inputs) + 2)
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


def _write_predictions(book: Any, subject: Subject, working: Working) -> None:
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

    empty = f"COUNTA({address(0)}:{address(count - 1)}) = 0"
    note = f'IF({working.in_range}, "", "outside the training range")'
    formulas = [
        f'IF({empty}, "", IF({working.usable}, {working.result}, NA()))',
        f'IF({empty}, "", IF({working.usable}, {note}, "an input is missing or unknown"))',
        *(formula for _, formula in working.columns),
    ]
    longest = max(len(formula.replace(ROW, str(EXCEL_ROWS))) for formula in formulas)
    if longest > EXCEL_FORMULA_LENGTH:
        raise too_large(f"{longest:,} characters in one cell", EXCEL_FORMULA_LENGTH)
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
