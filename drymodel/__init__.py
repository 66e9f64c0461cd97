"""Fit, compare and honestly score models of drying curves and drilling-fluid data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from drymodel.errors import InputError
from drymodel.version import __version__

if TYPE_CHECKING:
    from drymodel.runs.run import Run
    from drymodel.workflows.runs import load_run
    from drymodel.workflows.train import train

__all__ = ["InputError", "Run", "__version__", "load_run", "train"]

# Imported on first use, so that `drymodel --help` need not wait for numpy and pandas.
_HOMES = {"Run": "runs.run", "load_run": "workflows.runs", "train": "workflows.train"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'drymodel' has no attribute {name!r}")
    return getattr(import_module(f"drymodel.{_HOMES[name]}"), name)
