import numpy as np
import pytest

import qcircsim as qs
from qcircsim import processes


@pytest.mark.parametrize(
    ("model", "budget", "form"),
    [
        (processes.random_quantum(4, seed=1), 5, "static"),
        (processes.random_quantum(4, seed=1), 2, "feed_forward"),
        (processes.random_quantum(3, 3, seed=2), 8, "static"),
        (processes.renewal(8), 0, "static"),
    ],
)
def test_the_circuit_keeps_the_budget_and_realises_the_returned_model(model, budget, form):
    found = qs.approximate(model, budget, form=form)
    assert qs.resources(found.step).two_qubit_gates <= budget
    circuit = qs.build_circuit(found.step, 3)
    np.testing.assert_allclose(
        qs.circuit_probabilities(circuit), qs.probabilities(found.model, 3), atol=1e-9
    )
    assert found.error == pytest.approx(qs.kl_rate(model, found.model), rel=0.05)
    assert found.error > 0


def test_more_gates_are_more_accurate_and_enough_are_exact():
    model = processes.random_quantum(4, seed=1)
    errors = [qs.approximate(model, budget).error for budget in (2, 6, 8)]
    assert errors[0] > errors[1] > errors[2] == 0
    assert errors[1] < qs.kl_rate(model, qs.compress(model, 2))
    assert qs.approximate(processes.renewal(32), 24).error == 0
