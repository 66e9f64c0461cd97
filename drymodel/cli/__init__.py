"""The command line: parse the call, run one workflow, print its result."""

import sys
from collections.abc import Sequence

from drymodel.errors import InputError


def main(arguments: Sequence[str]) -> None:
    from drymodel.cli.app import app

    try:
        app(args=arguments, prog_name="drymodel")
    except InputError as error:
        _fail(str(error))
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _fail(
            f"{place}{error.strerror or error}. Check the name, close the file if it is open in "
            "another program, and see that the disk has room."
        )
    except MemoryError:
        _fail("there is not enough memory. Use fewer rows, a smaller model, or --jobs 1.")


def _fail(message: str) -> None:
    print(f"Error: {message}", file=sys.stderr)
    raise SystemExit(2)
