import warnings

import numpy as np
import pytest
import scipy.signal

from qcircsim import hmc
from qcircsim.hmc.diagnostics import diagnose

with warnings.catch_warnings(action="ignore", category=FutureWarning):
    import arviz


def autoregression(memory, shape):
    noise = np.random.default_rng(0).standard_normal(shape)
    return scipy.signal.lfilter([1], [1, -memory], noise, axis=1)


@pytest.mark.parametrize("memory", [-0.5, 0, 0.9])
@pytest.mark.parametrize("length", [600, 601])
def test_the_diagnostics_are_those_of_arviz(memory, length):
    draws = np.exp(autoregression(memory, (3, length, 4)) / 3).round(2)
    draws[0, :, 0] *= 1.05
    data, ours = arviz.convert_to_dataset(draws), diagnose(draws)
    np.testing.assert_allclose(ours.r_hat, arviz.rhat(data).x, rtol=1e-3)
    np.testing.assert_allclose(ours.ess, arviz.ess(data).x, rtol=0.03)
    np.testing.assert_allclose(ours.tail_ess, arviz.ess(data, method="tail").x, rtol=0.03)
    np.testing.assert_allclose(ours.standard_error, arviz.mcse(data).x, rtol=0.03)


def test_the_effective_size_of_an_autoregression():
    sizes = hmc.effective_sample_size(autoregression(0.6, (4, 20_000, 2)))
    np.testing.assert_allclose(sizes, 80_000 * 0.4 / 1.6, rtol=0.08)


def test_conversion_to_arviz():
    result = hmc.sample(lambda x: (-x @ x / 2, -x), np.zeros(3), chains=2, draws=400, seed=1)
    data = result.to_arviz("theta")
    np.testing.assert_array_equal(data.posterior.theta, result.draws)
    np.testing.assert_allclose(arviz.bfmi(data), result.energy_mixing, rtol=0.05)
    assert not data.sample_stats.diverging.any()


def test_the_kl_divergence_is_the_papers_expression():
    rng = np.random.default_rng(1)
    (factor, estimate), (mean, center) = rng.normal(size=(2, 3, 3)), rng.normal(size=(2, 3))
    moments = hmc.Moments(10, center, (estimate**2).sum(axis=1), estimate)
    precision = np.linalg.inv(factor @ factor.T)
    ratio, shift = precision @ moments.covariance, mean - center
    expected = (np.trace(ratio) + shift @ precision @ shift - 3 - np.log(np.linalg.det(ratio))) / 2
    assert moments.kl_to_gaussian(mean, factor) == pytest.approx(expected)
