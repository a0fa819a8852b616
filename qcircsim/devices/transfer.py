"""A noisy step that is repeated, as one matrix per symbol."""

from collections.abc import Callable, Sequence
from functools import cached_property, reduce

import numpy as np

from qcircsim.devices.contraction import BATCH, Contraction, Tensor
from qcircsim.devices.device import Device
from qcircsim.devices.network import TRACE, angles_of, network_of
from qcircsim.linalg.matrices import psd_factor
from qcircsim.support import limits
from qcircsim.support.arguments import Array
from qcircsim.synthesis.gates import PAULIS, Gate, qubits_of

NOTHING = Tensor(np.ones(1), (BATCH,))
ROUND_OFF = 1e-13
# Columns are sent through the step in groups of this many entries.
GROUP_ENTRIES = 2**21


class NoisyStep:
    """The state after ``opening``, and what ``body`` does to it for each value of its first bits.

    Attributes:
        kept: The qubits that carry something from step to step, the least significant first.
        angles: Those of the opening, and then those of the body.
    """

    def __init__(
        self,
        opening: Sequence[Gate],
        body: Sequence[Gate],
        device: Device,
        memory: Sequence[int],
        symbol_bits: int,
    ) -> None:
        limits.NOISY_LEVELS.check("The noisy step", 2 ** len(memory))
        self.kept = _carrying_qubits(opening, body, device, memory)
        limits.NOISY_LEVELS.check("With its inexact resets, the noisy step", 2 ** len(self.kept))
        self.angles = np.concatenate([angles_of(opening), angles_of(body)])
        self._cut, self._width = len(angles_of(opening)), len(qubits_of(body))
        self._qubits = tuple(reversed(self.kept))
        self._bits = tuple(~bit for bit in reversed(range(symbol_bits)))
        self._opening = Contraction(network_of(opening, device, (), self.kept))
        self._body = Contraction(network_of(body, device, self.kept, self._qubits + self._bits))

    @cached_property
    def matrices(self) -> tuple[Array, Array]:
        """The initial state, and the transfer matrices ``[code, new, old]``, in the Pauli basis."""
        size = 4 ** len(self.kept)
        groups = min(size, -(-size * 4**self._width // GROUP_ENTRIES))
        blocks = [
            self._as_matrices(self._body(self.angles[self._cut :], self._states(columns)))
            for columns in np.array_split(np.eye(size), groups, axis=1)
        ]
        start = self._opening(self.angles[: self._cut], NOTHING)
        return start.arranged((*self._qubits, BATCH)).ravel(), np.concatenate(blocks, axis=2)

    def with_pullback(self, angles: Array) -> tuple[Array, Array, Callable[[Array, Array], Array]]:
        """`matrices` at other angles, and the map from gradients by them to one by the angles."""
        start, to_opening = self._opening.with_pullback(angles[: self._cut], NOTHING)
        identity = self._states(np.eye(4 ** len(self.kept)))
        image, to_body = self._body.with_pullback(angles[self._cut :], identity)

        def pullback(by_start: Array, by_matrices: Array) -> Array:
            wires = (*self._bits, *self._qubits, BATCH)
            slope = Tensor(by_matrices.reshape(image.arranged(wires).shape), wires)
            return np.concatenate([to_opening(self._states(by_start[:, None])), to_body(slope)])

        return start.arranged((*self._qubits, BATCH)).ravel(), self._as_matrices(image), pullback

    def _states(self, columns: Array) -> Tensor:
        return Tensor(columns.reshape(*[4] * len(self.kept), -1), (*self._qubits, BATCH))

    def _as_matrices(self, image: Tensor) -> Array:
        array = image.arranged((*self._bits, *self._qubits, BATCH))
        return array.reshape(2 ** len(self._bits), 4 ** len(self.kept), -1)


def word_states(starts: Array, transfers: Array, steps: int) -> list[Array]:
    """For each length up to ``steps``, the states after each row of ``starts`` and each word."""
    stack, states = transfers.reshape(-1, transfers.shape[-1]), [starts]
    for _ in range(steps):
        states.append((states[-1] @ stack.T).reshape(-1, stack.shape[-1]))
    return states


def word_table(start: Array, transfers: Array, steps: int) -> Array:
    """The probability of each word of codes. A state's first entry is its trace."""
    subject, codes = f"Listing the words of {steps} steps", len(transfers)
    limits.TENSOR.check(subject, codes**steps * len(start))
    table = word_states(start[None], transfers, steps - 1)[-1] @ transfers[:, 0].T
    return np.maximum(table, 0).reshape((codes,) * steps)


def recorded_bits(
    program: Sequence[Gate], device: Device, bits: int, start: Tensor = NOTHING
) -> Array:
    """The exact law of a program's first ``bits`` bits, indexed by their value."""
    wires = [~bit for bit in reversed(range(bits))]
    network = network_of(program, device, [wire for wire in start.wires if wire != BATCH], wires)
    law = Contraction(network)(angles_of(program), start).arranged((*wires, BATCH))
    return np.maximum(law.ravel(), 0)


def density_of(paulis: Array) -> Array:
    """The matrix whose expectations of the Pauli strings are ``paulis``."""
    basis = _pauli_strings(len(paulis))
    return np.tensordot(paulis, basis, 1) / basis.shape[1]


def kraus_of(transfer: Array) -> Array:
    """The fewest Kraus operators for a Pauli transfer matrix, the heaviest first."""
    basis = _pauli_strings(len(transfer))
    size, flat = basis.shape[1], basis.reshape(len(basis), -1)
    images = (flat.T @ transfer @ flat.conj() / size).reshape((size,) * 4)
    choi = images.swapaxes(1, 2).reshape(size**2, size**2)
    if np.trace(choi).real < ROUND_OFF:
        return np.zeros((0, size, size))
    return psd_factor(choi, cutoff=ROUND_OFF).T.reshape(-1, size, size)


def _pauli_strings(count: int) -> Array:
    one = np.array([np.eye(2), *PAULIS.values()])
    return reduce(np.kron, [one] * (count.bit_length() // 2), np.ones((1, 1, 1)))


def _carrying_qubits(
    opening: Sequence[Gate], body: Sequence[Gate], device: Device, memory: Sequence[int]
) -> list[int]:
    """The memory, and each other qubit that is not exactly zero whenever a step begins."""

    def is_disturbed(qubit: int, program: Sequence[Gate], inputs: Sequence[int]) -> bool:
        # The maximally mixed state overlaps every state, so it finds any way out of zero.
        mixed = reduce(np.multiply.outer, [TRACE] * len(inputs), np.ones(()))[..., None]
        run = Contraction(network_of(program, device, inputs, [qubit]))
        trace, _, _, z = run(angles_of(program), Tensor(mixed, (*inputs, BATCH))).array.ravel()
        return bool(trace - z > ROUND_OFF)

    others = [qubit for qubit in qubits_of(body) if qubit not in memory]
    kept = [*memory, *(qubit for qubit in others if is_disturbed(qubit, opening, ()))]
    while more := [q for q in others if q not in kept and is_disturbed(q, body, kept)]:
        kept += more
    return kept
