import importlib

import numpy as np
import pytest
import scipy.special

from experiments import airy, airy_errors
from qcircsim import hmc


@pytest.mark.parametrize(
    "name", ["airy_errors", "airy_modes", "gaussian_convergence", "walk_ablation"]
)
def test_each_script_draws_its_figure(name, tmp_path):
    importlib.import_module(f"experiments.{name}").main(quick=True, output=tmp_path)
    assert (tmp_path / f"{name}.png").stat().st_size > 10_000


def test_the_airy_spectrum_is_exact_to_round_off():
    values, modes = airy.airy_modes(150)
    assert airy_errors.relative_errors(values, np.array([1, 2, 3, 30, 100, 149, 150])).max() < 1e-13
    np.testing.assert_allclose(values, -scipy.special.ai_zeros(150)[0], rtol=1e-11)
    x = np.linspace(0, 20, 50)
    expected = scipy.special.airy(x - values[4])[0] / scipy.special.airy(-values[4])[1]
    np.testing.assert_allclose(modes[4](x), expected, atol=1e-9)


def test_the_airy_posterior_has_its_closed_form():
    posterior = airy.SpectrumPosterior.simulated(airy.airy_modes(150)[0], airy_errors.TRUTH)
    moments = hmc.sample(posterior, [1, 0], draws=4000, seed=2).moments
    # For independent draws, 2 n KL follows a chi-square law with 5 degrees of freedom.
    assert 2 * 4000 * moments.kl_to_gaussian(*posterior.closed_form()) < 20
