"""A network's shape, and how its weights lie in the one vector that trainers move."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from drymodel.arrays import Array
from drymodel.models.mlp.activations import ActivationName
from drymodel.models.mlp.network import Layer


@dataclass(frozen=True)
class Architecture:
    inputs: int
    neurons: tuple[int, ...]
    activations: tuple[ActivationName, ...]  # Of the hidden layers.

    @cached_property
    def shapes(self) -> list[tuple[int, int]]:
        """Of each layer's matrix, the output's included. The last column holds the biases."""
        return [(out, fed + 1) for fed, out in pairwise((self.inputs, *self.neurons, 1))]

    @property
    def size(self) -> int:
        return sum(neurons * fed for neurons, fed in self.shapes)

    def split(self, flat: Array) -> list[Array]:
        """Views of each layer's part of an array whose first axis runs over the weights."""
        parts, start = [], 0
        for neurons, fed in self.shapes:
            parts.append(flat[start : start + neurons * fed].reshape(neurons, fed, *flat.shape[1:]))
            start += neurons * fed
        return parts

    def layers(self, point: Array) -> tuple[Layer, ...]:
        activations: tuple[ActivationName, ...] = (*self.activations, "purelin")
        return tuple(
            Layer(weights=matrix[:, :-1], biases=matrix[:, -1], activation=activation)
            for matrix, activation in zip(self.split(point), activations, strict=True)
        )

    def start(self, targets: Array, rng: np.random.Generator) -> Array:
        """Nguyen and Widrow (1990): the neurons' steep parts share out the range of the inputs."""
        point = np.empty(self.size)
        *hidden, output = self.split(point)
        for matrix, activation in zip(hidden, self.activations, strict=True):
            neurons, fed = len(matrix), matrix.shape[1] - 1
            directions = rng.normal(size=(neurons, fed))
            matrix[:, :-1] = directions / np.linalg.norm(directions, axis=1, keepdims=True)
            matrix[:, -1] = np.linspace(-1, 1, neurons) if neurons > 1 else 0.0
            if activation in ("tansig", "logsig"):
                matrix *= 0.7 * neurons ** (1 / fed) * (2 if activation == "logsig" else 1)
            else:
                # At a bias of -1 a relu may be off for every row, and never learn.
                matrix[:, -1] *= 0.5
        output[:] = rng.uniform(-1, 1, output.shape) * targets.std() / np.sqrt(output.size)
        output[0, -1] = targets.mean()
        for before, matrix in zip(self.activations, [*hidden[1:], output], strict=True):
            if before == "logsig":
                # Its range is [0, 1], not [-1, 1].
                matrix[:, -1] -= matrix[:, :-1].sum(axis=1)
                matrix[:, :-1] *= 2
        return point
