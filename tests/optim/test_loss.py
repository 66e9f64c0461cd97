import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime, minimize_scalar
from scipy.special import huber

from drymodel.optim.loss import HuberLoss, make_loss, prediction_error


@pytest.mark.parametrize("pace", [None, 0.9])
@pytest.mark.parametrize("name", ["squared", "relative", "huber"])
def test_gradients_match_finite_differences(name, pace):
    rng = np.random.default_rng(0)
    observed, residuals = np.append(rng.normal(size=19), 0.0), rng.standard_t(2, 20)
    loss = make_loss(name, observed, 3.0, pace)
    loss.advance(residuals)
    expected = approx_fprime(residuals, loss.value, 1e-7)
    assert_allclose(loss.gradient(residuals), expected, rtol=1e-4, atol=1e-5)


def test_relative_error_is_on_the_users_own_values_and_leaves_out_zeros():
    observed, predicted = np.array([10.0, 0.0, -4.0]), np.array([11.0, 5.0, -5.0])
    assert prediction_error("relative", observed, predicted) == pytest.approx((0.1 + 0.25) / 2)
    in_scaled_units = make_loss("relative", observed, unit=7.0).value((predicted - observed) / 7)
    assert in_scaled_units == pytest.approx(0.35, abs=3e-4)


def test_a_sharpening_loss_only_falls_and_ends_as_the_relative_loss():
    observed, residuals = np.array([1.0, 2.0, 3.0]), np.array([0.9, -2.0, 0.0])
    loss, values = make_loss("relative", observed, pace=0.9), []
    while loss.advance(residuals):
        values.append(loss.value(residuals))
    assert np.all(np.diff(values) < 0)
    assert values[-1] == make_loss("relative", observed).value(residuals)


@given(st.integers(0, 10**6), st.integers(1, 60))
def test_huber_takes_the_noise_level_that_a_numerical_search_finds(seed, rows):
    residuals = np.random.default_rng(seed).standard_t(1.5, rows)

    def total(log_noise):
        noise = np.exp(log_noise)
        return noise * (rows * 0.7101645 + 2 * huber(1.345, residuals / noise).sum())

    least = minimize_scalar(total, bounds=(-20, 20), options={"xatol": 1e-9}).fun
    assert HuberLoss().value(residuals) == pytest.approx(least**2 / (4 * rows * 0.7101645))


def test_huber_stays_finite_where_rows_are_met_exactly():
    for residuals in (np.zeros(5), np.array([0, 0, 0, 0, 1.0])):
        assert np.isfinite(HuberLoss().gradient(residuals)).all()


@pytest.mark.parametrize("name", ["squared", "relative", "huber"])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_predictions_that_are_not_finite_score_worst(name, bad):
    assert prediction_error(name, np.ones(3), np.array([1.0, bad, 2.0])) == np.inf
