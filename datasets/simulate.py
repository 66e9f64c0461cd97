"""Write the simulated data sets. Nothing here is a measurement.

Run `python datasets/simulate.py`; the seeds are fixed, so the files do not change.
"""

import csv
from datetime import datetime
from itertools import count
from pathlib import Path

import numpy as np
import xlsxwriter

POWER_W = 120.0
READINGS = 139  # As many as the drying paper has.
MINUTES_APART = 2
LATENT_HEAT = 2360.0  # J/g
WATER_HEAT, SOLID_HEAT, DISH_HEAT = 4.18, 0.9, 25.0  # J/(g K), J/(g K), J/K
ROOM_C = 22.0

Row = dict[str, object]


def microwave_curve(batch_g: int, replicate: int, rng: np.random.Generator) -> list[Row]:
    """A lumped heat and mass balance in steps of a second, from 45% down to 25% wet basis."""
    mass = batch_g + rng.uniform(-0.5, 0.5)
    dry = mass * (1 - rng.normal(0.45, 0.001))
    water, temperature = mass - dry, ROOM_C
    coupling = rng.normal(0.68, 0.02)  # No two runs sit alike in the field.
    rows: list[Row] = []
    for second in count():
        if second % (60 * MINUTES_APART) == 0:
            rows.append(
                {
                    "curve": f"{batch_g}g_r{replicate}",
                    "batch_g": batch_g,
                    "time_min": second // 60,
                    "reading_g": f"{dry + water + rng.normal(0, 0.02):.2f}",
                    "dry_g": f"{dry:.2f}",
                }
            )
            if water / (water + dry) <= 0.25:
                break
        # A small load absorbs less of the power, and less still as it dries.
        absorbed = POWER_W * coupling * water / (water + 12.0)
        vapour_kpa = 0.611 * np.exp(17.27 * temperature / (temperature + 237.3))
        activity = 1 - np.exp(-((water / dry / 0.45) ** 2))
        evaporation = 7e-4 * max(activity * vapour_kpa - 1.3, 0.0)  # g/s
        heat = absorbed - LATENT_HEAT * evaporation - 0.3 * (temperature - ROOM_C)
        temperature += heat / (WATER_HEAT * water + SOLID_HEAT * dry + DISH_HEAT)
        water -= evaporation
    return rows


def sludge() -> list[Row]:
    """The first seed whose nine curves come to the paper's number of readings."""
    for seed in range(1, 1000):
        rng = np.random.default_rng(seed)
        runs = [(batch, replicate) for batch in (50, 100, 150) for replicate in (1, 2, 3)]
        rows = [row for run in runs for row in microwave_curve(*run, rng)]
        if len(rows) == READINGS:
            return rows
    raise RuntimeError(f"No seed gives {READINGS} readings; the last gave {len(rows)}.")


def mud(wells: int = 30, checks: int = 20) -> list[Row]:
    """Water-based muds as Bingham fluids, each well with a clay and a chemistry of its own."""
    rng = np.random.default_rng(1)
    rows: list[Row] = []
    for well in range(1, wells + 1):
        barite = rng.uniform(0.0, 0.22) * np.linspace(0.6, 1.0, checks)  # Volume fractions.
        clay = rng.uniform(0.025, 0.07) * rng.lognormal(0, 0.15, checks)
        base_cp, gel = rng.lognormal(np.log(7.0), 0.08), rng.lognormal(0, 0.18)
        solids = barite + clay
        density = 1 + 3.2 * barite + 1.6 * clay
        # Krieger and Dougherty's law, with the clay swollen to thrice its volume.
        pv = base_cp * (1 - (barite + 3 * clay) / 0.7) ** -1.75 * rng.lognormal(0, 0.04, checks)
        yp = gel * 15 * (clay / 0.05) ** 1.3 * (1 + 2 * barite) * rng.lognormal(0, 0.07, checks)
        funnel = 26 + (0.75 * pv + 0.8 * yp) / density**0.8 + rng.normal(0, 0.7, checks)
        dial300 = np.round(pv + yp + rng.normal(0, 0.4, checks))
        dial600 = np.round(2 * pv + yp + rng.normal(0, 0.4, checks))
        retort = 100 * solids + rng.normal(0, 0.4, checks)
        rows += [
            {
                "well": f"W{well:02}",
                "density_g_cm3": f"{density[check]:.2f}",
                "funnel_s": f"{funnel[check]:.0f}",
                "solids_pct": f"{retort[check]:.1f}",
                "dial600": f"{dial600[check]:.0f}",
                "dial300": f"{dial300[check]:.0f}",
            }
            for check in range(checks)
        ]
    return rows


def slab_masses(celsius: int, minutes: np.ndarray, dry: float, rng: np.random.Generator) -> list:
    """Diffusion in a 6 mm layer dried from both faces, with an activation energy of 30 kJ/mol."""
    diffusivity = 3e-5 * np.exp(-30_000 / (8.314 * (celsius + 273.15))) * rng.lognormal(0, 0.04)
    roots = (np.arange(2000)[:, None] + 0.5) * np.pi
    ratio = (2 / roots**2 * np.exp(-(roots**2) * diffusivity * 60 * minutes / 0.003**2)).sum(axis=0)
    return (dry * (1 + 3 * ratio) + rng.normal(0, 0.02, len(minutes))).round(2).tolist()


def write_oven_workbook(path: Path) -> None:
    """As a lab might keep it: a sheet per temperature, a column per sample, notes above."""
    rng = np.random.default_rng(1)
    minutes = np.array([0, 5, 10, 15, 20, 30, 40, 50, 60, 80, 100, 120, 150, 180, 210, 240])
    with xlsxwriter.Workbook(path) as book:
        book.set_properties({"title": "Simulated drying curves", "created": datetime(2027, 1, 1)})
        for celsius in (50, 60, 70, 80):
            sheet = book.add_worksheet(f"{celsius} °C")
            sheet.set_column(0, 3, 18)
            sheet.write("A1", "Simulated data: oven drying of sludge. These are not measurements.")
            dry_masses = rng.uniform(9.5, 10.5, 3).round(2).tolist()
            sheet.write_row("A3", ["Dry mass (g)", *dry_masses])
            sheet.write_row("A5", ["Time (min)", *(f"Sample {n} mass (g)" for n in (1, 2, 3))])
            sheet.write_column("A6", minutes.tolist())
            for column, dry in enumerate(dry_masses, 1):
                sheet.write_column(5, column, slab_masses(celsius, minutes, dry, rng))


def write_all(folder: Path) -> None:
    write_oven_workbook(folder / "oven.xlsx")
    for name, rows in (("sludge", sludge()), ("mud", mud())):
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            # drymodel reads this column, and labels every result that comes from the file.
            writer = csv.DictWriter(file, [*rows[0], "source"], "simulated", lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)


if __name__ == "__main__":
    write_all(Path(__file__).parent)
