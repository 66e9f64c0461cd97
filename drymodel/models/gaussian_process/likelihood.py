"""The kernel's settings, and the marginal likelihood with its gradient by which they are learnt.

The covariance of two rows is the sum of a constant, a straight line and a free curve in each
input, kernels over all inputs with a length for each, an offset shared within a group, and noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import blas, lapack

from drymodel.arrays import Array, Indices
from drymodel.models.gaussian_process.model import Shape, kernel

SHAPES: tuple[Shape, ...] = ("gaussian", "matern")
# Each input's own curve is a sum of Gaussian bumps along its range, [-1, 1].
BUMP_GAIN = 4.0
BUMP_CENTRES = np.linspace(-1, 1, 9) * BUMP_GAIN
# As a share of the target's variance; it keeps the covariance positive definite.
LEAST_NOISE = 1e-7


class Settings(NamedTuple):
    """All that is learnt. Sizes are standard deviations, for a target whose own is 1."""

    stretch: Array  # (columns,): an input is warped to asinh(stretch * (value - shift))
    shift: Array  # (columns,)
    line: Array  # (columns,)
    curve: Array  # (curved columns,)
    gains: Array  # (kernels, columns): inverse lengths
    size: Array  # (kernels,)
    group: Array  # (1,)
    noise: Array  # (1,)

    @classmethod
    def zeros(cls, columns: int, curved: int) -> Self:
        kernels = len(SHAPES)
        shapes = [columns, columns, columns, curved, (kernels, columns), kernels, 1, 1]
        return cls._make(map(np.zeros, shapes))

    def flat(self) -> Array:
        return np.concatenate([part.ravel() for part in self])

    def like(self, flat: Array) -> "Settings":
        ends = np.cumsum([part.size for part in self])
        return Settings._make(
            flat[end - part.size : end].reshape(part.shape)
            for part, end in zip(self, ends, strict=True)
        )


@dataclass(frozen=True)
class Rows:
    inputs: Array  # (rows, columns), before the warp
    y: Array  # With mean 0 and variance 1.
    groups: Indices | None
    curved: Indices  # The columns with enough values to have a curve of their own.
    doubt: Array  # Variance added to the noise of a row that looks like an outlier.

    def noise_variance(self, settings: Settings, rows: Indices) -> Array:
        variance: Array = settings.noise**2 + self.doubt[rows] + LEAST_NOISE
        return variance


class Warp:
    """The warped inputs, each brought to [-1, 1]."""

    def __init__(self, inputs: Array, settings: Settings) -> None:
        self._stretch = settings.stretch
        self._shifted = np.vstack([inputs, inputs.min(axis=0), inputs.max(axis=0)]) - settings.shift
        bent = np.arcsinh(self._shifted * settings.stretch)
        self.middle: Array = (bent[-1] + bent[-2]) / 2
        self.half_range: Array = (bent[-1] - bent[-2]) / 2
        self.half_range[self.half_range == 0] = 1.0
        self.points: Array = (bent[:-2] - self.middle) / self.half_range

    def pull_back(self, by_point: Array) -> tuple[Array, Array]:
        """Turn a gradient by the points into those by stretch and shift."""
        total, moment = by_point.sum(axis=0), (by_point * self.points).sum(axis=0)
        by_bent = np.vstack([by_point, (moment - total) / 2, -(moment + total) / 2])
        by_bent /= self.half_range * np.hypot(1, self._shifted * self._stretch)
        return (by_bent * self._shifted).sum(axis=0), -self._stretch * by_bent.sum(axis=0)


def bumps(points: Array) -> tuple[Array, Array]:
    """Heights and slopes, each (rows, columns, bumps)."""
    offsets = BUMP_CENTRES - BUMP_GAIN * points[:, :, None]
    heights = np.exp(-0.5 * offsets**2)
    return heights, heights * offsets * BUMP_GAIN


def features(points: Array, heights: Array, settings: Settings) -> Array:
    """F, such that F F' is the covariance of the constant, the lines and the curves."""
    curves = (heights * settings.curve[:, None]).reshape(len(points), -1)
    return np.column_stack([np.ones(len(points)), points * settings.line, curves])


def misfit(settings: Settings, data: Rows, blocks: Sequence[Indices]) -> tuple[float, Array]:
    """Minus the log marginal likelihood, with blocks taken as independent, and its gradient."""
    warp = Warp(data.inputs, settings)
    gradient = np.zeros_like(settings.flat())
    by = settings.like(gradient)
    by_point = np.zeros_like(warp.points)
    total = 0.0
    for rows in blocks:
        block = Block(settings, data, rows, warp.points[rows])
        by_point[rows] = _add_gradient(block, settings, data, warp.points[rows], by)
        total += block.misfit
    by.stretch[:], by.shift[:] = warp.pull_back(by_point)
    return total, gradient


class Block:
    """Some rows' covariance, inverted. LinAlgError if rounding has left it without an inverse."""

    def __init__(self, settings: Settings, data: Rows, rows: Indices, points: Array) -> None:
        self.heights, self.slopes = bumps(points[:, data.curved])
        self.design = features(points, self.heights, settings)
        # LAPACK uses the lower triangle in column order; a symmetric matrix's .T is in that order.
        covariance = blas.dsyrk(1.0, self.design.T, trans=1, lower=1)
        self.scaled = points * settings.gains[:, None, :]
        self.kernels = [kernel(shape, z, z) for shape, z in zip(SHAPES, self.scaled, strict=True)]
        for size, (values, _) in zip(settings.size, self.kernels, strict=True):
            blas.daxpy(values.ravel(), covariance.T.ravel(), a=size**2)
        if data.groups is not None:
            self.together = data.groups[rows, None] == data.groups[rows]
            np.add(covariance.T, settings.group**2, out=covariance.T, where=self.together)
        covariance.T.flat[:: len(rows) + 1] += data.noise_variance(settings, rows)

        factor, failed = lapack.dpotrf(covariance, lower=1, overwrite_a=1)
        if failed:
            raise np.linalg.LinAlgError
        self.alpha: Array = lapack.dpotrs(factor, data.y[rows], lower=1)[0]
        self.misfit = float(0.5 * data.y[rows] @ self.alpha + np.log(factor.diagonal()).sum())
        self.inverse: Array = lapack.dpotri(factor, lower=1, overwrite_c=1)[0]


def _add_gradient(
    block: Block, settings: Settings, data: Rows, points: Array, by: Settings
) -> Array:
    """Add to the gradients in `by`, and return the one by the points. Uses up the block."""
    count, columns = points.shape
    # d misfit = sum(W * dK) / 2, with W = inverse(K) - alpha alpha'.
    w = blas.dsyr(-1.0, block.alpha, a=block.inverse, lower=1, overwrite_a=1)
    trace = w.trace()
    by.noise[:] += settings.noise * trace
    if data.groups is not None:
        by.group[:] += settings.group * (2 * w.T.sum(where=block.together) - trace)

    by_design = blas.dsymm(1.0, w, block.design, lower=1)
    by_line = by_design[:, 1 : 1 + columns]
    by_curve = by_design[:, 1 + columns :].reshape(block.heights.shape)
    by.line[:] += np.einsum("ij,ij->j", by_line, points)
    by.curve[:] += np.einsum("ijk,ijk->j", by_curve, block.heights)
    by_point: Array = by_line * settings.line
    by_point[:, data.curved] += np.einsum("ijk,ijk->ij", by_curve, block.slopes) * settings.curve

    for number, (z, (values, steepness)) in enumerate(
        zip(block.scaled, block.kernels, strict=True)
    ):
        size = settings.size[number]
        by.size[number] += size * (2 * np.vdot(w.T, values) - trace)
        steepness *= w.T
        pulls = blas.dsymm(size**2, steepness.T, np.column_stack([z, np.ones(count)]), lower=1)
        by_z = pulls[:, :-1] - pulls[:, -1:] * z
        by.gains[number] += np.einsum("ij,ij->j", by_z, points)
        by_point += by_z * settings.gains[number]
    return by_point
