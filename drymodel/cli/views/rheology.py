"""Fits to flow curves."""

from pathlib import Path

from drymodel.cli.output import print_json, say, show_table, tell, warn
from drymodel.errors import listing
from drymodel.workflows.rheology import RheologyResult


def show_rheology(result: RheologyResult, output: Path | None, as_json: bool) -> None:
    for note in result.notes:
        tell(note)
    if as_json:
        return print_json(vars(result))
    unit = result.stress_unit
    headers = {
        "curve": "curve",
        "model": "model",
        "yield_stress": f"yield\n{unit}",
        "plastic_viscosity": f"PV\n{unit}·s",
        "consistency": f"K\n{unit}·s^n",
        "flow_index": "n",
        "rmse": f"RMSE\n{unit}",
        "r2": "R²",
        "best": "best",
    }
    fits = [{**fit, "best": "<" if fit["best"] else ""} for fit in result.fits]
    # Any model passes through two points, so its error says nothing.
    fits = [fit | {"rmse": None, "r2": None} if fit["n"] == 2 else fit for fit in fits]
    show_table("Flow curves; the best model has the lowest AICc", fits, headers)
    show_table("Parameters, with 95% intervals", result.parameters, most=35)
    field = {
        "curve": "curve",
        "av_cp": "AV cP",
        "pv_cp": "PV cP",
        "yp_lbf_100ft2": "YP lbf/100 ft²",
    }
    show_table("From the 600 and 300 rpm readings", result.field_values, field)
    troubles: dict[tuple[object, object], list[object]] = {}
    for fit in result.fits:
        if fit["status"] != "ok":
            troubles.setdefault((fit["model"], fit["status"]), []).append(fit["curve"])
    for (model, status), curves in troubles.items():
        warn(f"{model} for {listing(curves, 3)}: {status}")
    return say(f"\nWrote {output}" if output else "\nTo save every row, add -o OUT.csv.")
