"""Each count comes with the check that the circuit is exact."""

import numpy as np
import pytest
from qiskit.transpiler import CouplingMap
from scipy.stats import poisson

import qcircsim as qs
from qcircsim import processes
from qcircsim.studies.costs import qiskit_gates
from qcircsim.synthesis import fitting, routes
from tests.examples import equation_32, low_rank, near_identity, renewal_with

TARGETS = {
    (2, 2): (2, 1),
    (4, 2): (8, 5),
    (8, 2): (32, 18),
    (16, 2): (134, 75),
    (4, 4): (23, 10),
    (8, 4): (98, 42),
    (3, 3): (17, 9),
    (5, 2): (21, 12),
}


def exact_count(model, **options):
    step = qs.compile_step(model, **options)
    np.testing.assert_allclose(
        qs.probabilities(qs.read_step(step.circuit), 4),
        qs.probabilities(model, 4),
        rtol=0,
        atol=1e-9,
    )
    return qs.resources(step).two_qubit_gates


def both_counts(model, **options):
    return np.array(
        [exact_count(model, form=form, **options) for form in ("static", "feed_forward")]
    )


@pytest.mark.parametrize(("size", "target"), TARGETS.items(), ids=map(str, TARGETS))
def test_random_complex_models(size, target):
    assert (both_counts(processes.random_quantum(*size, seed=2027)) <= target).all()


@pytest.mark.parametrize("size", [4, 8])
@pytest.mark.parametrize(
    "make",
    [
        lambda size: processes.random_quantum(size, real=True, seed=31),
        lambda size: qs.quantize(processes.random_unifilar(size, seed=32)),
        lambda size: low_rank(size, size // 2, seed=33),
        lambda size: near_identity(size, 1e-3, seed=34),
        lambda size: qs.compress(qs.quantize(processes.renewal(32)), size, method="spectral"),
    ],
    ids=["real", "sparse", "rank-deficient", "nearly degenerate", "compressed renewal"],
)
def test_special_models_cost_no_more(make, size):
    assert (both_counts(make(size)) <= 1.05 * np.array(TARGETS[size, 2])).all()


@pytest.mark.parametrize(
    ("size", "counts"),
    [((4, 2), [11, 6]), ((8, 2), [51, 26]), ((32, 2), [907, 454]), ((4, 4), [43, 11])],
)
def test_closed_forms(size, counts):
    assert both_counts(processes.random_quantum(*size, seed=1), effort="low").tolist() == counts


@pytest.mark.parametrize("size", [2, 4, 8])
def test_a_line_costs_nothing_extra(size):
    model = processes.random_quantum(size, seed=41)
    assert exact_count(model, backend=CouplingMap.from_line(4)) <= TARGETS[size, 2][0]


@pytest.mark.parametrize("form", ["static", "feed_forward", "unrolled"])
@pytest.mark.parametrize("effort", ["low", "default"])
def test_repeated_steps_stay_on_the_couplings(form, effort):
    pairs = [(6, 2), (2, 5), (5, 1), (5, 4), (4, 7), (7, 8), (8, 9), (0, 3)]
    backend = CouplingMap(pairs)
    model = processes.random_quantum(4, seed=42)
    circuit = qs.build_circuit(model, 3, form=form, backend=backend, effort=effort)
    blocks = [
        circuit,
        *(each.operation.blocks[0] for each in circuit.data if each.name == "if_else"),
    ]
    used = {
        frozenset(circuit.find_bit(qubit).index for qubit in each.qubits)
        for block in blocks
        for each in block.data
        if each.name in ("cx", "cz")
    }
    assert used <= set(map(frozenset, pairs))
    np.testing.assert_allclose(
        qs.circuit_probabilities(circuit), qs.probabilities(model, 3), atol=1e-9
    )


def test_too_few_connected_qubits_are_refused():
    with pytest.raises(qs.InputError, match="4 connected qubits, but has 2"):
        qs.compile_step(processes.random_quantum(8, seed=0), backend=[(0, 1), (2, 3)])


@pytest.mark.parametrize("bits", [3, 4, 5, 7])
def test_uniform_renewal_is_recognised_however_it_is_given(bits):
    clock = processes.renewal(2**bits)
    order = np.random.default_rng(0).permutation(2**bits)
    shuffled = qs.HMM(clock.transitions[::-1, order[:, None], order])
    for model in (clock, shuffled, qs.QuantumModel(equation_32(2**bits))):
        assert (both_counts(model) <= [7 * bits - 11, 6 * bits - 11]).all()


def test_the_longest_clock_is_recognised_despite_its_round_off():
    clock = processes.renewal(1024)
    assert qs.resources(clock).two_qubit_gates <= 59
    assert qs.resources(clock, form="feed_forward").two_qubit_gates <= 49


@pytest.mark.parametrize("period", [12, 23, 24, 100])
def test_any_uniform_period_is_logarithmic(period):
    assert (both_counts(processes.renewal(period)) <= 16 * period.bit_length()).all()


@pytest.mark.parametrize("size", [16, 32])
@pytest.mark.parametrize("law", ["random", "Poisson", "geometric"])
def test_other_waiting_times_cost_a_quarter_of_qiskits_isometry(size, law):
    weights = {
        "random": np.random.default_rng(size).random(size),
        "Poisson": poisson.pmf(np.arange(size), size / 3),
        "geometric": 0.8 ** np.arange(size),
    }[law]
    model = renewal_with(weights)
    assert 4 * exact_count(model) <= qiskit_gates(model, ["Isometry"])


def test_rank_one_operators_are_measured_and_prepared():
    chain = processes.markov_chain(np.random.default_rng(0).dirichlet(np.ones(4), 4))
    assert both_counts(chain).tolist() == [12, 1]
    assert exact_count(processes.perturbed_coin(), form="feed_forward") == 0
    hidden = processes.random_hmm(4, seed=0)
    assert qs.resources(hidden).route == "measure and prepare"
    assert (both_counts(hidden) <= [22, 6]).all()


def test_unreachable_levels_cost_nothing():
    kraus = np.zeros((2, 3, 3), complex)
    kraus[:, :2, :2], kraus[0, 2, 2] = processes.random_quantum(2, seed=0).kraus[:, 0], 1
    assert qs.resources(qs.QuantumModel(kraus, [1, 0, 0])).qubits == 2


def test_a_model_is_synthesised_once_and_always_alike(monkeypatch, tmp_path):
    model = processes.random_quantum(4, seed=51)
    first = qs.build_circuit(model, 2)
    monkeypatch.setenv("QCIRCSIM_CACHE", str(tmp_path))
    monkeypatch.setattr(routes, "WORTH_CACHING_SECONDS", 0)
    routes.forget()
    assert qs.build_circuit(model, 2) == first

    routes.forget()
    with monkeypatch.context() as patched:
        patched.delattr(fitting.Search, "shortest")
        assert qs.build_circuit(model, 2) == first
        assert qs.resources(qs.condition(model, "01")).two_qubit_gates == 8

    (entry,) = tmp_path.iterdir()
    for damaged in (entry.read_text().replace('"cz"', '"cx"', 1), "{"):
        entry.write_text(damaged)
        routes.forget()
        assert qs.build_circuit(model, 2) == first


def test_a_huge_generic_model_is_refused():
    with pytest.raises(qs.InputError, match="limit"):
        qs.resources(qs.QuantumModel([np.eye(600) * 0.6, np.eye(600) * 0.8], np.eye(600) / 600))
