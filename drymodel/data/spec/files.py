"""The keys that say how to read a file, and where its curves lie."""

import codecs
import re
from typing import Literal, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from drymodel.data.names import cell_position, column_letters, column_position
from drymodel.data.spec.values import Match, Texts
from drymodel.settings import Section


class BlockSpec(Section):
    """Part of a lab's layout. Lists run in step: the second curve takes each second entry."""

    file: str | None = Field(None, description="Which of the files that data.path names.")
    sheet: Texts = Field((), description="The sheet, or sheets laid out alike.")
    first_row: PositiveInt | None = Field(None, description="The row of the first readings.")
    last_row: PositiveInt | None = Field(None, description="The row of the last readings.")
    columns: dict[str, Texts] = Field(
        {}, description="Column letters by name, such as {time_min: A, mass_g: [B, C]} or B:J."
    )
    cells: dict[str, Texts] = Field(
        {}, description="Cells that hold one value for a curve, such as {tray_g: [B3, C3]}."
    )
    values: Match = Field({}, description="Values for a curve, such as {temperature_c: 60}.")

    @field_validator("columns")
    @classmethod
    def _letters(cls, columns: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        def spelt_out(entry: str) -> list[str]:
            if not re.fullmatch(r"[A-Za-z]{1,3}(:[A-Za-z]{1,3})?", entry):
                raise ValueError(f"{entry!r} is not a column letter such as C, or a span: C:E.")
            first, *_, last = [column_position(end) for end in entry.split(":") * 2]
            return [column_letters(position) for position in range(first, last + 1)]

        return {
            name: tuple(letters for entry in entries for letters in spelt_out(entry))
            for name, entries in columns.items()
        }

    @field_validator("cells")
    @classmethod
    def _addresses(cls, cells: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        for address in (address for addresses in cells.values() for address in addresses):
            if cell_position(address) is None:
                raise ValueError(f"{address!r} is not a cell such as B7. Numbers go under values.")
        return cells

    @model_validator(mode="after")
    def _in_step(self) -> Self:
        lists = [*self.columns.items(), *self.cells.items(), *self.values.items()]
        if len(dict(lists)) < len(lists):
            raise ValueError("A name may stand under only one of columns, cells and values.")
        for name, entries in lists:
            if len(entries) not in (1, self.curves):
                raise ValueError(
                    f"{name} has {len(entries)} entries for {self.curves} curve(s). "
                    "Give one entry for all, or one for each."
                )
        if bool(self.columns) != bool(self.first_row) or (self.last_row and not self.columns):
            raise ValueError("Give columns and first_row together, or neither to go by headers.")
        if self.first_row and self.last_row and self.last_row < self.first_row:
            raise ValueError("last_row lies above first_row.")
        return self

    @property
    def curves(self) -> int:
        return max([1, *map(len, self.columns.values())])


class FileOptions(Section):
    """What settles a file that can be read in more than one way."""

    sheet: Texts = Field((), description="The sheet to read, a list of them, or '*'.")
    encoding: str | None = Field(None, description="A text file's encoding, such as cp1254.")
    delimiter: str | None = Field(
        None, min_length=1, max_length=1, description="What separates a text file's columns."
    )
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark.")
    columns: dict[str, str] = Field({}, description="Short names for awkward headers.")

    @field_validator("sheet", mode="before")
    @classmethod
    def _none_is_any(cls, sheet: object) -> object:
        return () if sheet is None else sheet

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "".encode(codecs.lookup(encoding or "utf-8").name)
        except LookupError:
            raise ValueError("Name an encoding such as utf-8, utf-16, cp1252 or cp1254.") from None
        return encoding

    @field_validator("delimiter")
    @classmethod
    def _can_separate(cls, delimiter: str | None) -> str | None:
        if delimiter and (delimiter in '"\r\n\0' or delimiter.isalnum() or not delimiter.isascii()):
            raise ValueError('Give a mark such as ";", or "\\t" for a tab.')
        return delimiter
