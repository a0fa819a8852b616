"""Exact draws must stay exact under one transition, whatever its settings."""

from itertools import islice

import numpy as np
import pytest
import scipy.stats

from experiments.targets import Funnel
from qcircsim import hmc
from qcircsim.hmc.density import Density
from qcircsim.hmc.mass import Mass, masses
from qcircsim.hmc.metric import Metric
from qcircsim.hmc.transition import integrate, transition

UNIT = Metric(np.ones(2))


def funnel_draws(rng):
    neck = 3 * rng.standard_normal(20_000)
    return np.column_stack([neck, np.exp(neck / 2) * rng.standard_normal(len(neck))])


def p_value_after(iterate):
    """Of exact draws from a funnel after 12 iterations, with the share of its neck that moved."""
    rng, density = np.random.default_rng(0), Density(Funnel(2), vectorized=True)
    points = density(funnel_draws(rng))
    start = points.positions[:, 0].copy()

    def move(points, mass, halvings):
        return transition(density, mass, points, 0.7, 3, halvings, rng).points

    with np.errstate(all="ignore"):
        for _ in range(12):
            points = iterate(move, points)
    neck, width = points.positions.T
    scores = neck / 3, width / np.exp(neck / 2)
    p_value = min(scipy.stats.kstest(each, "norm").pvalue for each in scores)
    return p_value, (neck != start)[start < -4].mean()


def test_halving_the_step_enters_the_neck_without_bias():
    plain, stuck = p_value_after(lambda move, points: move(points, Mass(UNIT, 1.0), 0))
    halving, moved = p_value_after(lambda move, points: move(points, Mass(UNIT, 1.0), 6))
    assert min(plain, halving) > 0.01
    assert stuck < 0.05
    assert moved > 0.9


def test_a_walking_mass_adds_no_bias():
    walking = masses(UNIT, hmc.Walk(10, tether=0.1), np.random.default_rng(1))
    assert p_value_after(lambda move, points: move(points, next(walking), 2))[0] > 0.01


def test_a_mass_that_depends_on_the_position_does():
    def by_position(move, points):
        wide = points.positions[:, 0] > 0
        for rows, frequency in [(wide, 1.0), (~wide, 0.3)]:
            points.put(rows, move(points.take(rows), Mass(UNIT, frequency), 0))
        return points

    assert p_value_after(by_position)[0] < 1e-10


def test_the_walk_keeps_a_density_matrix_and_gives_the_stated_mass():
    metric, walk = Metric(np.tril(np.ones((4, 4)))), hmc.Walk(8)
    state = next(islice(walk.states(4, np.random.default_rng(2)), 20, None))
    np.testing.assert_allclose(np.linalg.eigvalsh(state), np.array([1, 2, 4, 8]) / 15)
    mass = next(islice(masses(metric, walk, np.random.default_rng(2)), 20, None))
    factor = mass.modes.scale * mass.frequencies
    np.testing.assert_allclose(
        factor @ factor.T, metric.scale @ np.linalg.inv(4 * state.real) @ metric.scale.T
    )


@pytest.mark.parametrize(("step", "steps"), [(1.5, 1), (0.4, 7)])
def test_a_standard_normal_is_followed_exactly(step, steps):
    density = Density(lambda x: (-(x - 3) @ (x - 3) / 2, 3 - x), vectorized=False)
    position, momentum = np.array([[[1.0, 4]], [[0.5, -2]]])
    end = integrate(density, Mass(UNIT, 1.0), density(position), momentum, step, steps, True)
    expected = 3 + (position - 3) * np.cos(step * steps) + momentum * np.sin(step * steps)
    np.testing.assert_allclose(end.points.positions, expected)


def test_the_sampler_is_right_with_the_walk():
    def skewed(x):
        return (2 * x - np.exp(x)).sum(-1), 2 - np.exp(x)

    options = {"chains": 50, "draws": 100, "thin": 4, "warmup": 100, "vectorized": True}
    draws = hmc.sample(skewed, np.zeros(3), walk=hmc.Walk(10), seed=3, **options).draws
    assert scipy.stats.kstest(np.exp(draws).ravel(), scipy.stats.gamma(2).cdf).pvalue > 0.01
