"""The transfer functions, under MATLAB's names. They work in place, as they run every epoch."""

from typing import Literal

import numpy as np

from drymodel.arrays import Array

ActivationName = Literal["tansig", "logsig", "purelin", "relu"]


def activate(name: ActivationName, sums: Array) -> None:
    if name == "tansig":
        np.tanh(sums, out=sums)
    elif name == "logsig":
        # 1 / (1 + exp(-s)), in a form that cannot overflow.
        sums *= 0.5
        np.tanh(sums, out=sums)
        sums *= 0.5
        sums += 0.5
    elif name == "relu":
        np.maximum(sums, 0.0, out=sums)


def slope(name: ActivationName, activations: Array, out: Array) -> None:
    """The derivative, from the function's own values."""
    if name == "tansig":
        np.square(activations, out=out)
        np.subtract(1.0, out, out=out)
    elif name == "logsig":
        np.square(activations, out=out)
        np.subtract(activations, out, out=out)
    elif name == "relu":
        np.greater(activations, 0.0, out=out)
    else:
        out.fill(1.0)
