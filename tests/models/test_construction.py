import pickle

import numpy as np
import pytest

import qcircsim as qs
from qcircsim import processes
from tests.examples import equation_32, two_coins

GOLDEN = np.array([[[0, 0], [0.4, 0]], [[0.6, 1], [0, 0]]])


def changed(index, value):
    tensor = GOLDEN.copy()
    tensor[index] = value
    return tensor


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: qs.HMM(GOLDEN.swapaxes(1, 2)), "state 0 sum to 1.6. It looks transposed"),
        (lambda: qs.HMM(changed((0, 1, 0), -0.4)), r"transitions\[0\]\[1\]\[0\] is -0.4"),
        (lambda: qs.HMM(changed((1, 0, 1), np.nan)), r"finite, but transitions\[1\]\[0\]\[1\]"),
        (lambda: qs.HMM([[[0, 0], [0.4, 0]], [[0.6], [0, 0]]]), r"transitions\[1\]\[0\] has 1"),
        (lambda: qs.HMM(changed((0, 1, 0), 0.39)), "sum to 0.99"),
        (lambda: qs.HMM(100 * GOLDEN), "percentages"),
        (lambda: qs.HMM(GOLDEN[0]), r"shape \(2, 2\)"),
        (lambda: qs.HMM("words"), "numbers"),
        (lambda: qs.HMM(GOLDEN, [1, 0, 0]), "2 probabilities"),
        (lambda: qs.HMM(GOLDEN, alphabet=[0, "0"]), "distinct"),
        (lambda: qs.HMM(GOLDEN, alphabet="abc"), "2 labels"),
        (lambda: two_coins(None), "initial is required.*2 closed classes"),
        (lambda: qs.QuantumModel(np.sqrt(two_coins().transitions)), "initial is required"),
        (lambda: qs.QuantumModel(GOLDEN), "quantize"),
        (lambda: qs.QuantumModel(2 * equation_32(3)), "normalize"),
        (lambda: qs.QuantumModel(equation_32(3).swapaxes(1, 2)), "transposed"),
        (lambda: qs.QuantumModel(equation_32(2), [0.5, 0.5]), "amplitudes"),
        (lambda: qs.QuantumModel(equation_32(2), [[1.5, 0], [0, -0.5]]), "positive"),
        (lambda: qs.QuantumModel(equation_32(2), [[0.5, 0.3], [0, 0.5]]), "Hermitian"),
        (lambda: qs.HMM(np.broadcast_to(0.0, (2, 10**5, 10**5))), "limit"),
    ],
)
def test_a_bad_model_names_the_place_and_the_cause(build, message):
    with pytest.raises(qs.InputError, match=message):
        build()


def test_rounded_numbers_are_renormalized():
    np.testing.assert_allclose(qs.HMM(np.full((3, 1, 1), 0.333)).transitions, 1 / 3, rtol=1e-15)
    model = qs.QuantumModel(equation_32(3).round(3), [0.707, 0, 0.707])
    np.testing.assert_allclose(model.effects.sum(axis=0), np.eye(3), atol=1e-14)
    assert np.trace(model.initial) == pytest.approx(1, abs=1e-14)


def test_full_precision_numbers_get_no_slack_for_rounding():
    transitions = processes.random_hmm(20, seed=0).transitions * 0.999
    with pytest.raises(qs.InputError, match="sum to 0.999"):
        qs.HMM(transitions)


def test_matrices_give_emission_and_then_transition():
    hmm = qs.HMM.from_matrices([[0.9, 0.2], [0.1, 0.8]], [[0.5, 0.0], [0.5, 1.0]], initial=[1, 0])
    assert qs.probabilities(hmm, 2)[0, 1] == pytest.approx(0.5 * (0.9 * 0.5 + 0.1 * 1.0))
    np.testing.assert_allclose(qs.stationary_state(hmm), [2 / 3, 1 / 3])


@pytest.mark.parametrize("kind", [qs.HMM, qs.QuantumModel])
def test_models_are_immutable(kind):
    source = GOLDEN.copy() if kind is qs.HMM else equation_32(3)
    original = kind(source)
    before = original.tensor.copy()
    source[:] = 0
    for model in (original, pickle.loads(pickle.dumps(original))):
        assert model == original
        np.testing.assert_array_equal(model.tensor, before)
        with pytest.raises(ValueError, match="read-only"):
            model.initial[0] = 0
        with pytest.raises(AttributeError):
            model.alphabet = "ab"


def test_stationary_quantities_follow_the_initial_state():
    np.testing.assert_allclose(qs.stationary_state(two_coins([0.25, 0.75])), [0.25, 0.75])
    moved = two_coins().starting_from([1, 0])
    assert qs.memory_entropy(moved) == 0
    assert qs.memory_entropy(qs.quantize(moved)) == pytest.approx(0, abs=1e-12)
