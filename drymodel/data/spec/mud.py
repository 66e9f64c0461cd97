"""The `mud:` block."""

from typing import Literal

from pydantic import Field, field_validator

from drymodel.settings import Section

_DENSITY_SPELLINGS = {"g/cc": "g/cm3", "sg": "g/cm3", "lb/gal": "ppg", "pcf": "lb/ft3"}


class MudSpec(Section):
    """Names the columns from which av, pv, yp and the known correlations are derived."""

    dial600: str = Field(description="The column of dial readings at 600 rpm.")
    dial300: str = Field(description="The column of dial readings at 300 rpm.")
    density: str | None = Field(None, description="The column of mud densities.")
    density_unit: Literal["g/cm3", "kg/m3", "ppg", "lb/ft3"] | None = Field(
        None, description="The unit of density, where the column's name does not give it."
    )
    funnel: str | None = Field(None, description="The column of Marsh funnel times, in seconds.")

    @field_validator("density_unit", mode="before")
    @classmethod
    def _usual_spellings(cls, unit: object) -> object:
        if not isinstance(unit, str):
            return unit
        plain = unit.casefold().replace("³", "3").replace("^", "").replace("_", "/")
        return _DENSITY_SPELLINGS.get(plain, plain)
