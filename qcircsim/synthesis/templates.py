"""Layouts of CZs and free rotations, for fitting, and how many of them a model needs.

A template acts on the memory and one qubit per outcome bit. In a feed-forward template those
qubits stand for measured bits, and a gate applies only where the low ones spell its history.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import TypeAlias

import numpy as np

from qcircsim.support.arguments import Array
from qcircsim.synthesis.gates import Gate, conditional, cz, measurements, resets, rotation
from qcircsim.synthesis.instrument import Instrument
from qcircsim.synthesis.multiplexers import gray_flips, gray_turns
from qcircsim.synthesis.unitaries import cosine_sine

Edge: TypeAlias = tuple[int, int]

RX, RY, RZ, CZ = range(4)


@dataclass(frozen=True)
class Template:
    """Each row of ``slots`` is (kind, qubit, other qubit, bits known, their value)."""

    slots: Array
    feed_forward: bool

    @property
    def angle_count(self) -> int:
        return int(np.sum(self.slots[:, 0] != CZ))

    def gates(self, angles: Array, instrument: Instrument) -> list[Gate]:
        """The real step. With feed-forward, one qubit serves for all outcome bits in turn."""
        ancilla, turns = len(instrument.memory), iter(angles)
        last = ancilla if self.feed_forward else instrument.outcome[-1]
        gates: list[Gate] = []
        measured = 0
        for (depth, history), slots in groupby(self.slots.tolist(), lambda slot: slot[3:]):
            for bit in range(measured, depth):
                gates += measurements([ancilla], bit) + resets([ancilla])
            measured = depth
            body = _gates(slots, turns, last)
            gates += conditional({bit: history >> bit & 1 for bit in range(depth)}, body)
        return gates if self.feed_forward else gates + instrument.readout()

    def unitary_gates(self, angles: Array) -> list[Gate]:
        """The gates of a template that measures nothing."""
        return _gates(self.slots.tolist(), iter(angles), int(self.slots[:, 1].max()))


def generic_bound(memory_dim: int, symbols: int) -> int:
    """The fewest two-qubit gates of a static step for almost every complex model of this size.

    Such models form a family with (2d - 2) D^2 + 1 - d real parameters. Each gate adds at most
    four, and each outcome qubit one more.
    """
    parameters = (2 * symbols - 2) * memory_dim**2 + 1 - symbols
    return max(0, math.ceil((parameters - max(1, (symbols - 1).bit_length())) / 4))


def equation_count(instrument: Instrument, *, feed_forward: bool) -> int:
    """The number of conditions on a step's angles, once the gauge and the phases have helped.

    Unused levels and codes add conditions, because the step must not reach them.
    """
    size, levels, used = instrument.memory_dim, 2 ** len(instrument.memory), len(instrument.used)
    outcomes = used if feed_forward else len(instrument.operators)
    return 2 * size * levels * (outcomes - 1) + 1 - used


def random_angles(template: Template, rng: np.random.Generator) -> Array:
    return rng.uniform(-np.pi, np.pi, template.angle_count)


def mirrored_template(
    instrument: Instrument, count: int, edges: Sequence[Edge], rng: np.random.Generator
) -> tuple[Template, Array]:
    """A static template whose second half undoes its first, and random angles at which it does.

    A step near the identity barely depends on the gauge, so only a template that holds the
    identity can come close to it.
    """
    half = static_template(instrument, count // 2, edges, rng)
    body, layer = np.split(half.slots, [5 * (count // 2)])
    turns, still = random_angles(half, rng)[: -len(layer)], np.zeros(len(layer))
    template = Template(np.vstack([body, layer, body[::-1], layer]), feed_forward=False)
    return template, np.concatenate([turns, still, -turns[::-1], still])


def static_template(
    instrument: Instrument, count: int, edges: Sequence[Edge], rng: np.random.Generator
) -> Template:
    return unitary_template(instrument.outcome.stop, count, edges, rng)


def unitary_template(
    qubits: int, count: int, edges: Sequence[Edge], rng: np.random.Generator
) -> Template:
    pairs = list(islice(_shuffled_rounds(edges, rng), count))
    return Template(np.array(_layers(pairs, range(qubits), 0, 0)), feed_forward=False)


def branching_template(
    instrument: Instrument, count: int, root: int, edges: Sequence[Edge], rng: np.random.Generator
) -> Template:
    """A tree with at most ``count`` CZs on each path, ``root`` of them before the first bit."""
    ancilla = len(instrument.memory)
    memory_edges = [edge for edge in edges if ancilla not in edge]
    slots: list[tuple[int, ...]] = []
    left = {0: count}
    for depth in range(instrument.bits):
        children: dict[int, int] = {}
        for history, budget in left.items():
            live = sorted(
                {history, history + 2**depth} & {*(instrument.used % 2 ** (depth + 1)).tolist()}
            )
            if live != [history]:
                # The first decision has the gauge for its basis. Each later stage sets about D^2
                # numbers, so they share the rest evenly.
                share = math.ceil(budget / (instrument.bits - depth + 1))
                spent = min(budget, root if depth == 0 else share)
                budget -= spent
                rounds = _decision_edges(edges, ancilla, spent, rng, first=depth == 0)
                pairs = [tuple(q + depth * (q == ancilla) for q in edge) for edge in rounds]
                slots += _layers(pairs, [ancilla + depth], depth, history)
            children |= dict.fromkeys(live, budget)
        left = children
    for history, budget in left.items():
        pairs = list(islice(_shuffled_rounds(memory_edges, rng), budget))
        slots += _layers(pairs, instrument.memory, instrument.bits, history)
    return Template(np.array(slots), feed_forward=True)


def exact_first_decision(template: Template, instrument: Instrument) -> tuple[Array, Array]:
    """The closed form's angles and gauge for a first decision of 2^m - 1 gates in Gray order."""
    operators = instrument.on_all_levels()
    halves = [operators[bit::2].reshape(-1, operators.shape[-1]) for bit in (0, 1)]
    _, angles, gauge = cosine_sine(np.vstack([np.linalg.qr(half)[1] for half in halves]))
    kinds, qubits = template.slots[(template.slots[:, 3] == 0) & (template.slots[:, 0] != CZ), :2].T
    turns = np.zeros(len(kinds))
    turns[(kinds == RY) & (qubits == len(instrument.memory))] = gray_turns(2 * angles)
    return turns, gauge.astype(complex)


def _decision_edges(
    edges: Sequence[Edge], ancilla: int, count: int, rng: np.random.Generator, *, first: bool
) -> list[Edge]:
    """Gates that decide a bit. The last reaches the ancilla, and for the first bit all may."""
    direct = [edge for edge in edges if ancilla in edge]
    if first and len(direct) == ancilla and count == 2**ancilla - 1:
        # The Gray code's order makes a multiplexed rotation, which can set any eigenvalues.
        return [direct[bit] for bit in gray_flips(count + 1)]
    pool = direct if first and len(direct) == ancilla else edges
    rounds = _shuffled_rounds(pool, rng)
    chosen = [direct[rng.integers(len(direct))]]
    while len(chosen) < count:
        if (edge := next(rounds)) != chosen[-1] or len(pool) == 1:
            chosen.append(edge)
    return chosen[:count][::-1]


def _shuffled_rounds(edges: Sequence[Edge], rng: np.random.Generator) -> Iterator[Edge]:
    """Every edge once per round, in random order, and none twice in a row."""
    previous = None
    while edges:
        order = [edges[index] for index in rng.permutation(len(edges))]
        yield from order[::-1] if order[0] == previous else order
        previous = order[0] if order[0] == previous else order[-1]


def _layers(
    pairs: Sequence[tuple[int, ...]], finish: Sequence[int], depth: int, history: int
) -> list[tuple[int, ...]]:
    """Rx and Ry before each CZ. Rz commutes with it, so only the last layer needs one."""
    slots = []
    for first, second in pairs:
        slots += [(kind, qubit, qubit) for qubit in (first, second) for kind in (RX, RY)]
        slots.append((CZ, first, second))
    slots += [(kind, qubit, qubit) for qubit in finish for kind in (RX, RY, RZ)]
    return [(*slot, depth, history) for slot in slots]


def _gates(slots: Iterable[Sequence[int]], turns: Iterator[float], last: int) -> list[Gate]:
    """The slots as gates. All qubits from ``last`` up are that one."""
    return [
        cz(min(qubit, last), min(other, last))
        if kind == CZ
        else rotation("xyz"[kind], next(turns), min(qubit, last))
        for kind, qubit, other, *_ in slots
    ]
