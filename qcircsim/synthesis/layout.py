"""Where a circuit's qubits sit on a coupling map, and routing that leaves them there."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, count, groupby, pairwise
from typing import Any, TypeAlias

from qiskit import QuantumCircuit, QuantumRegister
from qiskit.providers import BackendV2
from qiskit.transpiler import CouplingMap, PassManager
from qiskit.transpiler.passes import SabreSwap
from qiskit.transpiler.passes.routing.algorithms import ApproximateTokenSwapper

from qcircsim.support.errors import InputError
from qcircsim.synthesis.conversion import Repeater, from_qiskit
from qcircsim.synthesis.gates import Branch, Gate, cx, width
from qcircsim.synthesis.simulation import NON_UNITARY
from qcircsim.synthesis.templates import Edge


@dataclass(frozen=True)
class Layout:
    """Qubit ``i`` of a step is physical qubit ``order[i]``. Together they are connected.

    ``edges`` joins the step's qubits, and is None if all pairs are coupled. ``size`` is the
    number of qubits of the device, if there is one.
    """

    order: tuple[int, ...] = ()
    edges: tuple[Edge, ...] | None = None
    size: int = 0

    @classmethod
    def of(cls, backend: "Couplings") -> "Layout":
        if isinstance(backend, Layout):
            return backend
        couplings = backend.coupling_map if isinstance(backend, BackendV2) else backend
        if couplings is None:
            return cls()
        pairs = _checked_pairs(couplings)
        neighbours: dict[int, set[int]] = {}
        for first, second in pairs:
            neighbours.setdefault(first, set()).add(second)
            neighbours.setdefault(second, set()).add(first)
        order: list[int] = []
        unseen = set(neighbours)
        while len(unseen) > len(order):
            component = _densest_first(min(unseen), neighbours)
            unseen -= set(component)
            order = max(order, component, key=len)
        index = {qubit: position for position, qubit in enumerate(order)}
        edges = {(index[a], index[b]) for a in order for b in neighbours[a] if index[a] < index[b]}
        size = backend.num_qubits if isinstance(backend, BackendV2) else 0
        return cls(tuple(order), tuple(sorted(edges)), size)

    @classmethod
    def line(cls, qubits: int) -> "Layout":
        return cls(tuple(range(qubits)), tuple(pairwise(range(qubits))))

    def compact(self) -> "Layout":
        """The same couplings, with the qubits numbered in their order and no idle ones."""
        return Layout(tuple(range(len(self.order))), self.edges)

    def holds(self, qubits: int) -> bool:
        return self.edges is None or qubits <= len(self.order)

    def require(self, qubits: int) -> None:
        if not self.holds(qubits):
            raise InputError(
                f"backend must have {qubits} connected qubits, but has {len(self.order)}."
            )

    def edges_among(self, qubits: int) -> list[Edge]:
        if self.edges is None:
            return list(combinations(range(qubits), 2))
        return [edge for edge in self.edges if edge[1] < qubits]

    def connects(self, qubits: int) -> bool:
        """Whether the first ``qubits`` can reach each other without the rest."""
        reached, edges = {0}, self.edges_among(qubits)
        for _ in range(qubits):
            reached.update(*(edge for edge in edges if reached & {*edge}))
        return len(reached) >= qubits

    def register(self, qubits: int) -> QuantumRegister:
        return QuantumRegister(max(self.size, 1 + max(self.physical(qubits))), "q")

    def physical(self, qubits: int) -> Sequence[int]:
        return range(qubits) if self.edges is None else self.order[:qubits]

    def routed(self, gates: Sequence[Gate]) -> list[Gate]:
        """The same gates on the couplings. Every qubit ends where it began, so they can repeat."""
        if self.edges is None:
            return list(gates)
        result: list[Gate] = []
        for unitary, run in groupby(gates, lambda gate: gate.name not in NON_UNITARY):
            if unitary:
                result += self._with_swaps(list(run))
                continue
            for gate in run:
                body = gate.name == "if" and Branch(
                    gate.data.condition, self.routed(gate.data.gates)
                )
                result.append(gate._replace(data=body) if body else gate)
        return result

    def _with_swaps(self, gates: list[Gate]) -> list[Gate]:
        qubits = width(gates)
        self.require(qubits)
        edges = set(self.edges_among(qubits))
        if all(len(gate.qubits) == 1 or tuple(sorted(gate.qubits)) in edges for gate in gates):
            return gates
        qubits = next(filter(self.connects, count(qubits)))
        couplings = CouplingMap(self.edges_among(qubits))
        couplings.make_symmetric()
        circuit = QuantumCircuit(qubits)
        Repeater(gates, circuit).append()
        circuit = PassManager(SabreSwap(couplings, "decay", seed=0, trials=8)).run(circuit)
        home = list(range(qubits))
        for instruction in circuit.data:
            if instruction.name == "swap":
                a, b = (circuit.find_bit(qubit).index for qubit in instruction.qubits)
                home[a], home[b] = home[b], home[a]
        swapper = ApproximateTokenSwapper(couplings.graph.to_undirected(), seed=0)
        back = [
            gate
            for a, b in swapper.map(dict(enumerate(home)))
            for gate in (cx(a, b), cx(b, a), cx(a, b))
        ]
        return from_qiskit(circuit.decompose("swap")) + back


Couplings: TypeAlias = Layout | BackendV2 | CouplingMap | Iterable[Sequence[int]] | None


def _checked_pairs(couplings: Any) -> list[Edge]:
    try:
        edges = couplings.get_edges() if isinstance(couplings, CouplingMap) else couplings
        pairs = [(a.__index__(), b.__index__()) for a, b in edges]
    except (TypeError, ValueError, AttributeError):
        pairs = []
    if not pairs or any(a == b or min(a, b) < 0 for a, b in pairs):
        raise InputError(
            "backend must be a Qiskit backend, a CouplingMap or a list of pairs of qubits, "
            f"but is {couplings!r}."
        )
    return pairs


def _densest_first(start: int, neighbours: dict[int, set[int]]) -> list[int]:
    """The component of ``start``, each next qubit being the best coupled to those before it."""
    order, links = [start], Counter(neighbours[start])
    while links:
        order.append(max(links, key=lambda qubit: (links[qubit], -qubit)))
        del links[order[-1]]
        links.update(neighbours[order[-1]].difference(order))
    return order
