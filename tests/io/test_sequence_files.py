import contextlib
import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import qcircsim as qs
from qcircsim.io.writing import save_sequences

TABLE = "day,rain,depth\n1,dry,0.5\n2,wet,3.25\n3,wet,7.0\n4,dry,1.5\n"
RAIN = [["dry", "wet", "wet", "dry"]]


def read(tmp_path, content, **options):
    (tmp_path / "data").write_bytes(content.encode() if isinstance(content, str) else content)
    return qs.read_sequences(tmp_path / "data", **options)


CLEAN = [
    ("0 1 1\n1 0\n", {}, [[0, 1, 1], [1, 0]]),
    ("0, 1, 1\n1,0,\n", {}, [[0, 1, 1], [1, 0]]),
    ("0110\n1001\n", {}, [[0, 1, 1, 0], [1, 0, 0, 1]]),
    ("GATTACA", {}, [list("GATTACA")]),
    ("1\n12\n3\n7\n10\n", {}, [[1, 12, 3, 7, 10]]),
    ("1.0\n2.0\n1.0\n", {}, [[1, 2, 1]]),
    ("dry\nwet\nwet\ndry\n", {}, RAIN),
    (
        "the cat\nthe dog sat\nthe cat sat\n",
        {},
        [["the", "cat"], ["the", "dog", "sat"], ["the", "cat", "sat"]],
    ),
    ("10\n11\n", {"alphabet": [0, 1]}, [[1, 0], [1, 1]]),
    ("10\n11\n", {"alphabet": [10, 11]}, [[10, 11]]),
    ("10\n11\n", {"layout": "characters"}, [[1, 0], [1, 1]]),
    ("3 2\n2 0 1\n0\n1 1\n", {}, [[0, 1], [], [1]]),
    (">one\nACg\nT\n>two\nGG\n", {}, [list("ACGT"), list("GG")]),
    (">one\nACGTACGTNNAC\n", {"missing": "split"}, [list("ACGTACGT"), list("AC")]),
    (TABLE, {"column": "rain"}, RAIN),
    (TABLE.replace(",", "\t"), {"column": "Rain"}, RAIN),
    ("Rain in the hills\n\n" + TABLE, {"column": "rain"}, RAIN),
    (
        TABLE.replace(",", ";").replace(".", ","),
        {"column": "depth", "edges": [1.5, 5]},
        [[0, 1, 2, 1]],
    ),
    (TABLE, {"column": "depth", "quantiles": 2}, [[0, 1, 1, 0]]),
    ("id,x\na,1\nb,2\na,3\n", {"column": "x", "id_column": "id"}, [[1, 3], [2]]),
    (
        "EI\tACGTACGTACGTA\nN\tTTGTACGTACGTC\n",
        {"column": 1},
        [list("ACGTACGTACGTA"), list("TTGTACGTACGTC")],
    ),
    ("t,x\n1,a\n2,NA\n3,b\n4,\n5,a\n", {"column": "x", "missing": "split"}, [["a"], ["b"], ["a"]]),
    ("t,x\n1,EU\n2,NA\n", {"column": "x", "missing": "keep"}, [["EU", "NA"]]),
    ("0.1\n0.3\n0.35\n0.6\n", {"event_width": 0.1}, [[1, 0, 2, 0, 0, 1]]),
]


@pytest.mark.parametrize(("text", "options", "expected"), CLEAN)
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "# a comment, of sorts\n\n" + text.replace("\n", "  \n") + "\n\n",
        lambda text: gzip.compress(text.encode()),
    ],
    ids=["clean", "Windows", "untidy", "gzip"],
)
def test_files_as_people_keep_them(text, options, expected, saved, tmp_path):
    assert read(tmp_path, saved(text), **options) == expected


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (TABLE, {}, "Line 1.*header"),
        ("rain\n0\n1\n1\n", {}, "Line 1.*header"),
        ("My data\n0 1 1\n1 0 1\n", {}, "Line 1.*title"),
        ("x\n0\n1\n1\n0\nTotal\n", {"column": "x"}, "Line 6.*footer"),
        (TABLE, {"column": "snow"}, "'snow' is not"),
        (TABLE, {"column": "depth"}, "real number.*Bin them"),
        (TABLE, {"column": "rain", "edges": [1]}, "needs numbers"),
        (TABLE + TABLE, {"column": "rain"}, "repeated on line 6"),
        (TABLE.replace(".", ","), {"column": "rain"}, "decimal comma"),
        ("t,x\n1,a\n2,\n3,b\n", {"column": "x"}, "missing on line 3"),
        ("0\n1\n\n1\n", {}, "missing on line 3"),
        ("0 1 NaN 1\n", {}, "missing on line 1"),
        ("0\n#N/A\n1\n", {}, "missing on line 2"),
        (">one\nACGTACGTNACGT\n", {}, "missing"),
        ("0 1 1 # note\n", {}, "comment"),
        ("10\n11\n", {}, "layout"),
        ("3 2\n2 0 1\n1 1\n", {}, "announces 3"),
        ("1,234\n2,500\n", {"edges": [2]}, "thousands"),
        ("3\n1\n", {"event_width": 1}, "decrease"),
        ("0\n1e9\n", {"event_width": 1e-6}, "limit"),
        ("0 1\n".encode("utf-16"), {}, "UTF-8"),
        (gzip.compress(b"0 1 " * 100)[:-12], {}, "cut off"),
        ("# nothing\n", {}, "holds none"),
    ],
)
def test_ambiguous_files_are_refused_with_the_cause(text, options, message, tmp_path):
    with pytest.raises(qs.InputError, match=message):
        read(tmp_path, text, **options)


@pytest.mark.parametrize("suffix", [".txt", ".csv", ".tsv", ".npy"])
@pytest.mark.parametrize("shape", [(1, 9), (9, 1), (5, 2), (4, 6)])
@pytest.mark.parametrize(
    "alphabet", [(0, 1), (10, -3, 7), ("sun", "light rain", 'a,"b"'), ("=1+1", "NA", "#x")]
)
def test_what_is_written_is_read_back(alphabet, shape, suffix, tmp_path):
    sequences = np.array(alphabet)[np.random.default_rng(0).integers(len(alphabet), size=shape)]
    path = tmp_path / f"shots{suffix}"
    save_sequences(sequences, alphabet, path)
    assert qs.read_sequences(path, alphabet=alphabet) == sequences.tolist()


def test_a_label_never_becomes_a_formula(tmp_path):
    save_sequences(np.array([["=1+1", "@x"]]), ("=1+1", "@x"), tmp_path / "shots.csv")
    assert (tmp_path / "shots.csv").read_text().splitlines()[-1] == "'=1+1,'@x"


@settings(max_examples=300)
@given(
    st.text('01a ,;\t\n\r"#>.-x', max_size=30),
    st.sampled_from([{}, {"column": "x"}, {"column": 1}, {"quantiles": 2}, {"missing": "split"}]),
)
def test_any_text_is_read_or_refused(tmp_path_factory, text, options):
    with contextlib.suppress(qs.InputError):
        assert any(read(tmp_path_factory.mktemp("fuzz"), text, **options))


def test_a_row_that_begins_with_a_hash_never_vanishes(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("ratio,state\n1,a\n#DIV/0!,b\n# a note, in passing\n3,a\n")
    assert qs.read_sequences(path, column="state") == [["a", "b", "a"]]
    with pytest.raises(qs.InputError, match="missing on line 3"):
        qs.read_sequences(path, column="ratio")
    path.write_text("id,state\n1,a\n#2,b\n3,a\n")
    with pytest.raises(qs.InputError, match="Line 3.*a row or a comment"):
        qs.read_sequences(path, column="state")


@pytest.mark.parametrize("gap", ["", "NA"])
def test_a_missing_string_is_not_a_sequence(tmp_path, gap):
    path = tmp_path / "genes.tsv"
    path.write_text(f"id\tbases\n1\tGATTACAGATTACA\n2\t{gap}\n3\tCATCATCATGATTA\n")
    with pytest.raises(qs.InputError, match="missing on line 3"):
        qs.read_sequences(path, column="bases")
    assert len(qs.read_sequences(path, column="bases", missing="split")) == 2
