"""Fit a Gaussian process, with its predictions for left-out folds."""

import numpy as np
from scipy.linalg import blas, lapack

from drymodel.arrays import Array, Indices
from drymodel.models.gaussian_process import likelihood
from drymodel.models.gaussian_process.likelihood import SHAPES, Rows, Settings, Warp
from drymodel.models.gaussian_process.model import GaussianProcess, KernelTerm, kernel
from drymodel.models.gaussian_process.tuning import learn_settings
from drymodel.models.samples import Samples
from drymodel.models.scaling import NUMERIC, InputScaling
from drymodel.models.useful_columns import useful_columns
from drymodel.models.warping import gentle_warp

# Decimals of the saved centres: half the file, and far finer than any measurement.
_DECIMALS = 7
# A part smaller than this share of the noise is left out of the model.
_NEGLIGIBLE = 0.02


class Posterior:
    """The process given the training rows. It holds a rows × rows matrix."""

    def __init__(self, train: Samples, rng: np.random.Generator) -> None:
        self._y = train.y
        self._mean, self._spread = float(train.y.mean()), float(train.y.std()) or 1.0
        self._scaling = _starting_warps(train)
        units = train.units()
        data = Rows(
            self._scaling.apply(train.x),
            (train.y - self._mean) / self._spread,
            groups=units if units.max() + 1 < len(train) and train.curves is None else None,
            noisiness=np.ones(len(train)),
        )
        self._settings = settings = _pruned(learn_settings(data, rng))
        self._warp = warp = Warp(data.inputs, settings)
        self._design = likelihood.features(warp.points, likelihood.bumps(warp.points)[0], settings)
        self._centres = (warp.points * settings.gains[:, None, :]).round(_DECIMALS)
        self._factor = self._factorise(data)
        self._alpha = lapack.dpotrs(self._factor, data.y, lower=1)[0]

    def _factorise(self, data: Rows) -> Array:
        count, settings = len(data.y), self._settings
        covariance = np.zeros((count, count))
        noise = data.noise_variance(settings, np.arange(count))
        while True:
            # Only the upper triangle, in strips, so that nothing else of this size is made.
            for start in range(0, count, 64):
                rows, onward = slice(start, start + 64), slice(start, None)
                strip = self._design[rows] @ self._design[onward].T
                for shape, size, z in zip(SHAPES, settings.size, self._centres, strict=True):
                    strip += size**2 * kernel(shape, z[rows], z[onward])[0]
                if data.groups is not None:
                    strip += settings.group**2 * (data.groups[rows, None] == data.groups[onward])
                covariance[rows, onward] = strip
            covariance.flat[:: count + 1] += noise
            factor: Array
            factor, failed = lapack.dpotrf(covariance.T, lower=1, overwrite_a=1)
            if not failed:
                return factor
            noise = noise * 10

    def left_out(self, folds: Indices) -> Array:
        """Each fold as predicted from the others with the same settings. Uses up the matrix."""
        root = lapack.dtrtri(self._factor, lower=1, overwrite_c=1)[0]
        del self._factor
        errors = np.empty(len(folds))
        for fold in np.unique(folds):
            rows = np.flatnonzero(folds == fold)
            precision = blas.dsyrk(1.0, root[:, rows], trans=1, lower=1)
            errors[rows] = lapack.dposv(precision, self._alpha[rows], lower=1, overwrite_a=1)[1]
        return self._y - self._spread * errors

    def model(self) -> GaussianProcess:
        """Fold the warps' ranges and the target's scale into the saved numbers."""
        settings, warp, start = self._settings, self._warp, self._scaling
        alpha = self._alpha * self._spread
        width = start.width
        weights = alpha @ self._design
        slopes = weights[1 : 1 + width] * settings.line / warp.half_range
        heights = weights[1 + width :].reshape(width, -1) * settings.curve[:, None]
        terms = []
        for shape, size, gains, centres in zip(
            SHAPES, settings.size, settings.gains / warp.half_range, self._centres, strict=True
        ):
            used = np.flatnonzero(gains)
            if size:
                # Rows that this kernel cannot tell apart share one centre.
                distinct, which = np.unique(centres[:, used], axis=0, return_inverse=True)
                shift = (gains * warp.middle)[used]
                terms.append(
                    KernelTerm(
                        shape=shape,
                        columns=used,
                        gains=gains[used],
                        centres=(distinct + shift.round(_DECIMALS)).round(_DECIMALS),
                        coefficients=np.bincount(which.ravel(), alpha) * size**2,
                    )
                )
        for column in np.flatnonzero(settings.curve):
            gain = likelihood.BUMP_GAIN / warp.half_range[column]
            terms.append(
                KernelTerm(
                    shape="gaussian",
                    columns=np.array([column]),
                    gains=np.array([gain]),
                    centres=likelihood.BUMP_CENTRES[:, None] + gain * warp.middle[column],
                    coefficients=heights[column],
                )
            )
        return GaussianProcess(
            scaling=InputScaling(
                source=start.source,
                level=start.level,
                centre=start.centre + settings.shift / np.where(start.gain, start.gain, 1.0),
                gain=start.gain * settings.stretch,
            ),
            constant=self._mean + weights[0] - slopes @ warp.middle,
            slopes=slopes,
            terms=tuple(terms),
        )


def _starting_warps(train: Samples) -> InputScaling:
    plain = useful_columns(train)
    centre, gain = plain.centre.copy(), plain.gain.copy()
    for column in np.flatnonzero((plain.level == NUMERIC) & (plain.gain != 0)):
        centre[column], scale = gentle_warp(train.x[:, plain.source[column]])
        gain[column] = 1 / scale
    return InputScaling(source=plain.source, level=plain.level, centre=centre, gain=gain)


def _pruned(settings: Settings) -> Settings:
    least = _NEGLIGIBLE * abs(settings.noise[0])
    gains = settings.gains * (np.abs(settings.gains * settings.size[:, None]) > least)
    return settings._replace(
        curve=settings.curve * (np.abs(settings.curve) > least),
        gains=gains,
        size=settings.size * gains.any(axis=1),
    )
