"""From the config's `data:` block to the table that models learn from."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from drymodel.data.log import Finding, LeftOut
from drymodel.data.spec import DataSpec
from drymodel.physics.mud import dial_properties, funnel_baselines


@dataclass(frozen=True)
class Dataset:
    frame: pd.DataFrame
    spec: DataSpec
    sha256: str
    simulated: bool
    left_out: tuple[LeftOut, ...] = ()
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    other_columns: tuple[str, ...] = ()


def load_dataset(spec: DataSpec, also: Sequence[str] = ()) -> Dataset:
    """Tidy CSV only, so far. Drying adds mr, moisture_wb, moisture_db, dr, net_mass_g, water_g."""
    frame = pd.read_csv(spec.path, float_precision="round_trip")
    frame = frame.rename(columns={header: name for name, header in spec.columns.items()})
    keep = [*spec.inputs, *spec.targets, *also, *filter(None, [spec.group])]
    for name in frame.select_dtypes("number"):
        whole = name in (spec.group, *spec.categorical)
        frame[name] = frame[name].astype(str if whole else float)
    if drying := spec.drying:
        if spec.group not in frame:
            frame[spec.group] = "curve"
        keep += [drying.reading, "mr", *drying.quantity_columns().values()]
        if drying.mass:
            curve, mass = frame[spec.group], frame[drying.mass]
            dry = frame.get(drying.dry_mass, drying.dry_mass)
            if dry is None:
                share = frame.get(drying.initial_moisture_wb, drying.initial_moisture_wb)
                dry = mass.groupby(curve).transform("first") * (1 - share)
            db = (mass - dry) / dry
            frame = frame.assign(moisture_db=db, moisture_wb=db / (1 + db), net_mass_g=mass)
            frame["water_g"] = mass - dry
            frame["mr"] = db / db.groupby(curve).transform("first")
            frame["dr"] = -db.groupby(curve).diff(-1) / frame[drying.time].groupby(curve).diff(-1)
            keep += ["moisture_wb", "moisture_db", "dr", "net_mass_g", "water_g"]
    if mud := spec.mud:
        derived = dial_properties(frame[mud.dial600], frame[mud.dial300])
        if mud.density and mud.funnel:
            derived |= funnel_baselines(frame[mud.density], frame[mud.funnel])
        frame = frame.assign(**derived)
        keep += derived
    simulated = "source" in frame and bool((frame["source"] == "simulated").all())
    return Dataset(
        frame[list(dict.fromkeys(keep + ["source"] * simulated))],
        spec,
        hashlib.sha256(Path(spec.path).read_bytes()).hexdigest(),
        spec.simulated or simulated,
        other_columns=tuple(name for name in frame if name not in spec.inputs),
    )
