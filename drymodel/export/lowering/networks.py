"""The multilayer perceptron and the radial basis function network."""

from collections.abc import Callable

from drymodel.export.graph import Value, apply, constant
from drymodel.export.lowering.common import restored, scaled, squared_distances
from drymodel.models.mlp.network import Mlp
from drymodel.models.rbf.network import LOG_HALF, Rbf

_ACTIVATIONS: dict[str, Callable[[Value], Value]] = {
    "tansig": lambda sums: apply("tanh", sums),
    # Equal to 1 / (1 + exp(-s)), whose overflow would be an error in Excel.
    "logsig": lambda sums: 0.5 + 0.5 * apply("tanh", 0.5 * sums),
    "relu": lambda sums: apply("max", sums, 0.0),
    "purelin": lambda sums: sums,
}


def mlp(model: Mlp, x: Value) -> Value:
    signal = scaled(x, model.inputs)
    for number, layer in enumerate(model.layers, start=1):
        products = signal.times(layer.weights.T, f"weights{number}")
        sums = products + constant(layer.biases, f"biases{number}")
        signal = _ACTIVATIONS[layer.activation](sums).named(f"layer{number}")
    return restored(signal, model.target)


def rbf(model: Rbf, x: Value) -> Value:
    distances = squared_distances(scaled(x, model.inputs), model.centres)
    units = apply("exp", distances * constant(LOG_HALF / model.spreads**2, "decay"))
    return restored(units.named("units").times(model.weights) + model.bias, model.target)
