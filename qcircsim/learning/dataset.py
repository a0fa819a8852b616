"""A user's data, encoded and divided into a part to learn from and a part to test on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from qcircsim.learning.corpus import Corpus, joined
from qcircsim.models import alphabet as labels
from qcircsim.models.alphabet import Alphabet, Data, Encoded, Label
from qcircsim.support import limits
from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError

HELD_OUT_SHARE = 5
MIN_SYMBOLS = 10
MANY_SEQUENCES = 10
# Starts are raced on at most this many symbols. The winner then learns from all of them.
SEARCH_SYMBOLS = 2**18


@dataclass(frozen=True)
class Dataset:
    """``stationary`` says that there are too few beginnings to learn a start from."""

    alphabet: Alphabet
    whole: Corpus
    training: Corpus
    held_out: Encoded
    stationary: bool

    @classmethod
    def of(
        cls,
        data: Data,
        alphabet: Iterable[Label] | None,
        end_symbol: Label | None,
        rng: np.random.Generator,
    ) -> "Dataset":
        sequences, alphabet = _encoded(data, alphabet, end_symbol)
        whole = Corpus(sequences, len(alphabet))
        if whole.size < MIN_SYMBOLS:
            raise InputError(
                f"data must hold at least {MIN_SYMBOLS} symbols, but holds {whole.size}."
            )
        stationary = len(sequences) < MANY_SEQUENCES and end_symbol is None
        if stationary or len(sequences) == 1:
            cuts = [len(each) - len(each) // HELD_OUT_SHARE for each in sequences]
            cuts[-1] = min(cuts[-1], len(sequences[-1]) - 1)
            training = [each[:cut] for each, cut in zip(sequences, cuts, strict=True) if cut]
            held_out = [each[cut:] for each, cut in zip(sequences, cuts, strict=True)]
        else:
            shuffled = [sequences[index] for index in rng.permutation(len(sequences))]
            cut = -(-len(sequences) // HELD_OUT_SHARE)
            training, held_out = shuffled[cut:], shuffled[:cut]
        return cls(
            alphabet,
            whole,
            Corpus(_capped(training), len(alphabet)),
            joined(_capped(held_out)),
            stationary,
        )


def _encoded(
    data: Data, alphabet: Iterable[Label] | None, end_symbol: Label | None
) -> tuple[list[Array], Alphabet]:
    data = list(data) if isinstance(data, Iterator) else data
    if alphabet is None:
        known = _labels_in(data)
    else:
        declared = (
            list(alphabet)
            if isinstance(alphabet, Iterable) and not isinstance(alphabet, set)
            else []
        )
        if not declared:
            raise InputError(f"alphabet must be a list of labels, in order, but is {alphabet!r}.")
        known = labels.checked_labels(declared, len(declared), "alphabet")
    if end_symbol is not None:
        end_symbol = labels.plain_label(end_symbol, "end_symbol")
        known = labels.joint_alphabet(known, (end_symbol,))
    limits.ALPHABET.check("data", len(known))
    if not known:
        raise InputError(f"data must hold at least {MIN_SYMBOLS} symbols, but is empty.")
    encoded = labels.encode(data, known)
    sequences = np.split(encoded.indices, encoded.offsets[1:-1])
    if end_symbol is None:
        return [each for each in sequences if len(each)], known
    end = np.array([list(map(str, known)).index(str(end_symbol))], encoded.indices.dtype)
    if (encoded.indices == end).any():
        raise InputError(f"end_symbol must not occur in the data, but {end_symbol!r} does.")
    return [np.concatenate([each, end]) for each in sequences], known


def _labels_in(data: Data) -> Alphabet:
    """The sorted labels. Digits in a string are integers, as they are in a file."""
    found = labels.labels_in(data)
    if isinstance(data, str) and all(str(label) in "0123456789" for label in found):
        return tuple(map(int, found))
    if reals := [label for label in found if isinstance(label, float)]:
        raise InputError(
            f"data must be discrete, but holds the real number {reals[0]}. Bin it, for example "
            "with numpy.digitize, or declare the alphabet."
        )
    return found


def _capped(sequences: list[Array]) -> list[Array]:
    room = SEARCH_SYMBOLS - np.cumsum([0, *map(len, sequences)])
    return [each[:left] for each, left in zip(sequences, room, strict=False) if left > 0]
