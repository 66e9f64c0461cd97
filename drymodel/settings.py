"""The base of every block of the config."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

FittableSubset = Literal["train", "validation", "test"]


class Section(BaseModel):
    """Frozen, with unknown keys refused. A field's description is its help in editors.

    A validator raises ValueError with the cause and the fix; the loader adds file, line and key.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        # Commands pay only for the sections that they use.
        defer_build=True,
    )
