"""A user's data, encoded and divided into parts to learn from and parts to test on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from qcircsim.learning.corpus import Corpus, joined, pieces_of
from qcircsim.models import alphabet as labels
from qcircsim.models.alphabet import Alphabet, Data, Encoded, Label
from qcircsim.support import limits
from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError

PARTS = 5
# A fifth of short data is too noisy to choose by, so up to five fifths take turns.
FOLDED_SYMBOLS = 25_000
MIN_SYMBOLS = 10
MANY_SEQUENCES = 10
# Starts are raced on at most this many symbols. The winner then learns from all of them.
SEARCH_SYMBOLS = 2**18


class Fold(NamedTuple):
    training: Corpus
    held_out: Encoded


@dataclass(frozen=True)
class Dataset:
    """``stationary`` says that there are too few beginnings to learn a start from."""

    alphabet: Alphabet
    whole: Corpus
    folds: list[Fold]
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
        count = int(np.clip(round(FOLDED_SYMBOLS / whole.size), 1, PARTS))
        if len(sequences) < MANY_SEQUENCES:
            divisions = [_stretches(sequences, part) for part in range(count)]
        else:
            parts = rng.permutation(len(sequences)) % PARTS
            divisions = [_whole_sequences(sequences, parts == part) for part in range(count)]
        folds = [
            Fold(Corpus(_capped(training, rng), len(alphabet)), joined(_capped(held_out, rng)))
            for training, held_out in divisions
            if training and held_out
        ]
        return cls(alphabet, whole, folds, stationary)


def _stretches(sequences: list[Array], part: int) -> tuple[list[Array], list[Array]]:
    """The rest, and a fifth of the symbols in one stretch. Part 0 is the last."""
    starts = np.cumsum([0, *map(len, sequences)])
    bounds = starts[-1] * np.array([PARTS - part - 1, PARTS - part]) // PARTS
    pieces = [
        np.split(each, np.maximum(bounds - at, 0))
        for each, at in zip(sequences, starts, strict=False)
    ]
    rest = [piece for before, _, after in pieces for piece in (before, after) if len(piece)]
    return rest, [inside for _, inside, _ in pieces if len(inside)]


def _whole_sequences(sequences: list[Array], held: Array) -> tuple[list[Array], list[Array]]:
    return list(compress(sequences, ~held)), list(compress(sequences, held))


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


def _capped(sequences: list[Array], rng: np.random.Generator) -> list[Array]:
    """A sample from all over the data, if it is too long to search on."""
    if sum(map(len, sequences)) <= SEARCH_SYMBOLS:
        return sequences
    pieces = [piece for each in sequences for piece in pieces_of(each, SEARCH_SYMBOLS // 8)]
    order = rng.permutation(len(pieces))
    count = np.searchsorted(np.cumsum([len(pieces[index]) for index in order]), SEARCH_SYMBOLS)
    return [pieces[index] for index in order[: count + 1]]
