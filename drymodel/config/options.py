"""The reading options of a command that takes a file with no config."""

from pydantic import ValidationError

from drymodel.data.spec import FileOptions
from drymodel.errors import InputError


def file_options(sheet: str | None, decimal: str | None, encoding: str | None) -> FileOptions:
    try:
        return FileOptions.model_validate(
            {"sheet": sheet, "decimal": decimal, "encoding": encoding}
        )
    except ValidationError as invalid:
        error = invalid.errors()[0]
        cause = error["msg"].removeprefix("Value error, ")
        raise InputError(f"--{error['loc'][0]} {error['input']}: {cause}") from None
