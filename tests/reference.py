"""Slow, plain versions of what the package computes. They share no code with it."""

import itertools

import numpy as np
from qiskit.circuit.classical import expr
from qiskit.quantum_info import DensityMatrix, Operator

import qcircsim as qs


def state_after(model, word):
    """The unnormalized memory after a word of indices."""
    state = model.initial
    for symbol in word:
        if isinstance(model, qs.HMM):
            state = model.transitions[symbol] @ state
        else:
            state = sum(k @ state @ k.conj().T for k in model.kraus[symbol])
    return state


def word_probability(model, word):
    state = state_after(model, word)
    return state.sum() if state.ndim == 1 else np.trace(state).real


def enumerate_words(model, steps):
    table = np.zeros((len(model.alphabet),) * steps)
    for word in np.ndindex(table.shape):
        table[word] = word_probability(model, word)
    return table


def block_entropy(table):
    positive = table[table > 1e-300]
    return -np.sum(positive * np.log2(positive))


def coherent_output(model, steps):
    """The density matrix of the symbols when none is measured: Eq. 9, without the memory."""
    words = list(itertools.product(range(len(model.alphabet)), repeat=steps))
    products = []
    for word in words:
        product = np.eye(model.memory_dim)
        for symbol in word:
            product = model.kraus[symbol, 0] @ product
        products.append(product)
    return np.array(
        [[np.trace(a @ model.initial @ b.conj().T) for b in products] for a in products]
    )


def circuit_distribution(circuit, bits_per_symbol):
    """Follow a density matrix for each value of the classical bits, with Qiskit's own algebra."""
    branches = {0: DensityMatrix.from_int(0, 2**circuit.num_qubits)}
    branches = _follow(circuit, circuit, branches)
    recorded = circuit.cregs[0].size
    table = np.zeros(2**recorded)
    for bits, state in branches.items():
        table[bits % 2**recorded] += state.trace().real
    return table.reshape((2**bits_per_symbol,) * (recorded // bits_per_symbol)).T


def _follow(circuit, block, branches):
    for instruction in block.data:
        qubits = [circuit.find_bit(qubit).index for qubit in instruction.qubits]
        following = {}
        for bits, state in branches.items():
            for new_bits, new_state in _apply(circuit, instruction, qubits, bits, state):
                if new_bits in following:
                    new_state = new_state + following[new_bits]
                following[new_bits] = new_state
        branches = following
    return branches


def _apply(circuit, instruction, qubits, bits, state):
    if instruction.name == "measure":
        place = circuit.find_bit(instruction.clbits[0]).index
        return [
            (bits & ~(1 << place) | value << place, state.evolve(Operator(np.diag(row)), qubits))
            for value, row in enumerate(np.eye(2))
        ]
    if instruction.name == "reset":
        return [(bits, state.reset(qubits))]
    if instruction.name != "if_else":
        return [(bits, state.evolve(Operator(instruction.operation), qubits))]
    if _holds(circuit, instruction.operation.condition, bits):
        return _follow(circuit, instruction.operation.blocks[0], {bits: state}).items()
    return [(bits, state)]


def _holds(circuit, condition, bits):
    if isinstance(condition, tuple):
        return bits >> circuit.find_bit(condition[0]).index & 1 == condition[1]
    if isinstance(condition, expr.Var):
        return _holds(circuit, (condition.var, 1), bits)
    if isinstance(condition, expr.Unary):
        return not _holds(circuit, condition.operand, bits)
    return _holds(circuit, condition.left, bits) and _holds(circuit, condition.right, bits)
