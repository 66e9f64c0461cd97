"""The command line: parse the call, run one workflow, print its result."""

import atexit
import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence

from drymodel.errors import InputError


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:
        _own_the_process()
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


def _own_the_process() -> None:
    # Fits use one BLAS thread, so starting more when numpy loads would be time lost.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # Looking for cycles among freshly imported modules, and again on leaving, is a fifth of a short
    # command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    # Leave as after Ctrl-C, with the half-written folder removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A Windows pipe may not be able to spell a column's name.
            stream.reconfigure(errors="replace")


def _fail(message: str) -> None:
    print(f"Error: {message}", file=sys.stderr)
    raise SystemExit(2)
