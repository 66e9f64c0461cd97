"""The config's `data:` block."""

import codecs
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveInt, field_validator, model_validator

from drymodel.data.names import cell_position, column_letters, column_position
from drymodel.settings import Section

# The group of drying data whose config names none: the reader makes this column itself.
CURVE_LABEL = "curve_label"
LAST_READING = "last"
# What a drafted config holds where the data file could not tell.
FILL_IN = "FILL_IN"
_SIZES = ("half_thickness_mm", "thickness_mm", "radius_mm", "diameter_mm")


def _listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _number_if_it_is_one(value: object) -> object:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        raise ValueError("Give a number or a name. Put words such as yes and no in quotes.")
    if isinstance(value, float) and not abs(value) < float("inf"):
        raise ValueError("Give a finite number.")
    return value


Value = Annotated[float | str, BeforeValidator(_number_if_it_is_one)]
Quantity = Value  # A number, or the name of a column.

# A list, or one entry alone.
_TEXT = str | int
Texts = Annotated[tuple[str, ...], BeforeValidator(_listed, _TEXT | list[_TEXT])]
Values = Annotated[tuple[Value, ...], BeforeValidator(_listed, Value | list[Value])]
Match = dict[str, Values]
Exclusions = Annotated[
    tuple[str | Match, ...], BeforeValidator(_listed, _TEXT | Match | list[_TEXT | Match])
]


class DryingSpec(Section):
    """Marks the rows as drying curves, and says how to get the moisture ratio from them."""

    time: str = Field(description="The column of elapsed times or clock times.")
    time_unit: Literal["s", "min", "h"] | None = Field(None, description="The unit of time.")
    date: str | None = Field(None, description="The column of dates that go with clock times.")
    clock: Literal["h:mm", "mm:ss", "days", "day_first", "month_first"] | None = Field(
        None, description="How to read times that could be read in two ways."
    )
    start: Literal["zero", "first_reading"] = Field(
        "zero", description="first_reading counts each curve's time from its first reading."
    )
    mass: str | None = Field(None, description="The column of balance readings.")
    mass_loss: str | None = Field(None, description="The column of mass lost since the start.")
    moisture_wb: str | None = Field(None, description="The column of wet-basis moisture.")
    moisture_db: str | None = Field(None, description="The column of dry-basis moisture.")
    percent: bool | None = Field(None, description="Whether moisture or loss is in percent.")
    mass_unit: Literal["mg", "g", "kg"] | None = Field(
        None, description="The unit of every mass, where the column's name does not give it."
    )
    tare: Quantity | None = Field(None, description="The mass of the tray in each reading.")
    dry_mass: Quantity | None = Field(
        None, description="The bone-dry mass, or 'last' for each curve's last reading."
    )
    dry_mass_has_tare: bool | None = Field(
        None, description="Whether dry_mass includes the tray. Needed with tare."
    )
    initial_mass: Quantity | None = Field(
        None, description="The sample's mass at time 0, without the tray."
    )
    initial_moisture_wb: Quantity | None = Field(
        None, description="Wet-basis moisture at time 0: a fraction, or above 1 a percentage."
    )
    equilibrium_moisture_db: Quantity = Field(
        0.0, description="Equilibrium moisture, in g of water per g of dry matter."
    )
    repeated_times: Literal["stop", "keep_first", "keep_last"] = Field(
        "stop", description="What to do where a curve has two readings for one time."
    )
    slips: Literal["stop", "report"] = Field(
        "stop", description="report keeps readings that jump or fall below the dry mass."
    )
    geometry: Literal["slab", "cylinder", "sphere"] | None = Field(
        None, description="The sample's shape, for diffusivity."
    )
    half_thickness_mm: Quantity | None = Field(None, description="Half a slab's thickness.")
    radius_mm: Quantity | None = Field(None, description="A cylinder's or sphere's radius.")
    thickness_mm: Quantity | None = Field(
        None, description="The whole thickness of a slab that dries from both faces."
    )
    diameter_mm: Quantity | None = Field(None, description="A cylinder's or sphere's diameter.")
    temperature_c: Quantity | None = Field(None, description="The drying temperature in °C.")
    power_w: Quantity | None = Field(None, description="The dryer's power in W.")

    @field_validator("*", mode="before")
    @classmethod
    def _filled_in(cls, value: object) -> object:
        if value == FILL_IN:
            raise ValueError(
                f"The data file cannot tell this. Put its value in place of {FILL_IN}."
            )
        return value

    @field_validator("dry_mass", "initial_mass", "power_w", *_SIZES)
    @classmethod
    def _positive(cls, value: float | str | None) -> float | str | None:
        if isinstance(value, float) and value <= 0:
            raise ValueError("Give a number above 0, or the name of a column.")
        return value

    @field_validator("tare", "equilibrium_moisture_db")
    @classmethod
    def _not_negative(cls, value: float | str | None) -> float | str | None:
        if isinstance(value, float) and value < 0:
            raise ValueError("Give a number of 0 or more, or the name of a column.")
        return value

    @field_validator("initial_moisture_wb")
    @classmethod
    def _a_share(cls, value: float | str | None) -> float | str | None:
        if isinstance(value, float) and (not 0 < value < 100 or value == 1):
            raise ValueError("Give a fraction such as 0.45, or a percentage such as 45.")
        return value

    @model_validator(mode="after")
    def _enough_to_derive(self) -> Self:
        given = [key for key in _READINGS if getattr(self, key)]
        if len(given) > 1:
            raise ValueError(f"{' and '.join(given)} each give the readings. Keep one of them.")
        weighed = self.mass or self.mass_loss
        if weighed and self.dry_mass is None and self.initial_moisture_wb is None:
            raise ValueError(
                "Moisture cannot be known from masses alone. Add dry_mass (a number, a column, "
                "or 'last' if each curve was dried out) or initial_moisture_wb."
            )
        if self.dry_mass == LAST_READING and not weighed:
            raise ValueError("dry_mass: last needs readings of mass or mass_loss.")
        if self.mass_loss and self.initial_mass is None:
            raise ValueError("mass_loss needs initial_mass: the sample's mass at time 0.")
        if self.tare is not None and not self.mass:
            raise ValueError("tare is taken off the readings named by mass. Add mass, or drop it.")
        if self.dry_mass_has_tare and self.tare is None:
            raise ValueError("dry_mass_has_tare needs tare: the mass of the tray.")
        weighed_dry = self.dry_mass not in (None, LAST_READING)
        if self.tare is not None and weighed_dry and self.dry_mass_has_tare is None:
            raise ValueError(
                "Does dry_mass include the tray? Add dry_mass_has_tare: true, or false."
            )
        half, whole = self._size_keys
        if self.geometry and (getattr(self, half) is None) == (getattr(self, whole) is None):
            raise ValueError(f"A {self.geometry} needs either {half} or {whole}.")
        return self

    @property
    def _size_keys(self) -> tuple[str, ...]:
        return _SIZES[:2] if self.geometry == "slab" else _SIZES[2:]

    @property
    def size(self) -> tuple[float | str | None, float]:
        """The sample's size in mm as given, and the share of it that water must cross."""
        half, whole = (getattr(self, key) for key in self._size_keys)
        return (whole, 0.5) if half is None else (half, 1.0)

    @property
    def reading(self) -> str:
        """The column that the moisture ratio comes from."""
        return self.mass or self.mass_loss or self.moisture_wb or self.moisture_db or "mr"

    def quantity_columns(self) -> dict[str, str]:
        """By key, the quantities that are given as columns."""
        values = {key: getattr(self, key) for key in _QUANTITIES}
        if self.dry_mass == LAST_READING:
            del values["dry_mass"]
        return {key: value for key, value in values.items() if isinstance(value, str)}


_READINGS = ("mass", "mass_loss", "moisture_wb", "moisture_db")
_QUANTITIES = (
    *("tare", "dry_mass", "initial_mass", "initial_moisture_wb", "equilibrium_moisture_db"),
    *(*_SIZES, "temperature_c", "power_w"),
)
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


class DataSpec(FileOptions):
    """Where the data is, and what its columns mean."""

    path: str = Field(
        min_length=1,
        description="The data file, relative to the config. A folder or a * names several.",
    )
    inputs: Texts = Field(min_length=1, description="The columns to predict from.")
    targets: Texts = Field(min_length=1, description="The columns to predict.")
    group: str | None = Field(None, description="The column that names one experiment or well.")
    categorical: Texts = Field((), description="Columns to take as text, as they stand.")
    drying: DryingSpec | None = Field(None, description="Marks the rows as drying curves.")
    mud: MudSpec | None = Field(None, description="Derives av, pv and yp from dial readings.")
    blocks: tuple[BlockSpec, ...] = Field((), description="Where the curves lie in a lab's layout.")
    from_names: dict[str, str] = Field(
        {}, description="Columns taken from header, sheet or file names: {temperature_c: '{} C'}."
    )
    fill_down: Texts = Field((), description="Columns where an empty cell means 'as above'.")
    where: Match = Field({}, description="Keep only the rows with these values.")
    exclude: Exclusions = Field(
        (), description="Readings to leave out: a row (12), a cell ('60 C!J97') or {column: value}."
    )
    units: dict[str, str] = Field({}, description="Units by column, for the axes of figures.")
    simulated: bool = Field(False, description="Label every result as from simulated data.")

    @model_validator(mode="before")
    @classmethod
    def _curves_have_a_group(cls, block: Any) -> Any:
        if isinstance(block, dict) and block.get("drying") and block.get("group") is None:
            return {**block, "group": CURVE_LABEL}
        return block

    @field_validator("path", mode="before")
    @classmethod
    def _path_as_text(cls, path: object) -> object:
        return str(path) if isinstance(path, Path) else path

    @field_validator("from_names")
    @classmethod
    def _one_gap(cls, patterns: dict[str, str]) -> dict[str, str]:
        for pattern in patterns.values():
            if pattern.count("{}") != 1:
                raise ValueError(f"{pattern!r} must hold one {{}} for the value, as in '{{}} C'.")
        return patterns

    @model_validator(mode="after")
    def _roles_are_distinct(self) -> Self:
        for key, names in (("inputs", self.inputs), ("targets", self.targets)):
            if twice := [name for name in names if names.count(name) > 1]:
                raise ValueError(f"{twice[0]!r} stands twice in {key}. Remove one.")
        for target in self.targets:
            if target in self.inputs:
                raise ValueError(
                    f"{target!r} is both a target and an input, so a model would be handed its "
                    "answer. Remove it from inputs."
                )
            if target in self.categorical or target == self.group:
                raise ValueError(
                    f"The target {target!r} must be numbers, so it cannot be the group or "
                    "categorical."
                )
        if self.drying and self.drying.time not in self.inputs:
            raise ValueError(f"Add the time column, {self.drying.time!r}, to inputs.")
        if self.drying and self.drying.time in (*self.categorical, self.group):
            raise ValueError("The time column cannot be the group or categorical.")
        return self

    def as_tidy_table(self, path: Path) -> Self:
        """The same columns in one clean table, without all that told how to read the old file."""
        reading = (
            *FileOptions.model_fields,
            "blocks",
            "from_names",
            "fill_down",
            "where",
            "exclude",
        )
        defaults = {key: type(self).model_fields[key].default for key in reading}
        return self.model_copy(update={**defaults, "path": str(path.absolute())})

    def located(self, folder: Path) -> Self:
        """The same, with the path made absolute from the config's folder."""
        # A config written on Windows should work elsewhere.
        path = folder / Path(self.path.replace("\\", "/")).expanduser()
        return self.model_copy(update={"path": str(path.resolve())})
