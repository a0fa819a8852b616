import pytest

import qcircsim as qs
from qcircsim import processes
from tests.fakes import device


def distance(first, second):
    return abs(qs.probabilities(first, 6) - qs.probabilities(second, 6)).sum() / 2


def test_the_errors_are_those_of_the_models():
    clock = processes.renewal(4)
    sweep = qs.device_sweep(clock, device("fake_fez"), [2, 4, 99], steps=6)
    assert len(sweep.candidates) == 2 * (3 + 2)
    for row in sweep.candidates:
        assert (
            abs(row.compression - row.noise) - 1e-9
            <= row.total
            <= row.compression + row.noise + 1e-9
        )
        if row.form != "unrolled":
            assert row.total == pytest.approx(distance(clock, qs.noisy_model(row.step)))
        if not row.tuned:
            assert row.compression == pytest.approx(distance(clock, row.step.model), abs=1e-9)
            assert (row.compression < 1e-9) == (row.memory_dim == 4)
    assert sweep.recommended.total == min(row.total for row in sweep.candidates)
    assert sweep.recommended.tuned


def test_what_does_not_fit_is_named():
    sweep = qs.device_sweep(processes.even(), device("fake_manila"), tune=False)
    assert {row.form for row in sweep.candidates} == {"static", "feed_forward"}
    assert "memory 2, unrolled: backend must have 12 qubits in a line" in sweep.skipped[-1]
    with pytest.raises(qs.InputError, match="limit is 32"):
        qs.device_sweep(processes.renewal(64), device("fake_manila"), [64])
