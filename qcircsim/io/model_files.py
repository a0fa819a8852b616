"""Saving and loading models. docs/formats.md describes the files."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from qcircsim.io.edges import from_edges, to_edges
from qcircsim.io.fields import typed_array
from qcircsim.io.files import NPY_MAGIC, FilePath, atomic_write, blaming, parse_npy, read_bytes
from qcircsim.io.systems import from_hamiltonian, from_rates
from qcircsim.linalg.markov import closed_classes
from qcircsim.models.checks import numeric_array
from qcircsim.models.hmm import HMM
from qcircsim.models.model import Model, check_model
from qcircsim.models.quantum import QuantumModel
from qcircsim.support import limits
from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError

FORMAT = "qcircsim-model"
VERSION = 1

COMMON_KEYS = {"format", "version", "name", "description", "initial"}
KEYS = {
    "edges": COMMON_KEYS | {"edges", "alphabet", "states"},
    "transitions": COMMON_KEYS | {"transitions", "alphabet", "states"},
    "kraus": COMMON_KEYS | {"kraus", "alphabet"},
    "hamiltonian": COMMON_KEYS
    | {"hamiltonian", "jumps", "dt", "order", "efficiency", "max_count", "alphabet"},
    "rates": COMMON_KEYS | {"rates", "dt", "states", "labels", "watched", "max_count"},
}


def save(model: Model, path: FilePath) -> None:
    """Write the model as JSON, atomically. Loading it gives an equal model."""
    check_model(model)
    if Path(path).suffix.lower() == ".npy":
        raise InputError(f"path must be a JSON file, since {path} cannot hold the labels or start.")
    document: dict[str, Any] = {"format": FORMAT, "version": VERSION, "alphabet": model.alphabet}
    if isinstance(model, HMM):
        document |= {"states": model.states, "edges": to_edges(model)}
    else:
        document["kraus"] = array_to_json(model.kraus)
    if not (isinstance(model, HMM) and _has_default_start(model)):
        document["initial"] = array_to_json(model.initial)
    # One line per key and per edge, so that people can read and edit the file.
    lines = [
        f"  {json.dumps(key)}: {_dump(value, key == 'edges')}" for key, value in document.items()
    ]
    with atomic_write(path) as file:
        file.write(("{\n" + ",\n".join(lines) + "\n}\n").encode())


def load(path: FilePath) -> Model:
    """Read a model from JSON, or from a .npy tensor of transitions or of Kraus operators."""
    with blaming(path):
        content = read_bytes(path, limits.MODEL_FILE)
        if content.startswith(NPY_MAGIC):
            return _from_tensor(numeric_array(parse_npy(content), "tensor"))
        return _from_document(_parse_json(content))


def array_to_json(array: Array) -> Any:
    if np.iscomplexobj(array):
        return {"real": array.real.tolist(), "imag": array.imag.tolist()}
    return array.tolist()


def array_from_json(value: Any, name: str) -> Any:
    """Undo `array_to_json`, also on the items of a list, such as one of jump operators."""
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        return [array_from_json(item, f"{name}[{index}]") for index, item in enumerate(value)]
    if not isinstance(value, dict):
        return typed_array(value, name)
    if value.keys() != {"real", "imag"}:
        raise InputError(f'{name} must have the keys "real" and "imag", but has {list(value)}.')
    real, imag = (
        numeric_array(typed_array(value[part], name), f"{name}.{part}") for part in ("real", "imag")
    )
    if real.shape != imag.shape:
        raise InputError(f"{name} must have parts of one shape, not {real.shape} and {imag.shape}.")
    return real + 1j * imag


def _has_default_start(hmm: HMM) -> bool:
    """If so the file leaves ``initial`` out, and stays stationary when its edges are edited."""
    unique = len(closed_classes(hmm.transition_matrix)) == 1
    return unique and np.array_equal(hmm.initial, hmm.stationary)


def _dump(value: Any, one_per_line: bool) -> str:
    if one_per_line:
        return "[\n    " + ",\n    ".join(map(json.dumps, value)) + "\n  ]"
    return json.dumps(value)


def _parse_json(content: bytes) -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(fields := dict(pairs)) < len(pairs):
            key, _ = Counter(key for key, _ in pairs).most_common(1)[0]
            raise InputError(f"A key must appear once, but {key!r} is repeated.")
        return fields

    try:
        return json.loads(content, object_pairs_hook=without_repeats)
    except InputError:
        raise
    except json.JSONDecodeError as error:
        raise InputError(
            f"The file must be JSON or .npy, but at line {error.lineno}, column {error.colno}: "
            f"{error.msg}. JSON has no comments, no comma before ] or }}, and only straight double "
            'quotes. Write numbers as 0.5 or "1/2".'
        ) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"The file must be JSON in UTF-8, or .npy, but: {error}.") from None


def _from_document(document: Any) -> Model:
    document = {"edges": document} if isinstance(document, list) else document
    forms = [form for form in KEYS if isinstance(document, dict) and form in document]
    if isinstance(document, dict):
        _check_version(document)
    if len(forms) != 1:
        found = list(document) if isinstance(document, dict) else type(document).__name__
        raise InputError(f"A model must have one of the keys {', '.join(KEYS)}, but has {found}.")
    (form,) = forms
    if unknown := sorted(document.keys() - KEYS[form]):
        raise InputError(f"The key {unknown[0]!r} is unknown. The keys are {sorted(KEYS[form])}.")

    initial, alphabet, states = (document.get(key) for key in ("initial", "alphabet", "states"))
    if form == "edges":
        return from_edges(document[form], initial, alphabet, states)
    if form == "transitions":
        return HMM(
            typed_array(document[form], form),
            typed_array(initial, "initial"),
            alphabet,
            states=states,
        )
    if form == "rates":
        return from_rates(document)
    arrays = {key: array_from_json(document.get(key), key) for key in (form, "jumps", "initial")}
    if form == "kraus":
        return QuantumModel(arrays[form], arrays["initial"], alphabet)
    return from_hamiltonian(document | arrays)


def _check_version(document: dict[str, Any]) -> None:
    if document.get("format", FORMAT) != FORMAT:
        raise InputError(f"format must be {FORMAT!r}, but is {document['format']!r}.")
    if document.get("version", VERSION) != VERSION:
        raise InputError(
            f"version must be {VERSION}, but is {document['version']!r}. "
            "A later version needs a newer qcircsim."
        )


def _from_tensor(tensor: Array) -> Model:
    """Probabilities sum to 1 and amplitudes have squares that do. Take the nearer reading."""
    if tensor.ndim != 3 or tensor.size == 0 or np.iscomplexobj(tensor):
        return QuantumModel(tensor)
    with np.errstate(over="ignore"):
        linear, squared = (np.sum(np.abs(tensor) ** power) - tensor.shape[-1] for power in (1, 2))
    return HMM(tensor) if abs(linear) <= abs(squared) else QuantumModel(tensor)
