"""What a figure plots, as plain arrays: the picture and its CSV file are both made from this."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from drymodel.arrays import Array, Indices

# Series that are told apart by colour, marker and dash alike. Other styles are neutral.
STYLES = 9
INK, GREY = -1, -2

# The page must stay under 5 MB. A point takes about 60 bytes of it, and a panel 10 kB.
_REPORT_POINTS, _PANEL_POINTS = 55_000, 170
_SERIES_POINTS = 2_000
# More readings than the first would merge into a stripe, and hide the line through them.
_DENSE_POINTS, _SPACED_POINTS = 150, 50
_LINE_POINTS = 300


@dataclass(frozen=True)
class Series:
    """A band fills from low to high above x; a span is a bar from low to high at height y."""

    kind: Literal["points", "line", "band", "span"]
    label: str
    x: Array
    y: Array
    style: int = 0
    low: Array | None = None
    high: Array | None = None
    row: int | None = None  # Where y runs from 0 to 1 within one of an axis's named rows.
    in_legend: bool = True

    def take(self, rows: Indices) -> "Series":
        arrays = {name: getattr(self, name) for name in ("x", "y", "low", "high")}
        return replace(self, **{name: a[rows] for name, a in arrays.items() if a is not None})


@dataclass(frozen=True)
class Surface:
    label: str
    x: Array
    y: Array
    z: Array  # (y, x)


@dataclass(frozen=True)
class Axis:
    label: str = ""
    log: bool = False
    names: Sequence[str] = ()  # For positions 0, 1 and so on. On a y axis 0 is the top.
    whole: bool = False  # Ticks at whole numbers only.
    within: tuple[float, float] = (
        -np.inf,
        np.inf,
    )  # So that one wild line cannot flatten the rest.


@dataclass(frozen=True)
class Panel:
    x: Axis
    y: Axis
    series: Sequence[Series]
    title: str = ""
    note: str = ""  # In the top left corner.
    surface: Surface | None = None


@dataclass(frozen=True)
class Chart:
    name: str  # Of its files.
    title: str
    caption: str
    panels: Sequence[Panel]
    shared: Literal["", "y", "xy"] = ""  # The axes that have one scale in every panel.
    columns: int = 2
    aspect: float = 0.75  # A panel's height over its width.
    along_lines: bool = False  # Its points are readings along curves, and must stay apart.

    def numbers(self) -> pd.DataFrame:
        """A row for each point plotted."""
        parts: list[dict[str, Any]] = []
        for panel in self.panels:
            plotted = [
                {"series": series.label, "kind": series.kind}
                | ({} if series.row is None else {"row": panel.y.names[series.row]})
                | {"x": _named(panel.x, series.x), "y": _named(panel.y, series.y, series.row)}
                | ({} if series.low is None else {"low": series.low, "high": series.high})
                for series in panel.series
            ]
            if surface := panel.surface:
                x, y = np.meshgrid(surface.x, surface.y)
                grid = {"x": x.ravel(), "y": y.ravel(), "z": surface.z.ravel()}
                plotted.append({"series": surface.label, "kind": "surface", **grid})
            axes = {"x_axis": panel.x.label, "y_axis": panel.y.label}
            parts += [{"panel": panel.title, **part, **axes} for part in plotted]
        return pd.DataFrame(
            {
                name: np.concatenate([_column(part, name) for part in parts])
                for name in dict.fromkeys(name for part in parts for name in part)
            }
        )


def _named(axis: Axis, values: Array, row: int | None = None) -> Any:
    if not axis.names or row is not None:
        return values
    return np.array(axis.names, dtype=object)[np.rint(values).astype(int)]


def _column(part: dict[str, Any], name: str) -> Any:
    value = part.get(name, np.nan)
    return np.full(len(part["x"]), value, object if isinstance(value, str) else None)


def guide(label: str, x: Sequence[float], y: Sequence[float], *, in_legend: bool = True) -> Series:
    """A grey line of reference."""
    return Series("line", label, np.array(x, float), np.array(y, float), GREY, in_legend=in_legend)


def extent(*arrays: Array) -> tuple[float, float]:
    finite = [values[np.isfinite(values)] for values in arrays]
    ends = [end for values in finite if len(values) for end in (values.min(), values.max())]
    return (float(min(ends)), float(max(ends))) if ends else (0.0, 1.0)


def around(values: Array, margin: float = 0.4) -> tuple[float, float]:
    low, high = extent(values)
    return (low - margin * (high - low), high + margin * (high - low))


def spread(count: int, most: int) -> Indices:
    """Up to `most` evenly spaced positions, the first and last among them."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def points_per_series(charts: Sequence[Chart]) -> int:
    """The most that keeps the whole report within its budget."""
    every = (series for chart in charts for panel in chart.panels for series in panel.series)
    sizes = np.array([len(series.x) for series in every if series.kind == "points"])
    most = _SERIES_POINTS
    budget = _REPORT_POINTS - _PANEL_POINTS * sum(len(chart.panels) for chart in charts)
    while most > 20 and np.minimum(sizes, most).sum() > budget:
        most = most * 9 // 10
    return most


def thinned(chart: Chart, most: int) -> Chart:
    """With at most `most` points in a series, and a caption that says if any are left off."""

    def thin(series: Series) -> Series:
        dense = chart.along_lines and len(series.x) > _DENSE_POINTS
        return _thin(series, min(most, _SPACED_POINTS) if dense else most)

    panels = [replace(panel, series=[*map(thin, panel.series)]) for panel in chart.panels]
    before, after = (
        sum(len(series.x) for panel in each for series in panel.series if series.kind == "points")
        for each in (chart.panels, panels)
    )
    note = f" Of {before:,} points {after:,} are drawn, the extremes among them."
    return replace(chart, panels=panels, caption=chart.caption + note * (after < before))


def _thin(series: Series, most: int) -> Series:
    if series.kind == "points" and len(series.x) > most:
        return series.take(_scattered(series.x, series.y, most))
    if series.kind in ("line", "band") and len(series.x) > _LINE_POINTS:
        return series.take(_peaks(series.y))
    return series


def _scattered(x: Array, y: Array, most: int) -> Indices:
    """A point from each cell of a grid keeps the outliers; an even sample shows the density."""
    finite = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    if len(finite) <= most:
        return finite
    side = int((most - 4) ** 0.5)
    cell, ends = np.zeros(len(finite), dtype=np.intp), []
    for values in (x[finite], y[finite]):
        ends += [values.argmin(), values.argmax()]
        share = (values - values[ends[-2]]) / (np.ptp(values) or 1)
        cell = cell * side + np.minimum(share * side, side - 1).astype(np.intp)
    member = np.full(side * side, -1)
    member[cell] = np.arange(len(finite))
    kept = np.union1d(member[member >= 0], ends)
    return finite.take(np.union1d(kept, spread(len(finite), most - len(kept))))


def _peaks(y: Array) -> Indices:
    """The ends of a line, and its lowest and highest point in each stretch."""
    size = -(-2 * len(y) // _LINE_POINTS)
    stretches = np.pad(y, (0, -len(y) % size), mode="edge").reshape(-1, size)
    starts = np.arange(0, len(y), size)
    peaks = [starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1), [0, len(y) - 1]]
    return np.unique(np.concatenate(peaks))
