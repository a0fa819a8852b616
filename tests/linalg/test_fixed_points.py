import numpy as np
import pytest
import scipy.linalg

from qcircsim import processes
from qcircsim.linalg import krylov
from qcircsim.linalg.fixed_points import long_run_state, unique_fixed_point
from qcircsim.linalg.markov import long_run_distribution
from qcircsim.linalg.transfer import dominant_eigenpair
from qcircsim.support.errors import ConvergenceError
from tests.examples import equation_32


@pytest.mark.parametrize("real", [True, False])
@pytest.mark.parametrize("sizes", [(1, 1), (3, 2), (14, 11)])
def test_spectral_radius_matches_the_dense_transfer_matrix(sizes, real):
    a, b = (processes.random_quantum(n, real=real, seed=i).operators for i, n in enumerate(sizes))
    dense = sum(np.kron(left, right.conj()) for left, right in zip(a, b, strict=True))
    assert abs(dominant_eigenpair(a, b)[0]) == pytest.approx(
        np.abs(np.linalg.eigvals(dense)).max(), abs=1e-11
    )


def test_a_nilpotent_map_has_radius_zero_not_a_root_of_round_off():
    rotation = scipy.linalg.qr(np.random.default_rng(0).normal(size=(5, 5)))[0]
    shift = rotation @ np.eye(5, k=1) @ rotation.T
    assert dominant_eigenpair(shift[None], np.ones((1, 1, 1)))[0] == 0


def test_a_slowly_mixing_clock_reaches_its_closed_form():
    ages = np.arange(1, 201)
    expected = np.minimum.outer(ages, ages) / ages.sum()
    np.testing.assert_allclose(
        unique_fixed_point(equation_32(200), np.eye(200)), expected, atol=1e-12
    )


def test_the_long_run_state_keeps_the_weight_of_each_class():
    blocks = [processes.random_quantum(size, seed=size) for size in (2, 3)]
    kraus = np.array([scipy.linalg.block_diag(*(b.kraus[x, 0] for b in blocks)) for x in range(2)])
    start = np.sqrt([0.3, 0, 0, 0.7, 0])
    expected = scipy.linalg.block_diag(0.3 * blocks[0].initial, 0.7 * blocks[1].initial)
    assert unique_fixed_point(kraus, np.eye(5)) is None
    np.testing.assert_allclose(long_run_state(kraus, np.outer(start, start)), expected, atol=1e-10)


def test_rare_transitions_keep_their_relative_accuracy():
    matrix = np.array([[1, 3e-30], [1e-30, 1]])
    np.testing.assert_allclose(long_run_distribution(matrix, np.ones(2)), [0.75, 0.25], rtol=1e-14)


def test_absorption_is_the_gamblers_ruin():
    walk = 0.5 * (np.eye(5, k=1) + np.eye(5, k=-1))
    walk[:, [0, 4]] = np.eye(5)[:, [0, 4]]
    np.testing.assert_allclose(long_run_distribution(walk, np.eye(5)[1]), [0.75, 0, 0, 0, 0.25])


def test_an_eigensolver_that_does_not_converge_raises(monkeypatch):
    monkeypatch.setattr(krylov, "MAX_RESTARTS", 1)
    values = np.linspace(0, 1, 5000)
    with pytest.raises(ConvergenceError):
        krylov.leading_eigenpair(lambda vector: values * vector, np.ones(5000), np.real)
