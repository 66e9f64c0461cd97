"""A few lines of config read a lab's own layout."""

import pandas as pd
import pytest
import yaml
from numpy.testing import assert_allclose

from drymodel.errors import InputError

TWO_CURVES = {"group": None, "drying": {"dry_mass": 10}}


@pytest.fixture
def expected(dry, readings):
    return dry(readings).frame[["t", "temp", "mr"]]


def same(dataset, expected):
    pd.testing.assert_frame_equal(dataset.frame[list(expected)], expected)
    assert dataset.frame[dataset.spec.group].nunique() == 2


def table(lab, rate):
    return [["t", "mass_g"], *zip(lab.minutes, lab.masses(rate), strict=True)]


def test_a_column_for_each_curve_with_conditions_in_the_header(dry, lab, expected):
    rows = [
        ["t", "50 °C", "70 °C"],
        *zip(lab.minutes, lab.masses(0.01), lab.masses(0.02), strict=True),
    ]
    blocks = [{"first_row": 2, "columns": {"t": "A", "mass_g": "B:C"}}]
    same(dry(rows, blocks=blocks, from_names={"temp": "{} °C"}, **TWO_CURVES), expected)


def test_a_sheet_for_each_condition(dry, lab, expected):
    book = {"Notes": [["by Ada"]], "T50": table(lab, 0.01), "T70": table(lab, 0.02)}
    same(dry(book, sheet="*", from_names={"temp": "T{}"}, **TWO_CURVES), expected)


def test_a_file_for_each_run(dry, lab, save, tmp_path, expected):
    save(table(lab, 0.01), "runs/run9_50C.csv")
    save({"Sheet1": table(lab, 0.02)}, "runs/run10_70C.xlsx")
    save("lock", "runs/~$run10_70C.xlsx")
    same(dry(tmp_path / "runs" / "run*", from_names={"temp": "{}C"}, **TWO_CURVES), expected)
    blocks = [
        {"file": "run9_50C.csv", "values": {"temp": 50, "dry_g": 10}},
        {"file": "run10_70C.xlsx", "values": {"temp": 70, "dry_g": 10}},
    ]
    same(dry(tmp_path / "runs", blocks=blocks, group=None), expected)


def test_the_same_curve_name_on_two_sheets_is_two_curves(dry, readings, expected):
    header, *rows = [[name if name == "curve" else 1, *rest] for name, *rest in readings]
    same(dry({"A": [header, *rows[:8]], "B": [header, *rows[8:]]}, sheet=["A", "B"]), expected)


def test_stacked_blocks_end_at_the_next_title_and_take_values_from_cells(dry, lab, expected):
    rows = [["Oven", 50], *table(lab, 0.01), [], ["Oven", 70], *table(lab, 0.02)]
    columns = {"t": "A", "mass_g": "B"}
    blocks = [
        {"first_row": 3, "columns": columns, "cells": {"temp": "B1"}},
        {"first_row": 14, "columns": columns, "cells": {"temp": "B12"}},
    ]
    same(dry({"S": rows}, blocks=blocks, **TWO_CURVES), expected)


def test_a_slip_in_a_block_is_excluded_by_its_cell_alone(dry, lab):
    rows = list(map(list, zip(lab.minutes, lab.masses(0.01), lab.masses(0.02), strict=True)))
    rows[3][2] = 1.95
    keys = {"blocks": [{"first_row": 1, "columns": {"t": "A", "mass_g": ["B", "C"]}}]}
    keys |= TWO_CURVES | {"inputs": "t"}
    with pytest.raises(InputError, match=r"sheet 'Run 1', row 4.*exclude: \['Run 1!C4'\]"):
        dry({"Run 1": rows}, **keys)
    assert len(dry({"Run 1": rows}, exclude=["Run 1!C4"], **keys).frame) == 15


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ({"first_row": 1}, "check first_row"),
        ({"first_row": 3}, "first reading"),
        ({"columns": {"t": "A", "mass_g": "F"}}, "column F has no readings"),
        ({"columns": {"t": "A", "mass_g": ["B", "B"]}}, "cell B2 twice"),
        ({"cells": {"tray": "D1"}}, "cell D1 is empty"),
        ({"columns": {"t": "A", "weight": "B"}}, "no column 'mass_g'"),
    ],
)
def test_a_block_that_misses_its_cells_is_refused(dry, lab, block, message):
    blocks = [{"first_row": 2, "columns": {"t": "A", "mass_g": "B"}} | block]
    with pytest.raises(InputError, match=message):
        dry(table(lab, 0.01), blocks=blocks, inputs="t", **TWO_CURVES)


WORKBOOKS = {
    "faeces_oven": """
inputs: [t, temperature_C]
drying: {time: t, mass: gross_g, tare: tray_g, dry_mass: dry_g, dry_mass_has_tare: true}
from_names: {temperature_C: "{} C"}
blocks:
  - {sheet: 105 C, first_row: 13, columns: {t: [A, H, N], gross_g: [D, K, Q]},
     cells: {tray_g: [B7, I7, O7], dry_g: [B9, I9, O9]}}
  - {sheet: [120 C, 150 C], first_row: 13, columns: {t: [A, G, M], gross_g: [D, J, P]},
     cells: {tray_g: [B7, H7, N7], dry_g: [B9, H9, N9]}}
""",
    "faeces_convective": """
inputs: [t, temperature_C]
drying: {time: t, mass: gross_g, tare: tray_g, dry_mass: dry_g, dry_mass_has_tare: true,
         repeated_times: keep_first}
from_names: {temperature_C: "{} C"}
exclude: [60 C!J22, 60 C!J100, 60 C!O223]
blocks:
  - {sheet: 40 C, first_row: 10, columns: {t: [A, A, A, H, M], gross_g: [D, E, F, I, N]},
     cells: {tray_g: [B3, B4, B5, J3, O3], dry_g: [D105, E105, F105, J5, O5]}}
  - {sheet: 60 C, first_row: 3, columns: {t: [A, H, O], gross_g: [C, J, Q]},
     cells: {tray_g: [D3, K3, R3], dry_g: [E3, L3, S3]}}
  - {sheet: 80 C, first_row: 3, columns: {t: [A, H, O], gross_g: [C, I, Q]},
     cells: {tray_g: [D3, J3, R3], dry_g: [E3, K3, S3]}}
""",
    "sludge_analyser": """
inputs: [t, sludge]
drying: {time: t, mass: sample_g, dry_mass: last}
sheet: Sheet2
blocks:
  - {first_row: 11, columns: {t: B, sample_g: "C:E"}, values: {sludge: ABR}}
  - {first_row: 31, columns: {t: B, sample_g: "C:E"}, values: {sludge: UDDT}}
  - {first_row: 55, last_row: 70, columns: {t: B, sample_g: "C:E"}, values: {sludge: VIP}}
""",
    "sludge_infrared": """
inputs: [t, emitter_power_pct]
drying: {time: t, moisture_db: db}
blocks:
  - {sheet: Effect MIR, first_row: 9, columns: {t: [B, J, R], db: [F, N, V]},
     values: {emitter_power_pct: [30, 50, 80]}}
  - {sheet: Effect of pellet size, first_row: 9, columns: {t: [J, R, Z], db: [N, V, AD]},
     values: {emitter_power_pct: 50}}
  - {sheet: Effect of feedstock, first_row: 6, columns: {t: [J, R], db: [N, V]},
     values: {emitter_power_pct: 50}}
  - {sheet: Effect of flowrate, first_row: 6, columns: {t: [J, R], db: [N, V]},
     values: {emitter_power_pct: [50, 35]}}
  - {sheet: Effect of emitter height, first_row: 6, columns: {t: [J, R], db: [N, V]},
     values: {emitter_power_pct: [35, 32.5]}}
""",
    "sludge_solar": """
inputs: [t, air_heating]
columns: {t: Time}
drying: {time: t, mass: Mass (g), initial_moisture_wb: start}
blocks:
  - {sheet: "amb temp sunny, run 2", values: {air_heating: ambient, start: 75}}
  - {sheet: "40temp, run 1", values: {air_heating: 40C, start: 71}}
  - {sheet: "40temp sunny, run 2", values: {air_heating: 40C, start: 75}}
  - {sheet: "80temp, run 1", values: {air_heating: 80C, start: 71}}
  - {sheet: "80temp sunny, run 2", values: {air_heating: 80C, start: 75}}
""",
}


@pytest.mark.parametrize("name", WORKBOOKS)
def test_each_real_workbook_gives_its_tidy_files_values(load, reference_data, name):
    keys = yaml.safe_load(WORKBOOKS[name])
    dataset = load(reference_data / "drying" / "workbooks" / f"{name}.xlsx", targets="mr", **keys)
    tidy = pd.read_csv(reference_data / "drying" / f"{name}.csv")
    # The first is not in the workbook; the second had its lost digit put back by hand.
    tidy = tidy.query("curve != 'ambient_r1' and not (curve == 'T60_r2' and time_min == 480)")
    frame, condition = dataset.frame, keys["inputs"][1]
    assert frame[condition].tolist() == tidy[condition].tolist()
    assert (frame[dataset.spec.group].factorize()[0] == tidy["curve"].factorize()[0]).all()
    assert_allclose(frame[["t", "mr"]], tidy[["time_min", "mr"]], atol=1e-6)
    if "mass" in keys["drying"]:
        assert_allclose(frame["net_mass_g"], tidy["mass_g"], atol=1e-6)
