import warnings

import numpy as np
import pytest
import scipy.stats

import qcircsim as qs
from experiments.targets import Banana, Funnel, Gaussian, LogisticRegression, StudentT, efficiency
from qcircsim import hmc

# Many chains in one array make these tests fast.
BATCH = {"chains": 40, "vectorized": True, "warmup": 100, "seed": 1}


def standard_normal(x):
    return -(x * x).sum(-1) / 2, -x


def assert_means(values, expected):
    errors = values.std(axis=(0, 1)) / np.sqrt(hmc.effective_sample_size(values))
    assert np.all(np.abs(values.mean(axis=(0, 1)) - expected) < 4 * errors)


@pytest.mark.parametrize(("dim", "least"), [(10, 0.22), (50, 0.14), (150, 0.10)])
def test_rotated_gaussians_take_few_gradients(dim, least):
    target = Gaussian.ill_conditioned(dim, 1e6, rotated=True)
    result = hmc.sample(target, np.ones(dim), seed=dim)
    assert min(efficiency(result.draws, result.gradients)) > 2 * least


@pytest.mark.parametrize(
    ("condition", "rotated", "metric"),
    [
        (1e65, False, "auto"),
        (1e65, False, "diagonal"),
        (1e24, True, "auto"),
        (100, True, "diagonal"),
    ],
)
def test_the_kl_divergence_is_near_that_of_independent_draws(condition, rotated, metric):
    target = Gaussian.ill_conditioned(30, condition, rotated=rotated)
    mean = 5 * target.factor @ np.ones(30) if rotated else 5 * target.factor
    result = hmc.sample(lambda x: target(x - mean), np.zeros(30), metric=metric, seed=2)
    assert 0.7 < result.moments.kl_to_gaussian(mean, target.factor) / target.kl_floor(1000) < 2


def test_a_student_t():
    target = StudentT(Gaussian.ill_conditioned(4, 1e4, rotated=True), 7)
    draws = target.shape.whiten(hmc.sample(target, np.ones(4), **BATCH).draws)
    assert_means(np.dstack([draws, draws**2]), [0] * 4 + [7 / 5] * 4)
    assert_means(1.0 * (draws > scipy.stats.t(7).isf(0.01)), 0.01)


def test_a_logistic_regression_agrees_with_quadrature():
    target = LogisticRegression.synthetic(2, 25)
    draws = hmc.sample(target, [3, 3], draws=400, **BATCH).draws
    axes = (np.linspace(-12, 12, 201)[:, None] * draws.std(axis=(0, 1)) + draws.mean(axis=(0, 1))).T
    grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    weights = np.exp(target(grid)[0])
    expected = weights @ np.hstack([grid, grid**2]) / weights.sum()
    assert_means(np.dstack([draws, draws**2]), expected)


def test_a_banana_gets_longer_trajectories():
    result = hmc.sample(Banana(), [0, 0], draws=400, **BATCH)
    assert_means(np.dstack([result.draws, result.draws**2]), [0, 0, 100, 19])
    assert result.duration > np.pi


def test_a_funnel_is_reported():
    with pytest.warns(hmc.MixingWarning, match="funnel"):
        result = hmc.sample(Funnel(), np.ones(10), draws=300, warmup=200, seed=1)
    assert not result.converged
    assert "NOT CONVERGED" in repr(result)


@pytest.mark.parametrize("initial", [[0.0], [[6.0], [-6.0]]])
def test_separate_modes_are_reported(initial):
    def two_modes(x):
        return np.logaddexp(6 * x, -6 * x).sum() - x @ x / 2, 6 * np.tanh(6 * x) - x

    with pytest.warns(hmc.MixingWarning, match=r"R-hat of x\[0\]"):
        hmc.sample(two_modes, initial, chains=2, draws=200, warmup=100, seed=1)


def test_a_hard_edge_is_respected_and_reported():
    def half_normal(x):
        return np.where(x[:, 0] > 0, -(x[:, 0] ** 2) / 2, -np.inf), -x

    with pytest.warns(hmc.MixingWarning, match="diverged"):
        result = hmc.sample(half_normal, [1.0], draws=200, **BATCH)
    assert_means(result.draws, np.sqrt(2 / np.pi))


@pytest.mark.parametrize("draws", [1, 40])
def test_too_few_draws_are_reported(draws):
    with pytest.warns(hmc.MixingWarning, match="too few|more draws"):
        hmc.sample(standard_normal, [0], draws=draws, seed=1)


def test_noise_in_a_dense_metric_is_dropped():
    def independent(x):
        return (x - np.exp(x)).sum(-1), 1 - np.exp(x)

    with warnings.catch_warnings(action="ignore", category=hmc.MixingWarning):
        auto, dense = (
            hmc.sample(
                independent, np.zeros(100), draws=100, metric=metric, **BATCH | {"chains": 10}
            )
            for metric in ("auto", "dense")
        )
    assert auto.ess.mean() > 1.2 * dense.ess.mean()


@pytest.mark.parametrize(("dim", "metric"), [(3, "dense"), (1100, "auto")])
def test_thinning_keeps_the_moments_of_every_iteration(dim, metric):
    def run(**options):
        target = Gaussian.ill_conditioned(dim, 1e4, rotated=dim == 3)
        with warnings.catch_warnings(action="ignore", category=hmc.MixingWarning):
            return hmc.sample(target, np.ones(dim), chains=2, seed=3, metric=metric, **options)

    whole, thinned = run(draws=150), run(draws=30, thin=5)
    rows = whole.draws.reshape(-1, dim)
    np.testing.assert_array_equal(thinned.draws, whole.draws[:, 4::5])
    np.testing.assert_allclose(thinned.moments.mean, rows.mean(axis=0), atol=1e-12)
    np.testing.assert_allclose(thinned.moments.variance, rows.var(axis=0, ddof=1))
    if metric == "dense":
        np.testing.assert_allclose(thinned.moments.covariance, np.cov(rows.T))


def test_a_value_in_single_precision_is_no_wrong_gradient():
    def rounded(x):
        return np.float32(-1e5 - (x**4).sum() / 4), -(x**3)

    assert_means(hmc.sample(rounded, np.zeros(2), warmup=100, seed=5).draws ** 4, 1)


def test_every_gradient_is_counted_and_the_function_may_reuse_its_arrays():
    calls, buffer = [], np.empty(2)

    def untidy(x):
        calls.append(1)
        value, buffer[:] = standard_normal(x)
        x[:] = np.nan
        return value, buffer

    result = hmc.sample(untidy, [1, 2], chains=2, draws=400, seed=4)
    assert result.gradients + result.warmup_gradients == len(calls)
    tidy = hmc.sample(standard_normal, [1, 2], chains=2, draws=400, seed=4, vectorized=True)
    np.testing.assert_array_equal(result.draws, tidy.draws)


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (lambda x: -x @ x / 2, {}, "a pair"),
        (lambda x: (-x * x / 2, -x), {}, "shapes"),
        (lambda x: (-x @ x / 2, x), {}, "gradient predicts"),
        (lambda x: (-x @ x / 2, -x * [1, 1.1]), {}, "gradient predicts"),
        (lambda x: (-x @ x / 2, 0 * x), {}, "gradient predicts"),
        (lambda x: (np.log(-x[0]), -x), {}, "finite log density"),
        (standard_normal, {"initial": np.ones((3, 2)), "chains": 2}, "2 chains"),
        (standard_normal, {"draws": 10**9}, "limit"),
        (standard_normal, {"metric": "full"}, "auto, dense, diagonal"),
        (standard_normal, {"walk": True}, "Walk"),
        (standard_normal, {"initial": np.ones(5000), "metric": "dense"}, "diagonal"),
    ],
)
def test_bad_input_is_named(function, options, message):
    with pytest.raises(qs.InputError, match=message):
        hmc.sample(function, **{"initial": [1, 2], "seed": 1} | options)


@pytest.mark.parametrize(
    "function", [lambda x: (x @ x / 2, x), lambda x: (-(x[0] ** 2) / 2, -x * [1, 0])]
)
def test_an_improper_density_is_refused(function):
    with pytest.raises(qs.ConvergenceError, match="cannot be normalized"):
        hmc.sample(function, [1, 2], seed=1)
