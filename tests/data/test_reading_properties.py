"""Seeded properties: values survive any way of saving, and any file gives a result or a message."""

import csv
import io
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from drymodel.data.table import read_columns
from drymodel.errors import InputError
from drymodel.workflows.draft import draft_config

pytestmark = pytest.mark.filterwarnings("error")
reusing_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])

doubles = st.floats(allow_nan=False, allow_infinity=False)
typed = st.integers(-(10**6), 10**6).map(lambda whole: whole / 100)
cells = st.one_of(
    st.sampled_from(["0", "0", "5", "10", "50", "40.5", "30", "12", "1", "0.5", "-1", "1e300"]),
    st.sampled_from(["", "a", "n/a", "1,234", "10:30", "0:05", "1/2/2024", "Total", '"', "inf"]),
    st.text(max_size=3),
)


@reusing_files
@given(
    rows=st.lists(st.tuples(doubles | typed, doubles | typed), min_size=2, max_size=8),
    delimiter=st.sampled_from(",;\t|"),
    mark=st.sampled_from(".,"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    title=st.sampled_from([[], [["Oven, run 2; 60 °C"], []]]),
)
def test_doubles_come_back_bit_for_bit(
    save, rows, delimiter, mark, quoting, line_end, encoding, title
):
    rows = [(0.5, 0.25), *rows]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=line_end)
    writer.writerows([*title, ["Time, min", "y"]])
    writer.writerows([repr(value).replace(".", mark) for value in row] for row in rows)
    frame = read_columns(save(text.getvalue().encode(encoding)), ["Time, min", "y"])
    assert list(frame.itertuples(index=False, name=None)) == rows


@reusing_files
@given(start=st.sampled_from([b"", b"x,y\n", b"x;y\n1;2\n", b"\xff\xfe"]), rest=st.binary())
def test_any_bytes_give_a_table_or_a_message(load, start, rest):
    with suppress(InputError):
        assert load(start + rest).frame["x"].notna().all()


@reusing_files
@given(changes=st.lists(st.tuples(st.integers(0, 16), st.integers(0, 4), cells), max_size=6))
def test_any_slips_give_finite_curves_or_a_message(dry, readings, changes):
    rows = [list(row) for row in readings]
    for row, column, cell in changes:
        rows[row][column] = cell
    with suppress(InputError):
        mr = dry(rows, targets=["mr", "dr"]).frame["mr"]
        assert mr.between(-0.5, 1.5).all()


@reusing_files
@given(
    header=st.lists(st.sampled_from(["Time", "Mass (g)", "MR", "50 C", "R600", "R300", "", "x"])),
    rows=st.lists(st.lists(cells, max_size=5), max_size=8),
)
def test_any_sheet_gives_a_draft_or_a_message(save, tmp_path, header, rows):
    output = tmp_path / "draft.yaml"
    output.unlink(missing_ok=True)
    with suppress(InputError):
        assert "models:" in draft_config(save([header, *rows]), output).path.read_text("utf-8")
