"""From the bits that a circuit recorded to sequences of labels."""

import reprlib
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from qiskit.primitives import BitArray

from qcircsim.linalg.matrices import bit_count
from qcircsim.models.alphabet import (
    Alphabet,
    index_dtype,
    symbol_bits,
    to_labels,
    with_invalid_codes,
)
from qcircsim.models.hmm import HMM
from qcircsim.models.model import Model, check_model
from qcircsim.support import limits
from qcircsim.support.arguments import Array, integer
from qcircsim.support.errors import InputError


def decode(data: Mapping[Any, int] | Iterable[str] | BitArray, model: Model, steps: int) -> Array:
    """The sequences in the results of a circuit from `build_circuit`, laid out like `sample`'s.

    ``data`` is the counts, the memory (a string per shot) or the ``BitArray`` of register
    ``symbols``. Counts have lost the shots' order, so equal shots come out together. A code outside
    the alphabet is kept, under the label that `validate` counts as impossible.
    """
    check_model(model)
    bits = integer("steps", steps) * symbol_bits(len(model.alphabet))
    if isinstance(data, BitArray):
        _check_width(data.num_bits, bits)
        return labels_of(data.to_bool_array("little").reshape(-1, bits), model.alphabet)
    if isinstance(data, str) or not isinstance(data, Iterable):
        raise InputError(
            f"data must be counts, memory or a BitArray, but is a {type(data).__name__}."
        )
    # Results as numbers also hold the feed-forward form's hidden bits, above the symbols.
    if isinstance(model, HMM):
        hidden = 0 if model.is_unifilar else bit_count(model.memory_dim)
    else:
        hidden = bit_count(model.kraus_rank)
    rows = bits_of([_value(shot, bits, hidden) for shot in data], bits)
    if isinstance(data, Mapping):
        counts = [integer("Each count", count, minimum=0) for count in data.values()]
        limits.SYMBOLS.check("data", sum(counts) * steps)
        rows = np.repeat(rows, counts, axis=0)
    return labels_of(rows, model.alphabet)


def bits_of(values: Sequence[int], count: int) -> Array:
    """The low ``count`` bits of each value as a row, least significant first."""
    size, mask = -(-count // 8), (1 << count) - 1
    buffer = b"".join([(value & mask).to_bytes(size, "little") for value in values])
    packed = np.frombuffer(buffer, np.uint8).reshape(-1, size)
    return np.unpackbits(packed, axis=1, count=count, bitorder="little")


def labels_of(bits: Array, alphabet: Alphabet) -> Array:
    per_symbol = symbol_bits(len(alphabet))
    codes = bits[:, ::per_symbol].astype(index_dtype(2**per_symbol))
    for place in range(1, per_symbol):
        codes |= bits[:, place::per_symbol].astype(codes.dtype) << place
    return labels_of_codes(codes, alphabet)


def labels_of_codes(codes: Array, alphabet: Alphabet) -> Array:
    valid = codes.max(initial=0) < len(alphabet)
    return to_labels(codes, alphabet if valid else with_invalid_codes(alphabet))


def _value(shot: Any, bits: int, hidden: int) -> int:
    try:
        if not isinstance(shot, Integral) and not shot.startswith(("0x", "0b")):
            # Registers are printed last first, so ``symbols`` is the last field.
            field = shot.split()[-1]
            value = int(field, 2)
            _check_width(len(field), bits)
            return value
        value = int(shot) if isinstance(shot, Integral) else int(shot, 0)
    except InputError:
        raise
    except (AttributeError, IndexError, TypeError, ValueError):
        raise InputError(f"data must hold bit strings, but holds {reprlib.repr(shot)}.") from None
    if value < 0 or value >> bits + hidden:
        _check_width(value.bit_length() if value > 0 else -1, bits)
    return value


def _check_width(found: int, required: int) -> None:
    if found != required:
        raise InputError(
            f"data must have {required} bits per shot for this model and number of steps, but has "
            f"{found}. Pass register 'symbols' of the circuit that was run."
        )
