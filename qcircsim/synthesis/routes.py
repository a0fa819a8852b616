"""Trying every route that applies to an instrument, and keeping the cheapest exact result."""

import hashlib
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from qcircsim.linalg.matrices import complete_unitary
from qcircsim.support import limits
from qcircsim.support.errors import ConvergenceError
from qcircsim.support.threads import serial_blas
from qcircsim.synthesis import cache
from qcircsim.synthesis.closed_form import closed_form, gate_estimate
from qcircsim.synthesis.fitting import Effort, Search
from qcircsim.synthesis.gates import Gate, merged, two_qubit_count, width
from qcircsim.synthesis.instrument import Construction, Instrument
from qcircsim.synthesis.layout import Layout
from qcircsim.synthesis.measure_prepare import measure_and_prepare, memoryless
from qcircsim.synthesis.renewal import renewal_steps
from qcircsim.synthesis.verification import is_exact

# Raise this when a route changes, so that cached steps are not reused.
COMPILER_VERSION = 1
WORTH_CACHING_SECONDS = 0.5
# Past this size a closed form cannot beat a structured step, and is only slow to build.
SMALL_CLOSED_FORM = 64

_compiled: dict[str, Construction] = {}
MAX_COMPILED = 64


def cheapest(instrument: Instrument, form: str, layout: Layout, effort: Effort) -> Construction:
    """The step with the fewest two-qubit gates. It is synthesised once, and then remembered."""
    settings = (COMPILER_VERSION, instrument.operators.shape, instrument.symbol_bits, form)
    digest = hashlib.sha256(repr((settings, layout.edges, effort)).encode())
    digest.update(instrument.operators.data)
    key = digest.hexdigest()
    construction = _compiled.pop(key, None) or cache.recall(key, instrument)
    if construction is None:
        began = time.monotonic()
        with serial_blas():
            construction = _synthesize(instrument, form, layout, effort)
        if construction.route == "fitted" and time.monotonic() - began > WORTH_CACHING_SECONDS:
            cache.remember(key, construction)
    _compiled[key] = construction
    if len(_compiled) > MAX_COMPILED:
        del _compiled[next(iter(_compiled))]
    return construction


def forget() -> None:
    """Empty the memory of compiled steps. The cache on disk stays."""
    _compiled.clear()


def single_matrix(instrument: Instrument) -> Construction:
    """The whole isometry as one matrix, without synthesis."""
    qubits = instrument.outcome.stop
    limits.TENSOR.check("The step's matrix", 4**qubits)
    operators = instrument.on_all_levels()
    unitary = complete_unitary(operators.reshape(-1, operators.shape[-1]))
    gauge = np.eye(operators.shape[-1], instrument.memory_dim)
    gates = [Gate("unitary", tuple(range(qubits)), unitary), *instrument.readout()]
    return Construction("matrix", gates, gauge)


def generic_width(instrument: Instrument, *, feed_forward: bool) -> int:
    """The qubits of a step that uses no structure."""
    return len(instrument.memory) + (1 if feed_forward else instrument.bits)


def has_structure(instrument: Instrument, form: str) -> bool:
    return instrument.memory_dim > 1 and any(_structured(instrument, form))


def _synthesize(instrument: Instrument, form: str, layout: Layout, effort: Effort) -> Construction:
    feed_forward = form == "feed_forward"
    qubits = generic_width(instrument, feed_forward=feed_forward)
    layout.require(qubits)
    if instrument.memory_dim == 1:
        step = memoryless(instrument, feed_forward=feed_forward)
        return _required(_best([step], instrument, layout))
    best = _best(_structured(instrument, form), instrument, layout)
    estimate = gate_estimate(instrument, feed_forward=feed_forward)
    if best is None or estimate < SMALL_CLOSED_FORM:
        limits.STEP_GATES.check("A model of this size without special structure", estimate)
        limits.QUBITS.check("Checking the step", qubits)
        best = _best([closed_form(instrument, feed_forward=feed_forward)], instrument, layout, best)
    best = _required(best)
    if not layout.connects(qubits) or (feed_forward and not layout.connects(qubits - 1)):
        return best  # No template on these couplings is general.
    search = Search(instrument, layout.edges_among(qubits), feed_forward)
    fitted = search.shortest(effort, two_qubit_count(best.gates))
    return _required(_best([fitted] if fitted else [], instrument, layout, best))


def _structured(instrument: Instrument, form: str) -> Iterator[Construction]:
    feed_forward, coherent = form == "feed_forward", form == "unrolled"
    if step := measure_and_prepare(instrument, feed_forward=feed_forward, coherent=coherent):
        yield step
    yield from renewal_steps(instrument, feed_forward=feed_forward)


def _best(
    candidates: Iterable[Construction],
    instrument: Instrument,
    layout: Layout,
    incumbent: Construction | None = None,
) -> Construction | None:
    """The cheapest that fits the layout and reads back as the instrument."""
    finished = [
        replace(candidate, gates=merged(layout.routed(merged(candidate.gates))))
        for candidate in candidates
        if layout.holds(width(candidate.gates))
    ]
    ranked = sorted(
        [incumbent, *finished] if incumbent else finished,
        key=lambda step: (two_qubit_count(step.gates), width(step.gates)),
    )
    return next((step for step in ranked if step is incumbent or is_exact(step, instrument)), None)


def _required(construction: Construction | None) -> Construction:
    if construction is None:
        raise ConvergenceError("No synthesised step read back as the model, so none is returned.")
    return construction
