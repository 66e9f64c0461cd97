"""Gather all of a config's faults into one message, in the user's terms."""

from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from drymodel.config.document import Document, Key
from drymodel.errors import InputError, did_you_mean, listing

Block = TypeVar("Block", bound=BaseModel)
_MOST_SHOWN = 30
_PLAINER = {
    "model_type": "should be a block of `key: value` settings",
    "dict_type": "should be a block of `key: value` settings",
    "tuple_type": "should be a list, such as [a, b]",
    "list_type": "should be a list, such as [a, b]",
    "string_type": "should be text",
    "int_type": "should be a whole number",
    "int_parsing": "should be a whole number",
    "int_from_float": "should be a whole number",
    "float_type": "should be a number",
    "float_parsing": "should be a number, with a point for decimals",
    "too_short": "needs more entries",
}


class Faults:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.found: dict[Key, str] = {}

    def add(self, key: Key, message: str) -> None:
        self.found.setdefault(key, message)

    def validate(
        self, block: type[Block], values: Any, at: Key = (), also_known: tuple[str, ...] = ()
    ) -> Block | None:
        try:
            return block.model_validate(values)
        except ValidationError as invalid:
            by_key: dict[Key, list[ErrorDetails]] = {}
            for error in invalid.errors(include_url=False):
                by_key.setdefault(_key_of(error, values), []).append(error)
        for key, errors in by_key.items():
            # A union fails once for each of its forms: the one that got furthest says most.
            if not any(len(other) > len(key) and other[: len(key)] == key for other in by_key):
                known = _keys_at(block, key[:-1]) + list(also_known if len(key) == 1 else ())
                self.add((*at, *key), _explain(errors, key, known))
        return None

    def raise_any(self) -> None:
        keys = sorted(self.found, key=self.document.line)
        lines = [f"{self.document.place(key)}: {self.found[key]}" for key in keys[:_MOST_SHOWN]]
        if len(keys) > 1:
            lines = [f"{len(keys)} faults in the config:", *(f"- {line}" for line in lines)]
        if lines:
            raise InputError("\n".join(lines))


def _key_of(error: ErrorDetails, values: Any) -> Key:
    """The error's location without pydantic's labels for the forms of a union."""
    key: list[str | int] = []
    for part in error["loc"]:
        in_block = isinstance(values, dict) and part in values
        if in_block or (isinstance(values, list) and part in range(len(values))):
            key.append(part)
            values = values[part]
    if error["type"] == "missing" and isinstance(values, dict):
        key.append(error["loc"][-1])
    return tuple(key)


def _blocks_in(annotation: Any) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [block for part in get_args(annotation) for block in _blocks_in(part)]


def _keys_at(root: type[BaseModel], key: Key) -> list[str]:
    blocks = [root]
    for part in key:
        fields = [block.model_fields.get(str(part)) for block in blocks]
        inner = [block for field in fields if field for block in _blocks_in(field.annotation)]
        blocks = inner or blocks
    return [field.alias or name for block in blocks for name, field in block.model_fields.items()]


def _explain(errors: list[ErrorDetails], key: Key, known: list[str]) -> str:
    first = errors[0]
    if first["type"] == "extra_forbidden":
        name = str(key[-1])
        if first["input"] is None and ":" in name:
            return f"unknown key {name!r}. Put a space after the colon."
        if first["input"] is None and name.isdigit():
            return f"unknown key {name!r}. Write decimals with a point, and lists in [brackets]."
        return f"unknown key {name!r}." + (
            did_you_mean(name, known) or f" The keys here are {listing(known)}."
        )
    if first["type"] == "missing":
        return "this is missing. Add it."
    for error in errors:
        if error["type"] == "value_error":
            return str(error["ctx"]["error"])
    wishes = dict.fromkeys(
        _PLAINER.get(error["type"], error["msg"].removeprefix("Input ")).removeprefix("should be ")
        for error in errors
    )
    given = "an empty value" if first["input"] is None else repr(first["input"])[:80]
    wanted = ", or ".join(wishes)
    hint = ""
    if first["type"] == "literal_error":
        choices = str(first["ctx"]["expected"]).split("'")[1::2]
        hint = did_you_mean(str(first["input"]), choices)
    if first["type"] == "too_short":
        return f"{given} {wanted}."
    return f"{given} should be {wanted}.{hint}"
