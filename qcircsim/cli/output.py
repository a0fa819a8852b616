"""Results as aligned text or as JSON, on stdout."""

import dataclasses
import json
import math
import reprlib
import textwrap
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from qcircsim.support.text import aligned, printable

if TYPE_CHECKING:
    from qcircsim.circuit.counting import Resources
    from qcircsim.metrics.validation import Validation
    from qcircsim.studies.summaries import ProcessSummary, SimulatorSummary

Rows = list[tuple[str, str]]


class Section(NamedTuple):
    title: str
    rows: Rows


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


# What a command prints and reports. A string is a paragraph.
Block: TypeAlias = Section | Table | str


def print_json(**fields: Any) -> None:
    print(json.dumps(plain(fields), indent=2, allow_nan=False))


def show(blocks: Iterable[Block]) -> None:
    for block in blocks:
        if isinstance(block, Section):
            print_section(*block)
        elif isinstance(block, Table):
            print_table(*block)
            print()
        else:
            print(textwrap.fill(printable(block), 100), end="\n\n")


def print_section(title: str, rows: Rows) -> None:
    print(printable(title))
    for name, value in rows:
        print(f"  {name:<28}{printable(value)}")
    print()


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(aligned([header, *rows]))


def measure(value: Any, unit: str = "") -> str:
    """A number with its unit and any sampling error, or the reason that there is none."""
    if not isinstance(value, float | int):
        return value.reason
    error = getattr(value, "standard_error", 0)
    if 1e-12 < error < math.inf:
        decimals = max(0, 1 - math.floor(math.log10(error)))
        return f"{value:.{decimals}f} +/- {error:.{decimals}f} {unit}".strip()
    return f"{0 if abs(value) < 1e-13 else value:.6g} {unit}".strip()


def process_rows(summary: "ProcessSummary") -> Rows:
    rows = [
        ("model", f"{summary.kind}, memory {summary.memory_dim}"),
        ("alphabet", reprlib.repr(list(summary.alphabet))[1:-1]),
    ]
    if summary.statistical_complexity is not None:
        rows.append(("classical memory, C_mu", measure(summary.statistical_complexity, "bits")))
    elif summary.classical_memory_entropy is not None:
        rows.append(("hidden state's entropy", measure(summary.classical_memory_entropy, "bits")))
    levels = f"bits in {summary.quantum_memory_dim} levels"
    return [
        *rows,
        ("quantum memory", measure(summary.quantum_memory_entropy, levels)),
        ("entropy rate", measure(summary.entropy_rate, "bits per symbol")),
        ("excess entropy", measure(summary.excess_entropy, "bits")),
    ]


def simulator_rows(summary: "SimulatorSummary") -> Rows:
    return [
        ("model", f"{summary.kind}, memory {summary.memory_dim}"),
        ("memory entropy", measure(summary.memory_entropy, "bits")),
        ("KL rate from the process", measure(summary.kl_rate, "nats per symbol")),
        ("divergence rate", measure(summary.divergence_rate, "nats per symbol")),
        (f"fidelity over {summary.fidelity_steps} steps", measure(summary.fidelity)),
    ]


def resource_rows(resources: "Resources") -> Rows:
    more = f", and {resources.qubits_per_step} more for each further step" * bool(
        resources.qubits_per_step
    )
    return [
        ("form", f"{resources.form} ({resources.route})"),
        ("qubits", f"{resources.qubits}{more}"),
        ("two-qubit gates", f"{resources.two_qubit_gates}"),
        ("depth", f"{resources.depth}"),
        ("measurements, resets", f"{resources.measurements}, {resources.resets}"),
        ("preparation, once", f"{resources.preparation_gates} two-qubit gates"),
    ]


def validation_rows(validation: "Validation") -> Rows:
    low, high = validation.interval
    impossible = "none"
    if validation.first_impossible:
        impossible = (
            f"{validation.impossible_rate:.3g} per symbol; first {validation.first_impossible}"
        )
    deviations = () if validation.consistent else validation.deviations
    return [
        ("difference per symbol", f"{validation.difference:.2g} (99%: {low:.2g} to {high:.2g})"),
        ("impossible words", impossible),
        *(("differs", str(deviation)) for deviation in deviations),
        ("verdict", validation.verdict),
    ]


def plain(value: Any) -> Any:
    """JSON has no infinity, so that is the string "inf". A measure without a value is null."""
    if hasattr(value, "reason"):
        return None
    if dataclasses.is_dataclass(value):
        return plain({f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.repr})
    if isinstance(value, dict):
        errors = {
            f"{key}_standard_error": each.standard_error
            for key, each in value.items()
            if hasattr(each, "standard_error")
        }
        return {key: plain(each) for key, each in value.items()} | errors
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(float(value))
    return value
