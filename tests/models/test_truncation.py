import numpy as np
import pytest

import qcircsim as qs
from qcircsim import processes
from qcircsim.models.quantization import as_quantum
from tests.examples import cycle, each_small_model


@pytest.mark.parametrize(
    ("period", "classical", "quantum", "compressed", "cut", "rate"),
    [
        (4, 1.846439, 0.895940, 0.353400, 0.492734, 1.722033e-2),
        (32, 4.742414, 1.233989, 1.071947, 1.126744, 2.032456e-4),
        (64, 5.732205, 1.257764, 1.159974, 1.194227, 4.900869e-5),
    ],
)
def test_renewal_reference_values(period, classical, quantum, compressed, cut, rate):
    clock = processes.renewal(period)
    exact = qs.quantize(clock)
    small = qs.compress(exact, period // 2, method="spectral")
    kept = np.linalg.eigvalsh(qs.stationary_state(exact))[period // 2 :]
    kept /= kept.sum()
    assert qs.memory_entropy(clock) == pytest.approx(classical, abs=1e-6)
    assert qs.memory_entropy(exact) == pytest.approx(quantum, abs=1e-6)
    assert qs.memory_entropy(small) == pytest.approx(compressed, abs=1e-6)
    assert -kept @ np.log2(kept) == pytest.approx(cut, abs=1e-6)
    assert qs.divergence_rate(exact, small) == pytest.approx(rate, rel=1e-6)


@each_small_model
@pytest.mark.parametrize("size", [1, 2])
def test_every_kind_of_model_can_be_compressed(make, size):
    for model in (make(), as_quantum(make())):
        small = qs.compress(model, size)
        assert type(small) is type(model)
        assert small.memory_dim <= size
        assert small.alphabet == model.alphabet
        assert small.starts_stationary or not model.starts_stationary


def test_a_periodic_process_survives_losing_a_phase():
    assert qs.probabilities(qs.compress(qs.quantize(cycle("00101")), 3), 6).sum() == pytest.approx(
        1
    )


def test_a_compressed_model_starts_where_its_source_does():
    after_tick = qs.condition(qs.quantize(processes.renewal(16)), "1")
    first_tick = qs.probabilities(qs.compress(after_tick, 8), 1)[1]
    assert first_tick == pytest.approx(1 / 16, abs=0.02)
    assert abs(first_tick - 1 / 16) < abs(first_tick - 2 / 17)


def test_algorithm_3_keeps_the_likeliest_states_in_proportion():
    clock = processes.renewal(8)
    small = qs.compress(clock, 3, method="entropy")
    np.testing.assert_allclose(small.stationary, np.array([8, 7, 6]) / 21)
    np.testing.assert_allclose(qs.probabilities(small, 1), qs.probabilities(clock, 1))


def test_algorithm_5_at_one_state_keeps_the_symbol_frequencies():
    moves = np.kron([[0.9, 0], [0, 0.9]], np.full((2, 2), 0.5)) + 0.025
    hmm = qs.HMM.from_matrices(moves, [[0.8, 0.8, 0.3, 0.3], [0.2, 0.2, 0.7, 0.7]])
    small = qs.compress(hmm, 1, method="spectral")
    np.testing.assert_allclose(qs.probabilities(small, 1), [0.55, 0.45])


def test_bad_arguments_are_refused():
    model = qs.quantize(processes.renewal(4))
    assert qs.compress(model, 9) is model
    with pytest.raises(qs.InputError, match="memory_dim"):
        qs.compress(model, 0)
    with pytest.raises(qs.InputError, match="method"):
        qs.compress(model, 2, method="entropy")


def test_a_symbol_that_the_cut_removes_is_forbidden():
    small = qs.compress(qs.quantize(processes.even()), 1, method="spectral")
    assert qs.kl_rate(processes.even(), small) == np.inf
