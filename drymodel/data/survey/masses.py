"""Decide how readings become moisture, and ask for what the file does not hold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from drymodel.data.drying.derive import WETTEST_DB, says_percent
from drymodel.data.spec import LAST_READING
from drymodel.data.survey import words
from drymodel.data.survey.blocks import Block, Reading
from drymodel.data.survey.proposal import Proposal


@dataclass(frozen=True)
class Known:
    """A quantity that the file holds: its column in the config, and the labels it was found by."""

    column: str
    labels: Sequence[str]


def describe_readings(
    proposal: Proposal, blocks: Sequence[Block], column: str, known: dict[str, Known]
) -> None:
    """`known` is by key of the drying block."""
    drying = proposal.data["drying"]
    readings = [reading for block in blocks for reading in block.readings]
    kind, header = readings[0].kind, readings[0].description
    highest = max(float(np.nanmax(reading.values)) for reading in readings)
    if kind == "mr":
        if "initial_moisture_wb" in known:
            drying["initial_moisture_wb"] = known["initial_moisture_wb"].column
        return
    if kind == "moisture_wb" and not any(words.names_its_basis(r.description) for r in readings):
        in_doubt = highest < 1 or (highest < 100 and (highest > 20 or says_percent(header)))
        kind = "moisture_wb" if in_doubt else "moisture_db"
        proposal.assumed.append(
            f"{header!r} does not name its basis, and was taken as {kind}. If that is wrong, "
            "change the key under data.drying: the other is moisture_wb or moisture_db."
        )
    drying["mass" if kind == "unnamed" else kind] = column
    if kind == "unnamed":
        proposal.assumed.append(f"Columns such as {header!r} were taken as masses.")
    if kind in ("moisture_db", "mass_loss") and says_percent(header):
        if kind == "mass_loss" or highest > WETTEST_DB:
            drying["percent"] = True
        else:
            proposal.ask("percent")
    elif kind == "moisture_db" and highest > WETTEST_DB:
        proposal.ask("percent")
    if kind == "mass_loss":
        _take_or_ask(proposal, "initial_mass", known)
    if kind not in ("moisture_wb", "moisture_db"):
        _describe_dry_matter(proposal, blocks, known)
        if kind != "mass_loss":
            _describe_tray(proposal, readings, known)


def _take_or_ask(proposal: Proposal, key: str, known: dict[str, Known]) -> None:
    if key in known:
        proposal.data["drying"][key] = known[key].column
        proposal.assumed.append(f"{key} comes from {known[key].labels[0]!r}.")
    else:
        proposal.ask(key)


def _describe_dry_matter(
    proposal: Proposal, blocks: Sequence[Block], known: dict[str, Known]
) -> None:
    if "dry_mass" not in known and "initial_moisture_wb" in known:
        _take_or_ask(proposal, "initial_moisture_wb", known)
    elif "dry_mass" not in known and all(map(_ratio_ends_at_last_reading, blocks)):
        proposal.data["drying"]["dry_mass"] = LAST_READING
        proposal.assumed.append("dry_mass is `last`, as the file's own moisture ratios have it.")
    else:
        _take_or_ask(proposal, "dry_mass", known)


def _ratio_ends_at_last_reading(block: Block) -> bool:
    mass = block.readings[0].values
    first, *_, last = mass[~np.isnan(mass)]
    ratios = (other.values for other in block.falling if other.kind == "mr")
    expected = (mass - last) / ((first - last) or np.nan)
    return any(np.mean(np.abs(ratio - expected)[~np.isnan(mass)] < 0.01) > 0.9 for ratio in ratios)


def _describe_tray(
    proposal: Proposal, readings: Sequence[Reading], known: dict[str, Known]
) -> None:
    drying = proposal.data["drying"]
    labels = known["dry_mass"].labels if "dry_mass" in known else ()
    dry_is_gross = [words.mentions_tray(label) for label in labels]
    gross = any(words.mentions_tray(reading.header) for reading in readings) or any(dry_is_gross)
    net = all("net" in words.stem(reading.header).split() for reading in readings)
    if net or not (gross or "tare" in known):
        return
    if gross:
        _take_or_ask(proposal, "tare", known)
    else:
        column = known["tare"].column
        proposal.ask("tare", f"{column} if the readings include the tray, else 0")
    if drying.get("dry_mass") in (None, LAST_READING):
        return
    if any(dry_is_gross):
        drying["dry_mass_has_tare"] = True
        proposal.assumed.append("The readings and the dry masses both include the tray.")
    else:
        proposal.ask("dry_mass_has_tare")
