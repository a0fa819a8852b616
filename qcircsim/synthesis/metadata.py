"""What a circuit remembers of its model, so that it can be read back in the model's terms."""

import base64
import hashlib
import io
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from qiskit import QuantumCircuit

from qcircsim.io.files import parse_npy
from qcircsim.models.alphabet import Alphabet
from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError

KEY = "qcircsim"


@dataclass(frozen=True)
class Metadata:
    """The contents of ``circuit.metadata["qcircsim"]``. They survive QPY, but not OpenQASM.

    Attributes:
        memory: The physical memory qubits, lowest first.
        initial: The model's initial state, if the circuit does not prepare it.
        preparation: The number of instructions that prepare it, and their outline's hash.
    """

    alphabet: Alphabet
    steps: int
    memory: list[int]
    gauge: Array
    phases: Array
    initial: Array | None = None
    preparation: tuple[int, str] | None = None

    @classmethod
    def of(cls, circuit: QuantumCircuit) -> "Metadata | None":
        if (fields := circuit.metadata.get(KEY)) is None:
            return None
        arrays = {
            name: parse_npy(base64.b64decode(text)) for name, text in fields["arrays"].items()
        }
        alphabet, preparation = tuple(fields["alphabet"]), fields["preparation"]
        return cls(alphabet, fields["steps"], fields["memory"], **arrays, preparation=preparation)

    def as_json(self) -> dict[str, Any]:
        arrays = {"gauge": self.gauge, "phases": self.phases, "initial": self.initial}
        fields = {
            "version": 1,
            "alphabet": list(self.alphabet),
            "steps": self.steps,
            "memory": self.memory,
            "preparation": self.preparation and list(self.preparation),
            "arrays": {
                name: _encoded(array) for name, array in arrays.items() if array is not None
            },
        }
        return {KEY: fields}

    def prepared_by(self, circuit: QuantumCircuit, instructions: int) -> "Metadata":
        return replace(self, preparation=(instructions, _outline(circuit, instructions)))

    def step_begins(self, circuit: QuantumCircuit) -> int:
        """The position of the step's first instruction, if the circuit still holds one step."""
        if self.steps != 1:
            raise InputError(f"circuit must hold one step, but was built with {self.steps}.")
        if self.preparation is None and self.initial is None:
            raise InputError("circuit must be a step that can be repeated, but is unrolled.")
        count, outline = self.preparation or (0, _outline(circuit, 0))
        if circuit.layout is not None or outline != _outline(circuit, count):
            raise InputError(
                "circuit must keep its qubits and its state preparation as they were built, but "
                "was rearranged. Read the step before transpiling, or use circuit_probabilities."
            )
        return count


def _outline(circuit: QuantumCircuit, count: int) -> str:
    names = [
        (each.name, [circuit.find_bit(q).index for q in each.qubits])
        for each in circuit.data[:count]
    ]
    return hashlib.sha256(repr(names).encode()).hexdigest()[:16]


def _encoded(array: Array) -> str:
    buffer = io.BytesIO()
    np.save(buffer, array)
    return base64.b64encode(buffer.getvalue()).decode()
