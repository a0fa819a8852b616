import contextlib
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import qcircsim as qs
from qcircsim import processes
from qcircsim.io.files import atomic_write
from qcircsim.models.quantization import as_quantum
from tests.examples import each_small_model, equation_32

EDGES = [["A", 1, "A", 0.5], ["A", 0, "B", 0.5], ["B", 1, "A", 1]]


def load_text(tmp_path, text, encoding="utf-8"):
    (tmp_path / "model.json").write_text(text, encoding)
    return qs.load(tmp_path / "model.json")


@each_small_model
def test_saving_and_loading_change_nothing(make, tmp_path):
    for model in (make(), as_quantum(make())):
        qs.save(model, tmp_path / "model.json")
        loaded = qs.load(tmp_path / "model.json")
        assert loaded == model
        assert loaded.starts_stationary == model.starts_stationary
    assert [path.name for path in tmp_path.iterdir()] == ["model.json"]


def test_labels_keep_their_types(tmp_path):
    model = qs.HMM(processes.random_hmm(2, 4, seed=0).transitions, alphabet=["é", 3, "7", 0.5])
    qs.save(model, tmp_path / "model.json")
    assert qs.load(tmp_path / "model.json").alphabet == ("é", 3, "7", 0.5)


@pytest.mark.parametrize(
    "document",
    [
        EDGES,
        {"edges": EDGES, "name": "golden mean"},
        {"edges": [["A", 1, "A", "1/2"], ["A", 0, "B", "0.5"], ["B", 1, "A", 1]]},
        {
            "edges": [
                dict(zip(["from", "symbol", "to", "probability"], e, strict=True)) for e in EDGES
            ]
        },
        {"edges": EDGES, "initial": {"A": "2/3", "B": "1/3"}},
        {"transitions": [[[0, 0], [0.5, 0]], [[0.5, 1], [0, 0]]]},
        {"transitions": [[[0, 0], ["1/2", 0]], [["0.5", 1], [0, 0]]], "initial": ["2/3", "1/3"]},
        [["\u00e9", 1, "e\u0301", 0.5], ["e\u0301", 0, "B", 0.5], ["B", 1, "\u00e9", 1]],
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_typed_models(document, encoding, tmp_path):
    model = load_text(tmp_path, json.dumps(document), encoding)
    np.testing.assert_allclose(
        qs.probabilities(model, 3), qs.probabilities(processes.golden_mean(), 3)
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"edges": [["A", 0, "A", 1],]}', "line 1, column 29"),
        ('{"edges": [["A", 0, "a", 1]]}', r"edges\[0\] must name a state.*'a'"),
        ('{"edges": [["A", 0, "A", 0.9]]}', "state 'A' sum to 0.9"),
        ('{"edges": [["A", 0, "A", -1]]}', r"edges\[0\] must end in a probability"),
        ('{"edges": [["A", 0, "A", NaN]]}', r"edges\[0\] must end in a probability"),
        ('{"edges": [["A", 0, "A", 0,5]]}', r"edges\[0\] must be \[from"),
        ('{"edges": [["A", 0, "A", 0.5], ["A", 0, "A", 0.5]]}', r"repeats edges\[0\]"),
        ('{"edges": [["A", 0, "A", 1]], "inital": "A"}', "'inital' is unknown"),
        ('{"edges": [["A", 0, "A", 1]], "initial": "B"}', "initial must name"),
        ('{"edges": [["A", 0, "A", 0.5], ["a ", 1, "A", 0.5]]}', "'a ' is never entered.*'A'"),
        ('{"transitions": [[["one"]]]}', "must hold numbers.*'one'"),
        ('{"edges": [], "edges": []}', "repeated"),
        ('{"version": 2, "nodes": []}', "newer qcircsim"),
        ('{"transitions": [[[1, 0], [0]]]}', "ragged"),
        ('{"kraus": {"real": [[[1]]]}}', "imag"),
        ("3", "one of the keys"),
        ("", "JSON"),
    ],
)
def test_mistakes_are_named(text, message, tmp_path):
    with pytest.raises(qs.InputError, match=f"model.json: .*{message}"):
        load_text(tmp_path, text)


JSON_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-1, 2)
    | st.floats()
    | st.sampled_from(["A", "1/0", ""]),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["real", "imag", "A"]), inner)
    ),
)


@given(
    st.sampled_from(["edges", "transitions", "kraus", "initial", "alphabet", "states"]), JSON_VALUES
)
def test_any_document_loads_or_is_refused(tmp_path_factory, key, value):
    base = {} if key in ("transitions", "kraus") else {"edges": EDGES}
    with contextlib.suppress(qs.InputError):
        model = load_text(tmp_path_factory.mktemp("fuzz"), json.dumps(base | {key: value}))
        assert qs.probabilities(model, 2).sum() == pytest.approx(1)


def test_npy_tensors(tmp_path):
    path = tmp_path / "tensor.npy"
    np.save(path, processes.even().transitions.astype(np.float32))
    assert qs.load(path) == processes.even()
    np.save(path, equation_32(4))
    assert qs.load(path) == qs.QuantumModel(equation_32(4))
    np.save(path, processes.nemo().transitions.swapaxes(1, 2))
    with pytest.raises(qs.InputError, match="transposed"):
        qs.load(path)
    np.save(path, np.array([{}]), allow_pickle=True)
    with pytest.raises(qs.InputError, match="plain .npy"):
        qs.load(path)


def test_a_failed_write_loses_nothing(tmp_path):
    path = tmp_path / "model.json"
    path.write_text("precious")

    def interrupted():
        with atomic_write(path) as file:
            file.write(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [
        ("model.json", "precious")
    ]


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(2**31)
    with pytest.raises(qs.InputError, match="limit"):
        qs.load(tmp_path / "huge.json")
