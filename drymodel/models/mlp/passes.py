"""Forward and backward passes over fixed rows, in blocks that stay in the processor's cache.

Arrays are (neurons, rows), so each elementwise loop runs along the rows. A layer's signal has a
last row of ones, which lets one matrix product add the biases too.
"""

from collections.abc import Iterator

import numpy as np

from drymodel.arrays import Array
from drymodel.models.mlp.activations import activate, slope
from drymodel.models.mlp.architecture import Architecture

BLOCK_ROWS = 1024
# Activations are kept between the passes up to this many; past it they are worked out again.
KEPT_ACTIVATIONS = 2**21


class Passes:
    """A network on given scaled inputs: an optim.regression.Surface."""

    def __init__(self, architecture: Architecture, x: Array) -> None:
        self.architecture, self._rows = architecture, len(x)
        self._point = np.empty(architecture.size)
        self.matrices = architecture.split(self._point)
        self._blocks: list[Block] = []
        kept_rows = KEPT_ACTIVATIONS // sum(architecture.neurons)
        self._kept = max(kept_rows // BLOCK_ROWS, 1)
        for start in range(0, len(x), BLOCK_ROWS):
            rows = slice(start, min(start + BLOCK_ROWS, len(x)))
            before = self._blocks[-1] if start and rows.stop - start == BLOCK_ROWS else None
            hidden = before.signals[1:] if before and len(self._blocks) > self._kept else None
            self._blocks.append(Block(self, x, rows, hidden, before.deltas if before else None))

    def outputs(self, point: Array) -> Array:
        self._point[:] = point
        outputs = np.empty(self._rows)
        for block in self._blocks:
            block.forward()
            np.dot(self.matrices[-1][0], block.signals[-1], out=outputs[block.rows])
        return outputs

    def blocks(self) -> Iterator["Block"]:
        for number, block in enumerate(self._blocks):
            if number >= self._kept:
                block.forward()
            block.backward()
            yield block


class Block:
    def __init__(
        self,
        passes: Passes,
        x: Array,
        rows: slice,
        hidden: list[Array] | None,
        deltas: list[Array] | None,
    ) -> None:
        """`hidden` and `deltas` are buffers to share with another block."""
        self.rows, self._matrices = rows, passes.matrices
        self._architecture = passes.architecture
        neurons, count = self._architecture.neurons, rows.stop - rows.start
        inputs = np.ones((x.shape[1] + 1, count))
        inputs[:-1] = x[rows].T
        self.signals = [inputs, *(hidden or [np.ones((width + 1, count)) for width in neurons])]
        # The derivative of the output by each hidden neuron's sum.
        self.deltas = deltas or [np.empty((width, count)) for width in neurons]
        self._layers = [
            (name, self._matrices[layer], self.signals[layer], self.signals[layer + 1][:-1])
            for layer, name in enumerate(self._architecture.activations)
        ]

    def forward(self) -> None:
        for name, matrix, fed, activations in self._layers:
            np.matmul(matrix, fed, out=activations)
            activate(name, activations)

    def backward(self) -> None:
        above = None
        for layer in range(len(self._layers) - 1, -1, -1):
            name, _, _, activations = self._layers[layer]
            delta, outgoing = self.deltas[layer], self._matrices[layer + 1][:, :-1].T
            slope(name, activations, delta)
            delta *= outgoing if above is None else outgoing @ above
            above = delta

    def gradient(self, slopes: Array) -> Array:
        parts = [
            (delta @ (fed * slopes).T).ravel()
            for delta, fed in zip(self.deltas, self.signals, strict=False)
        ]
        return np.concatenate([*parts, self.signals[-1] @ slopes])

    def jacobian(self, row_scale: Array | None, out: Array) -> None:
        *hidden, output = self._architecture.split(out)
        signals = self.signals if row_scale is None else [fed * row_scale for fed in self.signals]
        for part, delta, fed in zip(hidden, self.deltas, signals, strict=False):
            np.multiply(
                delta.astype(out.dtype, copy=False)[:, None],
                fed.astype(out.dtype, copy=False),
                out=part,
            )
        output[0] = signals[-1]
