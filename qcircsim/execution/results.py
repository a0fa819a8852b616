"""Shots with their provenance, which can be saved and merged."""

import json
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from typing import Any

import numpy as np

from qcircsim.circuit.decoding import labels_of_codes
from qcircsim.circuit.device_step import DeviceStep
from qcircsim.io.files import FilePath, atomic_write, blaming
from qcircsim.models.alphabet import Label, encode, with_invalid_codes
from qcircsim.models.quantum import QuantumModel
from qcircsim.support import limits
from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError
from qcircsim.support.text import ShownAsText
from qcircsim.synthesis.step import CompiledStep

FORMAT = "qcircsim-result"
VERSION = 1
LIST_FIELDS = ("qubits", "memory_qubits", "jobs")
LIBRARIES = ("qcircsim", "qiskit", "qiskit-aer", "qiskit-ibm-runtime", "numpy")


@dataclass(frozen=True)
class Provenance:
    """Where the shots of one run came from. Nothing about an account is in it.

    Attributes:
        created: When the run began, in ISO 8601.
        versions: Of the libraries that were installed.
        qubits: The device's qubits that the circuit used.
        memory_qubits: Those on which the memory ended, the least significant first.
        jobs: The ids of the jobs that gave the shots.
    """

    backend: str
    form: str
    shots: int
    seed: int
    created: str
    versions: dict[str, str]
    simulated: bool = True
    tuned: bool = False
    qubits: tuple[int, ...] = ()
    memory_qubits: tuple[int, ...] = ()
    jobs: tuple[str, ...] = ()

    @classmethod
    def now(cls, backend: str, form: str, shots: int, seed: int, **more: Any) -> "Provenance":
        created = datetime.now(UTC).isoformat(timespec="seconds")
        return cls(backend, form, shots, seed, created, dict(_versions()), **more)


@dataclass(frozen=True, eq=False)
class RunResult(ShownAsText):
    """The outcome of `run`.

    Attributes:
        sequences: The labels, with shape ``(shots, steps)``. A code outside the alphabet is kept,
            under the label that `decode` gives it.
        model: The model that the circuit was meant to sample.
        provenance: One entry for each run that was merged, in the order of their shots.
        step: The compiled step, unless the result was loaded or merged.
    """

    sequences: Array = field(repr=False)
    model: QuantumModel
    provenance: tuple[Provenance, ...]
    step: CompiledStep | DeviceStep | None = field(default=None, repr=False)

    @property
    def form(self) -> str:
        """The form of the circuit that ran."""
        return " and ".join(dict.fromkeys(each.form for each in self.provenance))

    @property
    def backend(self) -> str:
        """The name of what ran it."""
        return " and ".join(dict.fromkeys(each.backend for each in self.provenance))

    @property
    def invalid(self) -> dict[Label, int]:
        """How often noise gave each code that stands for no symbol."""
        labels = with_invalid_codes(self.model.alphabet)[len(self.model.alphabet) :]
        counts = {label: int(np.sum(self.sequences == label)) for label in labels}
        return {label: count for label, count in counts.items() if count}

    def save(self, path: FilePath) -> None:
        """Write the shots, the model and the provenance to one .npz file, atomically."""
        header = {
            "format": FORMAT,
            "version": VERSION,
            "alphabet": self.model.alphabet,
            "provenance": [asdict(each) for each in self.provenance],
        }
        codes = encode(self.sequences, self.model.alphabet, "sequences", invalid_codes=True).indices
        with atomic_write(path) as file:
            np.savez_compressed(
                file,
                header=json.dumps(header),
                codes=codes.reshape(self.sequences.shape),
                kraus=self.model.kraus,
                initial=self.model.initial,
            )

    def __str__(self) -> str:
        shots, steps = self.sequences.shape
        text = f"{shots:,} shots of {steps:,} steps, {self.form} form, on {self.backend}"
        invalid = sum(self.invalid.values())
        return f"{text}, with {invalid:,} symbols outside the alphabet" if invalid else text


def load_result(path: FilePath) -> RunResult:
    """Read a file that `RunResult.save` wrote."""
    with blaming(path):
        try:
            with zipfile.ZipFile(path) as archive:
                limits.RESULT_FILE.check("The file", sum(m.file_size for m in archive.infolist()))
            with np.load(path, allow_pickle=False) as arrays:
                return _from_arrays(arrays)
        except InputError:
            raise
        except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError):
            raise InputError("The file must be a result that qcircsim saved, but is not.") from None


def merge_results(results: Iterable[RunResult]) -> RunResult:
    """All shots of several independent runs of one model and length, in order."""
    results = list(results)
    if not results or not all(isinstance(result, RunResult) for result in results):
        raise InputError("results must be one or more results of run, but is not.")
    first = results[0]
    for result in results:
        if result.sequences.shape[1] != first.sequences.shape[1]:
            lengths = first.sequences.shape[1], result.sequences.shape[1]
            raise InputError(f"results must have one number of steps, but have {lengths}.")
        if not _same_model(result.model, first.model):
            raise InputError("results must be runs of one model, but their models differ.")
    provenance = tuple(each for result in results for each in result.provenance)
    sources = Counter(
        source
        for each in provenance
        for source in ([f"seed {each.seed}"] if each.simulated else map("job {}".format, each.jobs))
    )
    if repeated := [source for source, count in sources.items() if count > 1]:
        raise InputError(f"results must be independent, but {repeated[0]} is in several of them.")
    alphabet = first.model.alphabet
    codes = [encode(r.sequences, alphabet, invalid_codes=True).indices for r in results]
    rows = np.concatenate(codes).reshape(-1, first.sequences.shape[1])
    return RunResult(labels_of_codes(rows, alphabet), first.model, provenance)


@cache
def _versions() -> dict[str, str]:
    versions = {}
    for name in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def _same_model(first: QuantumModel, second: QuantumModel) -> bool:
    """Up to round-off, since the runs may have been compiled on different machines."""
    return (first.alphabet, first.kraus.shape) == (second.alphabet, second.kraus.shape) and all(
        np.allclose(a, b, rtol=0, atol=1e-9)
        for a, b in ((first.kraus, second.kraus), (first.initial, second.initial))
    )


def _from_arrays(arrays: Any) -> RunResult:
    header = json.loads(str(arrays["header"]))
    if (header["format"], header["version"]) != (FORMAT, VERSION):
        raise InputError(
            f"The file must be a {FORMAT} of version {VERSION}, but is a {header['format']!r} of "
            f"version {header['version']!r}. A later version needs a newer qcircsim."
        )
    model = QuantumModel(arrays["kraus"], arrays["initial"], header["alphabet"])
    codes = arrays["codes"]
    known = len(with_invalid_codes(model.alphabet))
    if codes.ndim != 2 or codes.dtype.kind != "u" or codes.max(initial=0) >= known:
        raise InputError("The file must hold a table of the model's codes, but does not.")
    provenance = tuple(
        Provenance(**fields | {key: tuple(fields[key]) for key in LIST_FIELDS})
        for fields in header["provenance"]
    )
    return RunResult(labels_of_codes(codes, model.alphabet), model, provenance)
