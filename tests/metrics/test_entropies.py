import numpy as np
import pytest

import qcircsim as qs
from qcircsim import processes
from tests import reference
from tests.examples import cycle, two_coins


@pytest.mark.parametrize(
    ("hmm", "complexity", "rate", "excess", "quantum"),
    [
        (processes.perturbed_coin(0.2), 1, 0.721928, 0.278072, 0.468996),
        (processes.golden_mean(0.5), 0.918296, 2 / 3, 0.251629, 0.550048),
        (processes.even(0.5), 0.918296, 2 / 3, 0.918296, 0.918296),
        (processes.nemo(0.5, 0.5), 1.5, 0.75, 0.581704, 1.149200),
        (cycle("0001"), 2, 0, 2, 2),
    ],
    ids=["perturbed coin", "golden mean", "even", "Nemo", "periodic"],
)
def test_reference_values(hmm, complexity, rate, excess, quantum):
    assert qs.statistical_complexity(hmm) == pytest.approx(complexity, abs=1e-6)
    assert qs.memory_entropy(qs.quantize(hmm)) == pytest.approx(quantum, abs=1e-6)
    for model in (hmm, qs.quantize(hmm)):
        assert qs.entropy_rate(model) == pytest.approx(rate, abs=1e-6)
        assert qs.excess_entropy(model) == pytest.approx(excess, abs=1e-6)
        assert qs.excess_entropy(model).standard_error == 0


def test_the_simple_nonunifilar_source_is_a_renewal_process():
    gaps = np.arange(1, 200)
    law = gaps / 2.0 ** (gaps + 1)
    expected = reference.block_entropy(law) / (law @ (gaps + 1))
    assert qs.entropy_rate(processes.simple_nonunifilar_source()) == pytest.approx(
        expected, abs=1e-10
    )


@pytest.mark.parametrize(
    "model", [processes.random_hmm(3, seed=4), processes.random_quantum(2, kraus_rank=2, seed=4)]
)
def test_estimates_agree_with_block_entropies(model):
    short, long = (reference.block_entropy(qs.probabilities(model, steps)) for steps in (19, 20))
    rate, excess = qs.entropy_rate(model), qs.excess_entropy(model)
    assert 0 < rate.standard_error < 1e-3
    assert rate == pytest.approx(long - short, abs=4 * rate.standard_error)
    assert excess == pytest.approx(long - 20 * (long - short), abs=4 * excess.standard_error)
    assert qs.entropy_rate(model) == rate


def test_the_choice_of_a_coin_is_all_that_the_past_tells():
    assert qs.excess_entropy(two_coins([0.5, 0.5])) == pytest.approx(1, abs=0.02)
