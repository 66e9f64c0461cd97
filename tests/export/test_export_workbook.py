import subprocess

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_allclose

from drymodel.errors import InputError
from drymodel.export import workbook
from drymodel.models.blend import Blend


def type_rows(path, rows):
    """Over the examples. openpyxl drops all stored results, so they must be recalculated."""
    book = openpyxl.load_workbook(path)
    for number, row in enumerate(rows, start=2):
        for column, value in enumerate(row, start=1):
            cell = book.worksheets[0].cell(number, column)
            cell.value = value
            if isinstance(value, str):
                cell.data_type = "s"
    book.save(path)


@pytest.fixture(scope="module")
def recalculated(cases, program, tmp_path_factory):
    """Each workbook's first sheet as rows of values, from one launch of LibreOffice."""
    soffice, folder = program("soffice"), tmp_path_factory.mktemp("workbooks")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(workbook, "MOST_ROWS", 9)
        for name, case in cases.items():
            path = case.export("xlsx", folder / f"{name}.xlsx")
            type_rows(path, zip(*case.columns, strict=True))
        cases["blend"].export("xlsx", folder / "untouched.xlsx")
        slips = [(40, 3, "sand"), (140, 3, "sand"), (40, 3, "s*"), (40, None, "sand")]
        type_rows(cases["kinetic_mr"].export("xlsx", folder / "slips.xlsx"), slips)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [soffice, profile, "--headless", "--convert-to", "xlsx", "--outdir", folder / "out"]
    subprocess.run([*command, *folder.glob("*.xlsx")], check=True, capture_output=True, timeout=600)
    return {
        path.stem: list(openpyxl.load_workbook(path, data_only=True).worksheets[0].values)
        for path in (folder / "out").iterdir()
    }


def test_libreoffice_reproduces_every_model(cases, recalculated):
    for name, case in cases.items():
        cells = [row[len(case.columns)] for row in recalculated[name][1 : len(case.x) + 1]]
        predicted = [np.nan if cell == "#N/A" else cell for cell in cells]
        assert_allclose(predicted, case.expected, 1e-10, 1e-10, err_msg=name)


def test_a_new_workbook_opens_with_its_working_done_and_no_errors(cases, recalculated):
    heading, *rows = recalculated["untouched"]
    case = cases["blend"]
    assert heading[-1] == "prediction"
    assert rows[0][-1] == pytest.approx(case.model.predict(case.train.x[:1])[0])
    assert all(isinstance(cell, int | float) for row in rows for cell in row[7:])
    assert not any(rows[-1][:7])


def test_slips_in_a_row_are_named_beside_it(recalculated):
    fine, far, unknown, missing = (row[3:5] for row in recalculated["slips"][1:5])
    assert not fine[1]
    assert far[1] == "outside the training range"
    assert unknown == missing == ("#N/A", "an input is missing or unknown")


def test_names_and_levels_stay_text(cases, tmp_path):
    case = cases["mlp"]
    book = openpyxl.load_workbook(case.export("xlsx", tmp_path / "model.xlsx"))
    sheet = book.worksheets[0]
    assert "simulated" in sheet.title
    assert [cell.value for cell in sheet[1][:5]] == [each.name for each in case.train.inputs]
    cells = [*sheet[1], *sheet["C"], *(cell for row in book["Numbers"] for cell in row)]
    assert {"=1+1", "{=2}"} <= {cell.value for cell in cells}
    assert not any(cell.data_type == "f" for cell in cells)
    assert sheet["F150"].data_type == "f"


def test_a_model_too_wide_for_excel_is_sent_to_another_format(cases, tmp_path):
    case = cases["mlp"]
    wide = Blend(members=(case.model,) * 1000, weights=np.ones(1000))
    with pytest.raises(InputError, match=r"16,384.*--format python"):
        type(case)(wide, case.train, case.x).export("xlsx", tmp_path / "wide.xlsx")
    assert not (tmp_path / "wide.xlsx").exists()
