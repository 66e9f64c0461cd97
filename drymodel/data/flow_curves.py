"""Find flow curves or viscometer dial readings in a table, by its headers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from drymodel.arrays import Array
from drymodel.data.log import Log
from drymodel.data.names import folded, match_column
from drymodel.data.spec import FileOptions
from drymodel.data.table import read_columns
from drymodel.errors import InputError, listing

_HEADERS = {
    "rate": r"shear ?rate|strain rate|^rate\b|^gamma|^γ",
    "stress": r"(?<!yield )stress|^tau\b|^τ",
    "rpm": r"^\D*\b(rpm|speed)\b\D*$",
    "dial": r"^\D*\b(dial|readings?|deflection|theta|θ)\b\D*$",
}
_NAMES_A_CURVE = r"^(curve|sample|mud|fluid|run|test|well|name|id)( ?(id|name|no\.?|number|#))?$"
_NOT_A_MUD = "stress|viscosity|torque"
_WORD = r"(?:dial|reading|fann?|theta|rpm|deg(?:rees?)?|at|[rθφø°])"
_SPEED = rf"(?:{_WORD}\W*)*(600|300|200|100|60|30|20|10|6|3|2|1)(?:\.0)?\W*(?:{_WORD}\W*)*"
_STRESS_UNITS = {
    "lbf/100ft²": r"lbf?\W*100\W*ft",
    "dyn/cm²": r"dyne?s?\W*cm",
    "kPa": r"\bkpa\b",
    "mPa": r"\bmpa\b",
    "Pa": r"\bpa\b|\bn/m2",
}


@dataclass(frozen=True)
class FlowCurves:
    curves: dict[str, tuple[Array, Array]]  # Shear rate and stress, or rpm and degrees.
    dials: bool
    stress_unit: str | None
    notes: list[str]


@dataclass
class _Reader:
    file: Path | str
    options: FileOptions | None
    log: Log = field(default_factory=Log)

    def __post_init__(self) -> None:
        try:
            # A header of bare numbers is found only when it is asked for.
            table = read_columns(self.file, text=["600", "300"], spec=self.options)
        except InputError:
            table = read_columns(self.file, spec=self.options)
        self.headers = [str(name) for name in table]

    def named(self, name: str) -> str:
        return match_column(name, self.headers, str(self.file))

    def like(self, pattern: str) -> list[str]:
        return [header for header in self.headers if re.search(pattern, folded(header))]

    def column(self, role: str, given: str | None) -> str | None:
        found = [self.named(given)] if given else self.like(_HEADERS[role])
        if len(found) > 1:
            raise InputError(
                f"{self.file}: {listing(found)} could each be the {role}. Name one with --{role}."
            )
        return found[0] if found else None

    def read(self, numeric: Sequence[str]) -> pd.DataFrame:
        return read_columns(self.file, numeric, spec=self.options, log=self.log)


def read_flow_curves(
    file: Path | str,
    curve: Sequence[str] = (),
    rate: str | None = None,
    stress: str | None = None,
    rpm: str | None = None,
    dial: str | None = None,
    options: FileOptions | None = None,
) -> FlowCurves:
    """Columns that are not named are looked for; the notes say which were taken."""
    if (rate or stress) and (rpm or dial):
        raise InputError("Name --rate and --stress, or --rpm and --dial, but not both kinds.")
    reader = _Reader(file, options)
    keys = [reader.named(name) for name in curve]
    if not (rpm or dial):
        rate, stress = reader.column("rate", rate), reader.column("stress", stress)
    if rate and stress:
        curves = _row_per_reading(reader, rate, stress, keys)
        units = (unit for unit, form in _STRESS_UNITS.items() if re.search(form, folded(stress)))
        return _checked(reader, curves, dials=False, unit=next(units, None))
    speeds = {
        header: float(found[1])
        for header in reader.headers
        if (found := re.fullmatch(_SPEED, folded(header)))
    }
    if len(set(speeds.values())) > 1 and not (rpm or dial):
        curves = _column_per_speed(reader, speeds, keys)
    elif (rpm := reader.column("rpm", rpm)) and (dial := reader.column("dial", dial)):
        curves = _row_per_reading(reader, rpm, dial, keys)
    elif rpm and not stress and not reader.like(_NOT_A_MUD):
        curves = _column_per_mud(reader, rpm)
    else:
        raise InputError(
            f"{file} has no flow curves that drymodel can recognise. Name its columns with --rate "
            "and --stress, or with --rpm and --dial, or head dial readings 600, 300 and so on. "
            f"Its columns are {listing(reader.headers)}."
        )
    return _checked(reader, curves, dials=True, unit=None)


def _row_per_reading(
    reader: _Reader, x: str, y: str, keys: list[str]
) -> dict[str, tuple[Array, Array]]:
    if len({x, y, *keys}) < 2 + len(keys):
        raise InputError(f"{reader.file}: the speed, the reading and the curve need a column each.")
    frame = reader.read([x, y])
    keys = keys or _curve_columns(frame, x, y, reader.like(_NAMES_A_CURVE))
    reader.log.note(
        f"Read {y!r} against {x!r}, "
        + (f"with a curve for each {listing(keys)}." if keys else "as one curve.")
    )
    if frame.dropna(subset=x).duplicated([*keys, x]).any():
        reader.log.note(
            f"Readings that repeat a value of {x!r} were fitted together. If they belong to "
            "different curves, name the columns that tell them apart with --curve."
        )
    speed, reading = frame[x].to_numpy(float), frame[y].to_numpy(float)
    if not keys:
        return {"1": (speed, reading)}
    label = pd.Series(_labels(frame, keys))
    if (label[~np.isnan(reading)] == "").any():
        raise InputError(
            f"{reader.file}: some readings have no {keys[0]!r}. Name the curve on every row."
        )
    groups = label.groupby(label, sort=False).indices
    return {str(name): (speed[rows], reading[rows]) for name, rows in groups.items()}


def _labels(frame: pd.DataFrame, keys: list[str]) -> list[str]:
    return [", ".join(cells) for cells in frame[keys].to_numpy().tolist()]


def _curve_columns(frame: pd.DataFrame, x: str, y: str, likely: list[str]) -> list[str]:
    """Those that part the rows into sweeps: by their names, then for as long as speeds repeat."""
    keys: list[str] = []
    count = 1
    for name in dict.fromkeys([*likely, *frame.columns.drop([x, y])]):
        if name not in likely and not frame.duplicated([*keys, x]).any():
            break
        if name not in likely and _wavers(frame[name]):
            continue
        speeds = frame.groupby([*keys, name])[x].nunique()
        if speeds.median() >= 2 and (len(speeds) > count or (name in likely and not keys)):
            keys.append(name)
            count = len(speeds)
    return keys


def _wavers(column: "pd.Series[str]") -> bool:
    """Whether it holds decimals that go to and fro, as a logged temperature does."""
    decimals = column.str.fullmatch(r"-?\d*[.,]\d+").any()
    return bool(decimals and (column != column.shift()).sum() > len(column) / 4)


def _column_per_speed(
    reader: _Reader, speeds: dict[str, float], keys: list[str]
) -> dict[str, tuple[Array, Array]]:
    frame = reader.read(list(speeds))
    reader.log.note(f"Read {listing(speeds)} as dial readings, with a mud in each row.")
    first = [name for name in reader.headers[:1] if name not in speeds]
    keys = keys or reader.like(_NAMES_A_CURVE) or first
    names = _labels(frame, keys)
    if len(set(names)) < len(names) or not all(names):
        names = [f"{number}: {name}".rstrip(": ") for number, name in enumerate(names, 1)]
    rpm, dials = np.array(list(speeds.values())), frame[list(speeds)].to_numpy(float)
    return {name: (rpm, row) for name, row in zip(names, dials, strict=True)}


def _column_per_mud(reader: _Reader, rpm: str) -> dict[str, tuple[Array, Array]]:
    speeds = [rpm, *reader.like(_HEADERS["rate"])]
    muds = [name for name in reader.headers if name not in speeds]
    frame = reader.read([rpm, *muds])
    reader.log.note(f"Read {listing(muds)} as dial readings against {rpm!r}, a mud in each column.")
    return {mud: (frame[rpm].to_numpy(float), frame[mud].to_numpy(float)) for mud in muds}


def _checked(
    reader: _Reader, curves: dict[str, tuple[Array, Array]], dials: bool, unit: str | None
) -> FlowCurves:
    whole, gaps = {}, 0
    for name, (speed, reading) in curves.items():
        if (speed < 0).any():
            raise InputError(
                f"{reader.file}, curve {name!r}: a speed of {np.nanmin(speed):g} is negative. "
                "Give its size, or remove the reading."
            )
        known = ~np.isnan(speed + reading)
        gaps += int((~known).sum())
        if known.any():
            whole[name] = speed[known], reading[known]
    if not any(np.ptp(speed) for speed, _ in whole.values()):
        raise InputError(f"{reader.file}: no curve has readings at two or more speeds.")
    if gaps:
        reader.log.note(f"{gaps:,} empty reading(s) were left out.")
    return FlowCurves(whole, dials, unit, reader.log.sentences())
