import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

from drymodel.physics.activation import by_temperature
from drymodel.physics.diffusivity import fit_series, fit_slope, moisture_ratio
from drymodel.physics.drying_time import common_ratio, energy_j, time_to

GEOMETRIES = ["slab", "cylinder", "sphere"]
N = np.arange(1, 401)[:, None]
BESSEL = special.jn_zeros(0, 400)[:, None]


def long_series(fourier, geometry):
    if geometry == "slab":
        odd = 2 * N - 1
        terms = 8 / (np.pi * odd) ** 2 * np.exp(-((np.pi * odd) ** 2) * fourier / 4)
    elif geometry == "sphere":
        terms = 6 / (np.pi * N) ** 2 * np.exp(-((np.pi * N) ** 2) * fourier)
    else:
        terms = 4 / BESSEL**2 * np.exp(-(BESSEL**2) * fourier)
    return np.where(fourier > 0, terms.sum(axis=0), 1)


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_ratio_and_slope_match_four_hundred_terms(geometry):
    fourier = np.append(0, np.geomspace(1e-4, 30, 90))
    above, below = (long_series(fourier * np.exp(step), geometry) for step in (1e-5, -1e-5))

    ratio, slope = moisture_ratio(fourier, geometry)

    assert_allclose(ratio, long_series(fourier, geometry), atol=1e-7)
    assert_allclose(slope, (above - below) / 2e-5, atol=1e-6)


@pytest.mark.parametrize("geometry", GEOMETRIES)
@pytest.mark.parametrize("last_fourier", [0.003, 0.3, 3])
def test_the_series_recovers_a_simulated_rate(geometry, last_fourier):
    time = np.linspace(0, 7200, 25)
    rate = last_fourier / 7200
    fit = fit_series(time, long_series(rate * time, geometry), geometry)
    assert fit.rate.value == pytest.approx(rate, rel=1e-5)


def test_the_series_finds_the_least_squares_of_a_curve_that_is_not_diffusion():
    time = np.linspace(0, 3, 30)
    ratio = np.exp(-(time**2.5))
    best = optimize.minimize_scalar(
        lambda rate: ((long_series(rate * time, "slab") - ratio) ** 2).sum(), (0.1, 1)
    )
    assert fit_series(time, ratio, "slab").rate.value == pytest.approx(best.x, rel=1e-6)


def test_the_interval_covers_the_simulated_rate_about_95_times_in_100():
    rng, time = np.random.default_rng(1), np.linspace(0, 1, 25)
    exact = long_series(0.8 * time, "slab")
    rates = [fit_series(time, rng.normal(exact, 0.01), "slab").rate for _ in range(300)]
    assert 0.92 <= np.mean([rate.lower < 0.8 < rate.upper for rate in rates]) <= 0.99


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_the_slope_method_is_right_once_one_term_is_left(geometry):
    time = np.linspace(0.3, 0.4, 9)
    slope = fit_slope(time, long_series(time, geometry), geometry)
    assert slope.value == pytest.approx(1, rel=2e-3)


def test_a_curve_that_does_not_fall_has_no_diffusivity():
    time, level = np.arange(5.0), np.ones(5)
    assert fit_series(time, level, "slab") is None
    assert fit_slope(time, level, "slab") is None


def test_activation_energy_and_its_interval_match_scipy():
    celsius = np.array([40.0, 40, 55, 70, 70, 85])
    rate = np.array([1.0, 1.2, 2.1, 3.3, 3.0, 5.5])
    line = stats.linregress(-1000 / (8.314462618 * (celsius + 273.15)), np.log(rate))

    energy = by_temperature(celsius, rate).energy

    assert energy.value == pytest.approx(line.slope)
    assert energy.upper - energy.value == pytest.approx(stats.t.ppf(0.975, 4) * line.stderr)


@pytest.mark.parametrize(
    ("lowest", "common"),
    [([0.1, 0.283, 0.2], 0.29), ([0.28], 0.28), ([0, -0.01], 0.05), ([0.1, 0.12, 0.9], 0.12)],
)
def test_the_common_ratio_is_one_that_every_whole_run_reaches(lowest, common):
    assert common_ratio(np.array(lowest)) == common


def test_time_and_energy_are_read_between_readings():
    time, ratio = np.array([0.0, 10, 20]), np.array([1, 0.6, 0.2])
    assert time_to(0.5, time, ratio) == pytest.approx(12.5)
    assert time_to(0.1, time, ratio) is None
    assert energy_j(time, np.array([100.0, 100, 0]), 15) == pytest.approx(1000 + 375)


def test_logging_more_often_does_not_hide_a_poor_fit():
    def width(readings):
        time = np.linspace(0, 2, readings)
        rate = fit_series(time, np.exp(-(time**1.5)), "slab").rate
        return np.log(rate.upper / rate.lower)

    assert width(3000) > 0.7 * width(30)
