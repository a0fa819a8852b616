import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from qiskit import qasm3

import qcircsim as qs
from qcircsim import processes

WEATHER = """{"edges": [
  ["dry", "sun", "dry", 0.667], ["dry", "rain", "wet", 0.333],
  ["wet", "sun", "dry", "1/4"], ["wet", "rain", "wet", 0.5],
  ["wet", "$\\\\hail\\u001b[31m$", "wet", 0.25]
]}"""


def test_the_main_job(command):
    line = "run renewal:32 --memory 8 --steps 20 --shots 10000 --seed 1"
    report = command(f"{line} --json --output shots.npy --plot check.png")
    small = qs.compress(qs.quantize(processes.renewal(32)), 8)
    assert report["process"]["statistical_complexity"] == pytest.approx(4.742414, abs=1e-6)
    assert report["simulator"]["kl_rate"] == pytest.approx(qs.kl_rate(processes.renewal(32), small))
    assert report["resources"]["two_qubit_gates"] == qs.resources(small).two_qubit_gates
    assert report["validation"]["passed"]
    assert Path("check.png").read_bytes().startswith(b"\x89PNG")
    assert "passed" in command("validate renewal:32 shots.npy --memory 8")
    assert "differs" in command("validate renewal:8 shots.npy", status=1)


def test_a_typed_model_file_whose_labels_stay_text(command):
    Path("weather.json").write_text(WEATHER)
    text = command("run weather.json --seed 1 --form feed-forward --plot check.svg")
    assert "passed" in text
    assert "\x1b" not in text
    assert "C_mu" in text


@pytest.mark.parametrize(
    "options",
    ["--form unitary", "--form unrolled --steps 6", "--gates 3", "--memory 2 --classical"],
)
def test_other_ways_to_run(command, options):
    assert "passed" in command(f"run renewal:4 --seed 2 {options}")


def test_a_run_without_a_seed_can_be_repeated(command):
    first = command("run even --tolerance 0.5 --json")
    assert command(f"run even --tolerance 0.5 --json --seed {first['run']['seed']}") == first


def test_info_calls_only_causal_states_c_mu(command):
    assert "C_mu" in command("info nemo")
    text = command("info simple_nonunifilar_source --memory 1")
    assert "C_mu" not in text
    assert "undefined with several Kraus" in text
    assert command("info random_quantum:3 --json")["process"]["entropy_rate_standard_error"] > 0


def test_sample_is_the_librarys_sample(command):
    expected = qs.sample(processes.nemo(), 7, shots=3, seed=5)
    line = "sample nemo --steps 7 --shots 3 --seed 5"
    np.testing.assert_array_equal(np.loadtxt(command(line).splitlines()), expected)
    assert command(f"{line} --json")["sequences"] == expected.tolist()
    command(f"{line} --output shots.csv")
    assert qs.read_sequences("shots.csv") == expected.tolist()


def test_resources_by_memory_size(command):
    rows = command("resources random_quantum:4 --memory 2,4,8 --qiskit --json --plot cost.pdf")[
        "resources"
    ]
    assert [(row["memory_dim"], row["form"]) for row in rows] == [
        (size, form) for size in (2, 4) for form in ("static", "feed_forward")
    ]
    assert (rows[2]["two_qubit_gates"], rows[2]["generic_bound"], rows[2]["qiskit_gates"]) == (
        8,
        8,
        19,
    )
    assert Path("cost.pdf").exists()
    assert "2q gates" in command("resources even --coupling line")


def test_export(command):
    circuit = qasm3.loads(command("export nemo --steps 3 --coupling line"))
    assert circuit.num_qubits == 3
    np.testing.assert_allclose(
        qs.circuit_probabilities(circuit), qs.probabilities(processes.nemo(), 3), atol=1e-9
    )
    assert command("export nemo --output nemo.qpy --json")["output"] == "nemo.qpy"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("info nothing.json", "No such file"),
        ("info renwal:3", "Did you mean"),
        ("info random_quantum:2 --classical", "needs an HMM"),
        ("run even --steps 0", "--steps"),
        ("run even --shots 99999999999", "limit"),
        ("run even --form fast", "form must be"),
        ("run even --plot missing/check.png", "folder"),
        ("run even --plot check.doc", ".png"),
        ("resources even --memory 2,x", "--memory"),
        ("resources even --coupling ring", "--coupling"),
        ("export even --output even.txt", ".qasm"),
        ("export nemo --form unitary", "QPY"),
        ("sample model.json --output model.json", "of its own"),
        ("validate even model.json", "model.json"),
    ],
)
def test_bad_input_exits_with_2_and_the_cause(command, line, message):
    qs.save(processes.even(), "model.json")
    assert message in command(line, status=2)
    assert qs.load("model.json") == processes.even()


def test_importing_and_sampling_load_neither_qiskit_nor_matplotlib():
    script = (
        "import sys, qcircsim as qs, qcircsim.cli; qs.sample(qs.processes.even(), 3);"
        "print({'qiskit', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
