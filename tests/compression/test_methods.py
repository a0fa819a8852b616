import numpy as np
import pytest

import qcircsim as qs
from qcircsim import processes
from qcircsim.compression import methods
from qcircsim.linalg import krylov
from tests.examples import cycle, two_coins

CLOCK = processes.renewal(8)
QUANTUM_CLOCK = qs.quantize(CLOCK)


def rate(source, model):
    return qs.kl_rate(source, model, symbols=2**17, seed=99)


@pytest.mark.parametrize(
    ("process", "size", "quantum_gain", "classical_gain"),
    [
        (processes.renewal(4), 2, 1.9, 1.5),
        (CLOCK, 4, 2.2, 2.3),
        (processes.random_unifilar(12, seed=3), 4, 1.3, 1.3),
    ],
)
def test_predictive_compression_beats_the_papers(process, size, quantum_gain, classical_gain):
    exact = qs.quantize(process)
    small = qs.compress(exact, size)
    assert (small.memory_dim, small.kraus_rank, small.starts_stationary) == (size, 1, True)
    assert quantum_gain * rate(process, small) < rate(
        process, qs.compress(exact, size, method="spectral")
    )
    rivals = [rate(process, qs.compress(process, size, method=m)) for m in ("entropy", "spectral")]
    assert classical_gain * rate(process, qs.compress(process, size)) < min(rivals)


def test_a_compressed_clock_keeps_its_cheap_circuit():
    assert qs.resources(qs.compress(QUANTUM_CLOCK, 4)).two_qubit_gates <= 6


def test_several_kraus_operators_match_the_best_hmm():
    process = processes.random_hmm(5, seed=4)
    small = qs.compress(qs.quantize(process), 2)
    assert small.kraus_rank == 2
    assert rate(process, small) < 1.05 * rate(process, qs.compress(process, 2))


@pytest.mark.parametrize("source", [processes.renewal(5), qs.quantize(processes.renewal(5))])
def test_the_start_is_the_counterpart_of_the_sources(source):
    ticked = qs.condition(source, [1, 0, 0, 0])
    small = qs.compress(ticked, 3)
    assert qs.total_variation(ticked, small, 4) < 0.7 * qs.total_variation(
        ticked, small.starting_from(None), 4
    )


@pytest.mark.parametrize(
    ("kind", "method"),
    [
        *((qs.quantize, m) for m in ("predictive", "variational", "spectral")),
        *((qs.minimize, m) for m in ("predictive", "entropy", "spectral")),
    ],
)
@pytest.mark.parametrize("size", [1, 2, 4])
def test_periods_and_degenerate_spectra_at_any_size(kind, method, size):
    source = kind(cycle("0011"))
    small = qs.compress(source, size, method=method)
    assert type(small) is type(source)
    assert small.memory_dim <= size
    assert (small is source) == (size == 4)
    if method == "predictive":
        assert rate(source, small) <= np.log(2) + 1e-9


def test_one_level_keeps_the_frequencies():
    for source in (CLOCK, QUANTUM_CLOCK):
        np.testing.assert_allclose(qs.probabilities(qs.compress(source, 1), 1), [7 / 9, 2 / 9])


def test_the_weights_of_several_closed_classes_survive():
    coins = two_coins()
    tensor = np.zeros((2, 3, 3))
    tensor[:, :2, :2], tensor[:, 2, 2] = coins.transitions, (0.12, 0.88)
    source = qs.HMM(tensor, [0.25, 0.5, 0.25])
    assert qs.total_variation(source, qs.compress(source, 2), 5) < 0.03


@pytest.mark.parametrize("source", [QUANTUM_CLOCK, processes.random_quantum(5, 3, seed=5)])
def test_variational_compression_is_a_local_optimum_of_the_fidelity(source):
    small = qs.compress(source, 3, method="variational")
    best = qs.divergence_rate(source, small)
    assert best < qs.divergence_rate(source, qs.compress(source, 3, method="spectral"))
    for noise in np.random.default_rng(0).normal(size=(10, *small.kraus.shape)):
        assert qs.divergence_rate(source, qs.normalize(small.kraus + 0.003 * noise)) > best


def test_the_best_start_maximises_the_fidelity():
    source = processes.random_quantum(4, seed=6).starting_from([0.6, 0, 0.8j, 0])
    small = qs.compress(source, 2, method="spectral")
    best = qs.fidelity(source, qs.best_start(source, small), 200)
    others = [
        qs.fidelity(source, small.starting_from([np.cos(a), np.sin(a) * np.exp(1j * b)]), 200)
        for a in np.linspace(0, np.pi / 2, 7)
        for b in np.linspace(0, 2 * np.pi, 12)
    ]
    assert 0.97 * best < max(others) <= best * (1 + 1e-6)
    assert qs.stationary_fidelity(source, small, 6) <= qs.bhattacharyya(
        source.starting_from(None), small.starting_from(None), 6
    )


def test_an_accuracy_gives_the_smallest_size_that_has_it():
    small = qs.compress(QUANTUM_CLOCK, max_kl_rate=0.015)
    assert (
        rate(CLOCK, small) < 0.015 < rate(CLOCK, qs.compress(QUANTUM_CLOCK, small.memory_dim - 1))
    )
    assert qs.compress(CLOCK, max_kl_rate=1e-9, method="entropy") is CLOCK


def test_a_result_is_the_same_when_found_again_or_read_from_disk(tmp_path, monkeypatch):
    source, models = qs.quantize(processes.renewal(3)), []
    for folder in ("", tmp_path, tmp_path):
        monkeypatch.setenv("QCIRCSIM_CACHE", str(folder))
        methods._compressed.cache_clear()
        models.append(qs.compress(source, 2))
    assert models[0] == models[1] == models[2]
    (entry,) = tmp_path.iterdir()
    entry.write_text("[[")
    methods._compressed.cache_clear()
    assert qs.compress(source, 2) == models[0]


def test_an_eigensolver_that_stalls_is_an_error(monkeypatch):
    source = qs.quantize(processes.renewal(200))
    monkeypatch.setattr(krylov, "MAX_RESTARTS", 1)
    monkeypatch.setattr(krylov, "BASIS_ENTRIES", 1)
    with pytest.raises(qs.ConvergenceError):
        qs.divergence_rate(source, qs.quantize(processes.renewal(199)))


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (CLOCK, {}, "Exactly one"),
        (CLOCK, {"memory_dim": 2, "max_kl_rate": 0.1}, "Exactly one"),
        (CLOCK, {"max_kl_rate": 0}, "above 0"),
        (CLOCK, {"memory_dim": 2, "method": "variational"}, "predictive, spectral, entropy"),
        (
            processes.random_quantum(3, kraus_rank=2, seed=0),
            {"memory_dim": 2, "method": "variational"},
            "one Kraus operator",
        ),
    ],
)
def test_bad_input(model, options, message):
    with pytest.raises(qs.InputError, match=message):
        qs.compress(model, **options)
