"""The network as a smooth function of its centres, spreads and weights."""

from collections.abc import Iterator

import numpy as np

from drymodel.arrays import Array
from drymodel.models.rbf.network import LOG_HALF, distance_matrix, lift

BLOCK_ROWS = 1024
# A unit this far down is as good as zero; much further, float32 products turn subnormal and slow.
LEAST_EXPONENT = -30.0
# Found on simulated problems, where anything from 1 to 10 does about as well.
FREEDOM = 2.0


class Layout:
    """A point holds each centre's move, each spread's log ratio to the first, then the output.

    So a penalty on the point's length keeps the units near where k-means put them. Each part has
    its own unit, so that one penalty suits all three.
    """

    def __init__(self, centres: Array, spread: float, output: Array) -> None:
        self.centres, self.spread = centres, spread
        self.move_unit = FREEDOM * min(spread, 1.0)
        self.stretch_unit = FREEDOM
        self.weight_unit = float(np.sqrt(np.mean(output**2))) or 1.0
        self.start = np.concatenate(
            [np.zeros(centres.size + len(centres)), output / self.weight_unit]
        )

    def split(self, flat: Array) -> tuple[Array, Array, Array]:
        """Views of the three parts of an array whose first axis runs over the parameters."""
        moves, neurons = self.centres.size, len(self.centres)
        return (
            flat[:moves].reshape(*self.centres.shape, *flat.shape[1:]),
            flat[moves : moves + neurons],
            flat[moves + neurons :],
        )

    def unpack(self, point: Array) -> tuple[Array, Array, Array]:
        """Centres, spreads, and output weights with the bias last."""
        moves, stretches, output = self.split(point)
        return (
            self.centres + self.move_unit * moves,
            self.spread * np.exp(self.stretch_unit * stretches),
            self.weight_unit * output,
        )


class Units:
    """A network on given scaled inputs: an optim.regression.Surface, and its current Block."""

    def __init__(self, layout: Layout, x: Array) -> None:
        self._layout, self._lifted = layout, lift(x)
        self._blocks = [
            slice(start, min(start + BLOCK_ROWS, len(x))) for start in range(0, len(x), BLOCK_ROWS)
        ]

    def outputs(self, point: Array) -> Array:
        self._centres, spreads, output = self._layout.unpack(point)
        self._weights, self._rates = output[:-1], LOG_HALF / spreads[:, None] ** 2
        self._to_exponents = self._rates * distance_matrix(self._centres)
        outputs = np.empty(self._lifted.shape[1])
        for rows in self._blocks:
            self._activate(rows)
            outputs[rows] = self._weights @ self._activations + output[-1]
        return outputs

    def blocks(self) -> Iterator["Units"]:
        # The last block is still at hand.
        for rows in reversed(self._blocks):
            if rows != self.rows:
                self._activate(rows)
            yield self

    def _activate(self, rows: slice) -> None:
        self.rows = rows
        self._exponents = self._to_exponents @ self._lifted[:, rows]
        self._activations = np.exp(np.maximum(self._exponents, LEAST_EXPONENT))

    def gradient(self, slopes: Array) -> Array:
        layout = self._layout
        # Every derivative is a sum of activation x slope x one of the lifted inputs.
        moments = self._activations @ (self._lifted[:, self.rows] * slopes).T
        weights, totals = self._weights[:, None], moments[:, -1:]
        moves = (
            (2 * layout.move_unit)
            * self._rates
            * weights
            * (self._centres * totals - moments[:, :-2])
        )
        stretches = (
            (-2 * layout.stretch_unit) * self._weights * (self._to_exponents * moments).sum(axis=1)
        )
        output = layout.weight_unit * np.append(totals, slopes.sum())
        return np.concatenate([moves.ravel(), stretches, output])

    def jacobian(self, row_scale: Array | None, out: Array) -> None:
        layout, precision = self._layout, out.dtype
        moves, stretches, output = layout.split(out)
        output[:-1], output[-1] = self._activations, 1.0
        if row_scale is not None:
            output *= row_scale.astype(precision)
        pulls = output[:-1] * (-2 * self._weights[:, None]).astype(precision)
        output *= layout.weight_unit
        np.multiply(pulls, self._exponents.astype(precision), out=stretches)
        stretches *= layout.stretch_unit
        pulls *= (layout.move_unit * self._rates).astype(precision)
        x = self._lifted[:-2, self.rows].astype(precision)
        np.subtract(x, self._centres.astype(precision)[:, :, None], out=moves)
        moves *= pulls[:, None]
