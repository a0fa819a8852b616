"""What holds for any valid model, and for any file or argument at all."""

import json
import shlex
from contextlib import suppress
from unittest import mock

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import qcircsim as qs
from qcircsim.cli import main
from qcircsim.io import integers
from qcircsim.models.quantization import as_quantum
from tests import reference

WEIGHTS = st.sampled_from([0, 0, 0, 1, 1, 2, 0.3, 1e-6])
LABELS = st.integers(-3, 300) | st.text("ab=+-@'\", #é1", min_size=1, max_size=3).map(
    str.strip
).filter(bool)


@st.composite
def hmms(draw):
    """Sparse, so that many are periodic, reducible, unifilar or redundant."""
    size, alphabet = (
        draw(st.integers(1, 4)),
        draw(st.lists(LABELS, min_size=1, max_size=3, unique_by=str)),
    )

    def weights(*shape):
        count = int(np.prod(shape))
        return np.reshape(draw(st.lists(WEIGHTS, min_size=count, max_size=count)), shape).astype(
            float
        )

    tensor, initial = weights(len(alphabet), size, size), weights(size)
    if draw(st.booleans()):
        tensor *= np.arange(size)[:, None] == tensor.argmax(axis=1, keepdims=True)
    tensor[0, 0] += tensor.sum(axis=(0, 1)) == 0
    initial[0] += initial.sum() == 0
    return qs.HMM(tensor / tensor.sum(axis=(0, 1)), initial / initial.sum(), alphabet)


QUANTUM_MODELS = st.builds(
    qs.processes.random_quantum,
    st.integers(1, 3),
    st.integers(1, 3),
    kraus_rank=st.integers(1, 2),
    real=st.booleans(),
    seed=st.integers(0, 999),
)
MODELS = hmms() | QUANTUM_MODELS


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


@given(MODELS)
@example(qs.processes.random_quantum(1, 1, kraus_rank=2, seed=0))
def test_a_saved_model_loads_equal(folder, model):
    qs.save(model, folder / "model.json")
    assert qs.load(folder / "model.json") == model


@given(hmms())
def test_quantizing_and_minimizing_keep_the_output(hmm):
    words = reference.enumerate_words(hmm, 4)
    for model in (qs.quantize(hmm), qs.minimize(hmm)):
        assert model.memory_dim <= hmm.memory_dim
        assert qs.memory_entropy(model) <= qs.memory_entropy(hmm) + 1e-7
        np.testing.assert_allclose(qs.probabilities(model, 4), words, atol=1e-9)


@given(MODELS, st.integers(1, 3))
def test_truncation_gives_a_model_of_the_same_kind(model, size):
    for source in (model, as_quantum(model)):
        small = qs.compress(source, size, method="spectral")
        assert (type(small), small.alphabet) == (type(source), source.alphabet)
        assert small.memory_dim <= size
        assert reference.enumerate_words(small, 3).sum() == pytest.approx(1)


@settings(max_examples=8)
@given(hmms().filter(lambda hmm: hmm.memory_dim > 2), st.booleans())
def test_the_default_compression_is_never_worse(hmm, quantum):
    source = qs.quantize(hmm) if quantum else hmm
    ours, theirs = (
        qs.kl_rate(hmm, qs.compress(source, 2, method=method), symbols=2**15)
        for method in ("predictive", "spectral")
    )
    assert ours <= theirs + 4 * (ours.standard_error + theirs.standard_error) + 1e-5


@settings(max_examples=25)
@given(MODELS, st.sampled_from(["static", "feed_forward"]))
def test_a_circuit_has_its_models_distribution(model, form):
    circuit = qs.build_circuit(model, 2, form=form, effort="low")
    found = qs.circuit_probabilities(circuit, symbols=len(model.alphabet))
    np.testing.assert_allclose(found, reference.enumerate_words(model, 2), atol=1e-9)


@given(MODELS)
def test_a_sample_is_possible(model):
    assert np.isfinite(qs.log_likelihood(model, qs.sample(model, 30, shots=20, seed=0)))


@settings(max_examples=200)
@given(
    st.lists(st.lists(LABELS, min_size=1, max_size=4), min_size=1, max_size=4),
    st.sampled_from(["txt", "csv", "tsv"]),
)
@example([["1,"]], "txt")
@example([[0, 1], [0]], "txt")
@example([[0, 0, 0, "="], [0, 0, 0, 0]], "txt")
@example([[0, "#"]], "csv")
def test_written_sequences_read_back(folder, sequences, suffix):
    qs.write_sequences(sequences, path := folder / f"data.{suffix}")
    texts = [list(map(str, sequence)) for sequence in sequences]
    found = qs.read_sequences(path, alphabet={label for text in texts for label in text})
    assert [list(map(str, sequence)) for sequence in found] == texts


PIECES = [
    "0",
    "1",
    "2",
    "10",
    "07",
    "1.5",
    "1,5",
    "a",
    "NA",
    '"',
    "#",
    ">",
    ",",
    ";",
    "\t",
    " ",
    "\n",
    "\n",
    "\r\n",
    "\ufeff",
    "-",
    "1e999",
]
READER_OPTIONS = [
    {},
    {"column": 0},
    {"column": "a"},
    {"column": 1, "id_column": 0},
    {"edges": [1]},
    {"quantiles": 2},
    {"event_width": 1},
    {"missing": "split"},
    {"layout": "column"},
]


@settings(max_examples=1000)
@given(
    st.lists(st.sampled_from(PIECES), max_size=14).map(lambda parts: "".join(parts).encode())
    | st.binary(max_size=12),
    st.sampled_from(READER_OPTIONS),
)
@example(b'0","\n1,5', {})
def test_any_sequence_file_is_read_or_refused(folder, content, options):
    (path := folder / "any.txt").write_bytes(content)
    with suppress(qs.InputError):
        labels = [label for sequence in qs.read_sequences(path, **options) for label in sequence]
        assert labels
        assert not {"", "NA"} & set(labels)


@settings(max_examples=300)
@given(
    st.lists(
        st.lists(
            st.sampled_from(["0", "1", "2", "3", "12", "05", "100", ""]), min_size=1, max_size=4
        ),
        min_size=1,
        max_size=6,
    ),
    st.sampled_from(" ,;\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([None, "lines"]),
)
def test_the_fast_reader_agrees_with_the_careful_one(folder, rows, delimiter, newline, layout):
    content = "".join(delimiter.join(row) + newline for row in rows).encode()
    with mock.patch.object(integers, "LARGE_FILE", len(content)):
        fast = integers.plain_integers(content, layout)
    if fast is not None:
        (path := folder / "integers.txt").write_bytes(content)
        assert fast == qs.read_sequences(path, layout=layout)


JSON = st.recursive(
    st.sampled_from([None, True, 0, 1, -1, 0.5, 1e308, float("nan"), "1/2", "1/0", "a", ""]),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.sampled_from(["real", "imag", "a"]), inner, max_size=2)
    ),
    max_leaves=10,
)
VALID = [
    {"edges": [["a", 0, "a", 0.5], ["a", 1, "a", 0.5]]},
    {"transitions": [[[0.5]], [[0.5]]]},
    {"kraus": [[[0.6]], [[0.8]]]},
    {"rates": [[-1, 1], [1, -1]], "dt": 0.1},
    {"hamiltonian": [[0, 1], [1, 0]], "jumps": [[[0, 1], [0, 0]]], "dt": 0.1},
]
KEYS = sorted({"initial", "alphabet", "states", "version", "format"}.union(*VALID))


@settings(max_examples=600)
@given(st.sampled_from(VALID), st.dictionaries(st.sampled_from(KEYS), JSON, max_size=2))
def test_any_model_file_is_read_or_refused(folder, document, changes):
    (path := folder / "any.json").write_text(json.dumps(document | changes))
    with suppress(qs.InputError):
        assert qs.probabilities(qs.load(path), 2).sum() == pytest.approx(1)


NAMES = [
    "renewal",
    "even",
    "ising",
    "nemo",
    "markov_chain",
    "random_hmm",
    "random_quantum",
    "ion_channel",
    "x",
]
VALUES = st.sampled_from(
    ["0", "1", "2", "0.5", "-1", "1/0", "nan", "inf", "1e99", "99999999999", "p=1", "é", ""]
)


@settings(max_examples=150)
@given(
    st.sampled_from(NAMES),
    st.lists(VALUES, max_size=3),
    st.sampled_from(["--steps", "--shots", "--seed", "--memory"]),
    VALUES.filter(lambda value: value not in ("2", "99999999999")),
)
def test_any_argument_gives_a_result_or_a_message(name, arguments, option, value):
    with pytest.raises(SystemExit) as stopped:
        main(shlex.split(f"sample '{name}:{','.join(arguments)}' --json {option} '{value}'"))
    assert stopped.value.code in (0, 2)
