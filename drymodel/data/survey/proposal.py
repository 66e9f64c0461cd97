"""A proposed `data:` block, with what was assumed and what must be asked."""

from dataclasses import dataclass, field
from typing import Any

from drymodel.data.names import time_unit_in
from drymodel.data.spec import FILL_IN

_QUESTIONS = {
    "dry_mass": "each sample's bone-dry mass: a number, a column, or `last` if every curve was "
    "dried out. Or replace the key by initial_moisture_wb, such as 0.8",
    "tare": "the mass of the tray that the readings include: a number or a column",
    "dry_mass_has_tare": "whether the dry mass includes the tray: true or false",
    "initial_mass": "the sample's mass at time 0, without the tray: a number or a column",
    "percent": "whether the readings are in percent: true or false",
}


@dataclass
class Proposal:
    data: dict[str, Any] = field(default_factory=dict)
    assumed: list[str] = field(default_factory=list)
    # By dotted key, what the user must give.
    questions: dict[str, str] = field(default_factory=dict)

    def ask(self, key: str, question: str = "") -> None:
        """Leave a gap in the drying block that stops the run until it is filled."""
        self.data["drying"][key] = FILL_IN
        self.questions[f"data.drying.{key}"] = question or _QUESTIONS[key]

    def start_drying(self, time: str, header: str, clock: bool) -> dict[str, Any]:
        drying = self.data["drying"] = {"time": time}
        unit = "min" if clock else time_unit_in(header)
        if unit:
            drying["time_unit"] = unit
        else:
            self.assumed.append(
                "The file gives no unit of time. Results in physical units need "
                "data.drying.time_unit: s, min or h."
            )
        return drying
