import importlib

import numpy as np
import pytest
from qiskit import qasm3

import qcircsim as qs
from experiments import benchmarks, export_circuits


def test_the_circuits_folder_holds_just_the_examples():
    assert {path.stem for path in export_circuits.FOLDER.glob("*.qasm")} == set(
        export_circuits.EXAMPLES
    )


@pytest.mark.parametrize("name", export_circuits.EXAMPLES)
def test_each_example_circuit_has_its_models_distribution(name):
    model = export_circuits.example_model(name)
    circuit = qasm3.load(export_circuits.FOLDER / f"{name}.qasm")
    np.testing.assert_allclose(
        qs.circuit_probabilities(circuit, symbols=len(model.alphabet)),
        qs.probabilities(model, export_circuits.STEPS),
        rtol=0,
        atol=1e-9,
    )


@pytest.mark.parametrize("name", benchmarks.NAMES)
def test_each_benchmark_prints_a_table(name, capsys):
    importlib.import_module(f"experiments.benchmarks.{name}").main(quick=True)
    assert capsys.readouterr().out.count("\n|") >= 3
