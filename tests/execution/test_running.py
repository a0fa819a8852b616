import dataclasses

import numpy as np
import pytest
from qiskit_aer import AerSimulator

import qcircsim as qs
from qcircsim import processes
from qcircsim.synthesis.gates import rotation
from tests.examples import each_small_model


@each_small_model
@pytest.mark.parametrize("form", ["static", "feed_forward", "unrolled", "unitary"])
def test_aers_shots_pass_validation(make, form):
    model, steps = make(), 4 if form == "unrolled" else 12
    result = qs.run(model, steps, shots=1500, form=form, seed=3)
    assert result.form == form
    assert result.sequences.shape == (1500, steps)
    assert result.sequences.dtype == np.uint8
    # 64 cases share the chance of a false alarm.
    assert qs.validate(model, result.sequences).p_value > 0.01 / 64


def test_a_deliberately_wrong_circuit_fails():
    model = processes.random_quantum(4, seed=1)
    step = qs.compile_step(model)
    wrong = dataclasses.replace(step, gates=[rotation("x", 0.3, 0), *step.gates])
    assert qs.validate(model, qs.run(step, 20, shots=2000, seed=1).sequences).passed
    assert not qs.validate(model, qs.run(wrong, 20, shots=2000, seed=1).sequences).passed


def test_aer_really_measures_and_resets(monkeypatch):
    seen, original = [], AerSimulator.run
    monkeypatch.setattr(
        AerSimulator,
        "run",
        lambda self, circuit, **options: seen.append(circuit) or original(self, circuit, **options),
    )
    qs.run(processes.random_quantum(2, seed=0).starting_from([1, 0]), 7, shots=2)
    (circuit,) = seen
    touched = {
        name: sum(len(each.qubits) for each in circuit.get_instructions(name))
        for name in ("measure", "reset")
    }
    assert touched["measure"] == 7 <= touched["reset"]


@pytest.mark.parametrize("batch_size", [None, 300])
@pytest.mark.parametrize(
    "model", [processes.biased_coin(), processes.perturbed_coin(0.45)], ids=["pure", "mixed"]
)
def test_seeds_1_and_2_share_no_shots(model, batch_size):
    # With 60 nearly fair bits a shot, chance gives a repeat once in 1e11 tests.
    runs = [
        qs.run(model, 60, shots=2500, seed=seed, batch_size=batch_size).sequences for seed in (1, 2)
    ]
    assert len(np.unique(np.vstack(runs), axis=0)) == 5000


def test_a_seed_repeats_at_any_number_of_threads():
    model = processes.random_quantum(4, seed=1)
    one, two = (
        qs.run(model, 10, shots=500, seed=4, backend=AerSimulator(max_parallel_threads=threads))
        for threads in (1, 2)
    )
    np.testing.assert_array_equal(one.sequences, two.sequences)


def test_the_shots_are_not_grouped_by_initial_state():
    first = qs.run(processes.perturbed_coin(0.01, 0.02), 1, shots=4000, seed=1).sequences[:, 0]
    assert qs.validate(processes.biased_coin(1 / 3), first).passed


@pytest.mark.parametrize("arguments", [{"shots": 10**12}, {"steps": 40, "form": "unrolled"}])
def test_limits(arguments):
    with pytest.raises(qs.InputError, match="limit"):
        qs.run(processes.even(), **{"steps": 3} | arguments)
