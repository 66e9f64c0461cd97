"""Learn the kernel's settings: the peak of their posterior, in a fixed number of steps."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from drymodel.arrays import Array, Indices
from drymodel.models.gaussian_process.likelihood import Rows, Settings, Warp, misfit

ROUGH_BLOCK = 250
FINE_BLOCK = 1_100
ROUGH_STEPS = 60
FINE_STEPS = 45


class Prior:
    """A setting is unit * sinh(t), with t normal about 0.

    Small settings can so reach zero, which switches an input off, and large ones move by ratios.
    The stretch, which must stay positive, is exp(t).
    """

    def __init__(self, columns: int) -> None:
        each, share = np.ones(columns), columns**-0.5
        #        start, unit, spread of t, largest t
        parts = Settings(
            stretch=np.multiply.outer(each, [1.0, 1.0, 1.0, 4.0]),
            shift=np.multiply.outer(each, [0.0, 1.0, 0.7, 3.0]),
            line=np.multiply.outer(each, [0.5 * share, 0.3 * share, 1.5, 6.0]),
            curve=np.multiply.outer(each, [0.1 * share, 0.05 * share, 1.5, 6.0]),
            gains=np.array(
                [
                    np.multiply.outer(each, [1.5 * share, 0.3 * share, 1.5, 7.0]),
                    np.multiply.outer(each, [4.0 * share, 0.6 * share, 2.0, 9.0]),
                ]
            ),
            size=np.array([[0.8, 0.2, 2.0, 5.5], [0.3, 0.03, 2.5, 6.5]]),
            group=np.array([[0.2, 0.05, 3.0, 4.0]]),
            noise=np.array([[0.3, 0.001, 10.0, 8.0]]),
        )
        start, self._unit, self._spread, self._largest = parts.flat().reshape(-1, 4).T
        self._layout = Settings._make(part[..., 0] for part in parts)
        self._stretches = slice(columns)
        self.start: Array = np.arcsinh(start / self._unit)
        self.start[self._stretches] = 0.0

    def settings(self, t: Array) -> Settings:
        flat = self._unit * np.sinh(t)
        flat[self._stretches] = np.exp(t[self._stretches])
        return self._layout.like(flat)

    def climb(self, start: Array, data: Rows, blocks: Sequence[Indices], steps: int) -> Array:
        def objective(t: Array) -> tuple[float, Array]:
            settings = self.settings(t)
            value, gradient = misfit(settings, data, blocks)
            by_t = self._unit * np.cosh(t)
            by_t[self._stretches] = settings.stretch
            pull = t / self._spread**2
            return (value + 0.5 * t @ pull) / scale, (gradient * by_t + pull) / scale

        # With bounds the first step is the gradient itself, which must be of a modest length.
        scale = sum(map(len, blocks)) / 4
        options = {"maxfun": steps, "maxiter": steps, "maxcor": 30, "ftol": 1e-5, "maxls": 8}
        bounds = np.column_stack([-self._largest, self._largest])
        found: Array = minimize(
            objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        ).x
        return found


def learn_settings(data: Rows, rng: np.random.Generator) -> Settings:
    """First on small random blocks, which are cheap; then on large blocks of neighbours."""
    count, columns = data.inputs.shape
    prior = Prior(columns)
    shuffled = rng.permutation(count)
    if count <= 1.5 * ROUGH_BLOCK:
        return prior.settings(prior.climb(prior.start, data, [shuffled], ROUGH_STEPS + 20))
    blocks = np.array_split(shuffled, -(-count // ROUGH_BLOCK))[:8]
    rough = prior.climb(prior.start, data, blocks, ROUGH_STEPS // 2)
    # Halfway back to the start: a part switched off for few rows may be of use with many.
    rough = np.where(np.abs(rough) < prior.start / 2, prior.start / 2, rough)
    settings = prior.settings(rough)
    reach = np.linalg.norm(settings.gains * settings.size[:, None], axis=0)
    blocks = _neighbourhoods(Warp(data.inputs, settings).points * reach, shuffled)
    return prior.settings(prior.climb(rough, data, blocks, FINE_STEPS))


def _neighbourhoods(points: Array, rows: Indices) -> list[Indices]:
    """Cut the rows along their widest direction until each part fits a block."""
    parts = -(-len(rows) // FINE_BLOCK)
    if parts == 1:
        return [rows]
    widest = points[rows].std(axis=0).argmax()
    ordered = rows[np.argsort(points[rows, widest], kind="stable")]
    cut = len(rows) * (parts // 2) // parts
    return _neighbourhoods(points, ordered[:cut]) + _neighbourhoods(points, ordered[cut:])
