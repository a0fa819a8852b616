import numpy as np
import pytest
import scipy.linalg
import scipy.stats

import qcircsim as qs
from qcircsim import dynamics, processes
from tests.dynamics.systems import (
    LOWER,
    X,
    atom,
    exact_states,
    lindblad_rate,
    matrix_of,
    random_operators,
)

RATES = np.array([[0, 2, 0], [1, 0, 3], [0.5, 0.7, 0]])


def state_after(model, steps):
    state = model.initial
    for _ in range(steps):
        state = (model.operators @ state @ model.operators.conj().mT).sum(axis=0)
    return state


@pytest.mark.parametrize("order", [1, 2])
def test_models_converge_at_their_order(order):
    hamiltonian, jumps, state = random_operators(3, 2, seed=0)
    system, errors = dynamics.Lindbladian(hamiltonian, jumps), []
    for steps in (40, 80):
        options = {"initial": state, "efficiency": [1, 0.5]}
        model = system.discretize(1 / steps, order=order, **options)
        exact = system.discretize(1 / steps, **options)
        final = exact_states(hamiltonian, jumps, state, [0, 1])[-1]
        clicks = (qs.probabilities(model, 1) - qs.probabilities(exact, 1)) * steps
        errors.append([np.abs(state_after(model, steps) - final).max(), np.abs(clicks).max()])
    np.testing.assert_allclose(np.log2(np.divide(*errors)), order, atol=0.1)


@pytest.mark.parametrize("dt", [1e-4, 0.3, 50])
@pytest.mark.parametrize("options", [{}, {"efficiency": [0.3, 0]}, {"max_count": 3}])
def test_the_default_model_is_exact_for_any_bin(dt, options):
    hamiltonian, jumps, state = random_operators(3, 2, seed=1)
    model = dynamics.Lindbladian(hamiltonian, jumps).discretize(dt, initial=state, **options)
    final = exact_states(hamiltonian, jumps, state, [0, 2 * dt])[-1]
    np.testing.assert_allclose(state_after(model, 2), final, atol=1e-11)


@pytest.mark.parametrize("max_count", [None, 2])
def test_symbols_are_distributed_like_binned_jump_records(max_count):
    hamiltonian, jumps, state = random_operators(2, 2, seed=2)
    system = dynamics.Lindbladian(hamiltonian, [2 * jump for jump in jumps])
    result = dynamics.trajectories(system, state, [0, 2.4], count=4000, seed=3)
    sequences = np.zeros((4000, 4), int)
    for row, times, channels in zip(
        sequences, result.jump_times, result.jump_channels, strict=True
    ):
        bins, first, counts = np.unique((times / 0.6).astype(int), True, return_counts=True)
        row[bins] = np.minimum(counts, 2) if max_count else channels[first] + 1
    assert qs.validate(system.discretize(0.6, initial=state, max_count=max_count), sequences).passed
    assert not qs.validate(
        system.discretize(0.7, initial=state, max_count=max_count), sequences
    ).passed


def test_an_inefficient_detector_is_dark_as_often_as_the_tilted_equation_says():
    dark = matrix_of(lambda s: lindblad_rate(X, [LOWER], s) - 0.3 * LOWER @ s @ LOWER.T, 2)
    expected = (scipy.linalg.expm(dark * 1.5)[[0, 3], 0]).sum().real
    model = atom().discretize(0.5, efficiency=0.3, initial=[1, 0])
    assert qs.probabilities(model, 3)[0, 0, 0] == pytest.approx(expected)


def test_resonance_fluorescence_is_antibunched_and_real():
    model = processes.resonance_fluorescence(3, 1, 1e-3)
    pairs = qs.probabilities(model, 2)
    assert pairs[1].sum() / 1e-3 == pytest.approx(9 / 19, rel=1e-5)
    assert pairs[1, 1] < 1e-4 * pairs[1].sum() ** 2
    assert np.isrealobj(model.kraus)


def test_the_ion_channel_has_its_closed_form():
    moved = 1 - np.exp(-3 * 0.1)
    pairs = qs.probabilities(processes.ion_channel(1, 2, 0.1), 2)
    np.testing.assert_allclose([pairs[1].sum(), pairs[0, 1]], [1 / 3, 2 / 3 * moved / 3])


@pytest.mark.parametrize(
    "name",
    [
        "resonance_fluorescence",
        "resonance_fluorescence:order=1",
        "resonance_fluorescence:3,1,0.4,detuning=1,order=2,max_count=2",
        "ion_channel",
    ],
)
def test_circuits_sample_the_process(name):
    model = processes.from_name(name)
    assert qs.validate(model, qs.run(model, 6, shots=1500, seed=1).sequences).passed


def test_watching_states():
    generator = RATES - np.diag(RATES.sum(axis=0))
    process = dynamics.JumpProcess(generator, states="abc")
    model = process.discretize(0.4, labels=["shut", "shut", "open"], initial=[1, 0, 0])
    assert model.alphabet == ("open", "shut")
    assert qs.probabilities(model, 1)[0] == pytest.approx(scipy.linalg.expm(0.4 * generator)[2, 0])
    assert process.discretize(0.4) == dynamics.JumpProcess(RATES, states="abc").discretize(0.4)


def test_clicks_without_jumps_are_poisson():
    model = dynamics.JumpProcess(RATES).discretize(0.5, watched=3 * np.eye(3), max_count=4)
    law = scipy.stats.poisson(1.5)
    np.testing.assert_allclose(qs.probabilities(model, 1), [*law.pmf(range(4)), law.sf(3)])


def test_a_jump_process_is_a_lindbladian_without_coherence():
    edges = np.argwhere(RATES)
    units = np.array([np.outer(*np.eye(3)[edge]) for edge in edges])
    quantum = dynamics.Lindbladian(None, units * np.sqrt(RATES)).discretize(
        0.3, efficiency=[1, 0, 0, 0.5, 0]
    )
    classical = dynamics.JumpProcess(RATES).discretize(
        0.3, watched=[units[0] * RATES, units[3] * RATES / 2]
    )
    np.testing.assert_allclose(qs.probabilities(quantum, 3), qs.probabilities(classical, 3))


def test_impossible_transitions_stay_impossible():
    rates = np.diag([1e-3, 1e5, 2.0], -1)[np.ix_(*[[2, 0, 3, 1]] * 2)]
    model = dynamics.JumpProcess(rates).discretize(1.0)
    assert np.count_nonzero(model.transition_matrix) == 10


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: atom().discretize(0), "dt"),
        (lambda: atom().discretize(1, order=3), "order"),
        (lambda: atom().discretize(1, efficiency=0), "efficiency"),
        (lambda: dynamics.Lindbladian(X).discretize(1), "jump operator"),
        (lambda: dynamics.Lindbladian(lambda t: X, [LOWER]).discretize(1), "constant"),
        (lambda: dynamics.Lindbladian(None, [np.eye(90)]).discretize(1), "order=2"),
        (lambda: dynamics.JumpProcess([[-1, 1], [2, -2]]), "transposed"),
        (lambda: dynamics.JumpProcess([[0, -1], [2, 0]]), "negative"),
        (lambda: dynamics.JumpProcess(RATES).discretize(1, watched=RATES.T), "exceed"),
        (lambda: dynamics.JumpProcess(RATES).discretize(1, watched=RATES > 0), "mask"),
        (lambda: dynamics.JumpProcess(RATES).discretize(1, labels=[0, 1]), "3 states"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(qs.InputError, match=message):
        call()
