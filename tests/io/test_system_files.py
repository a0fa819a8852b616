import contextlib
import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import qcircsim as qs
from qcircsim import dynamics, processes
from tests.io.test_model_files import JSON_VALUES, load_text

ATOM = {"hamiltonian": [[0, 1], [1, 0]], "jumps": [[[0, 1], [0, 0]]], "dt": 0.25}
CHANNEL = {"rates": [["closed", "open", 1], ["open", "closed", 2]], "dt": 0.1}
SIGMA_Y = {"real": [[0, 0], [0, 0]], "imag": [[0, -1], [1, 0]]}


def load(tmp_path, document):
    return load_text(tmp_path, json.dumps(document))


@pytest.mark.parametrize(
    ("document", "name"),
    [
        (ATOM, "resonance_fluorescence"),
        (ATOM | {"hamiltonian": SIGMA_Y, "dt": "1/4"}, "resonance_fluorescence"),
        (
            ATOM | {"jumps": [{"real": [[0, 0], [0, 0]], "imag": [[0, 1], [0, 0]]}]},
            "resonance_fluorescence",
        ),
        (ATOM | {"order": 2, "max_count": 2.0}, "resonance_fluorescence:order=2,max_count=2"),
        (ATOM | {"efficiency": 0.5}, "resonance_fluorescence:efficiency=0.5"),
        (ATOM | {"hamiltonian": [[0, "-i"], ["1j", "0"]]}, "resonance_fluorescence"),
        (CHANNEL, "ion_channel"),
        (
            CHANNEL | {"states": ["open", "closed"], "labels": {"open": 1, "closed": 0}},
            "ion_channel",
        ),
    ],
)
def test_a_system_loads_as_its_model(document, name, tmp_path):
    expected = qs.probabilities(processes.from_name(name), 3)
    np.testing.assert_allclose(qs.probabilities(load(tmp_path, document), 3), expected, atol=1e-12)


def test_watched_jumps(tmp_path):
    document = {
        "rates": [*CHANNEL["rates"], {"from": "open", "to": "open", "rate": "7/2"}],
        "watched": [["open", "open"], ["closed", "open"]],
        "dt": 0.1,
        "initial": "open",
    }
    process = dynamics.JumpProcess([[0, 2], [1, 0]])
    assert load(tmp_path, document) == process.discretize(
        0.1, watched=[[0, 0], [1, 3.5]], initial=[0, 1]
    )


def test_the_manuals_examples_load(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "formats.md").read_text()
    models = [
        load_text(tmp_path, text) for text in re.findall("```json\n(.*?)```", page, re.DOTALL)
    ]
    assert [model.alphabet for model in models] == [("rain", "sun"), (0, 1, 2), (0, 1)]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"rates": CHANNEL["rates"]}, "dt.*missing"),
        (
            CHANNEL | {"rates": [["a", "b", 1], ["b", "A", 1], ["b", "a", 1]]},
            r"rates\[1\] must name.*'A'",
        ),
        (CHANNEL | {"rates": [["a", "b", -1], ["b", "a", 1]]}, r"rates\[0\] must end in a rate"),
        (CHANNEL | {"rates": [*CHANNEL["rates"], ["opn", "closed", 1]]}, "enters.*'opn'"),
        (CHANNEL | {"rates": [["a", "a", 1]]}, "to itself"),
        (CHANNEL | {"rates": CHANNEL["rates"] * 2}, r"repeats rates\[0\]"),
        (CHANNEL | {"watched": [["open", "open"]]}, "has a rate"),
        (CHANNEL | {"labels": {"open": 1}}, "each of"),
        (CHANNEL | {"max_count": 2}, "watched"),
        (ATOM | {"jumps": []}, "jump operator"),
        (ATOM | {"jumps": [[[1]]]}, r"jumps\[0\] must be a 2 x 2"),
        (ATOM | {"hamiltonian": [[0, 1], [0, 0]]}, "Hermitian"),
        (ATOM | {"states": ["g", "e"]}, "unknown"),
    ],
)
def test_mistakes_are_named(document, message, tmp_path):
    with pytest.raises(qs.InputError, match=f"model.json: .*{message}"):
        load(tmp_path, document)


@pytest.mark.parametrize(
    ("base", "keys"),
    [
        (ATOM, [*ATOM, "order", "efficiency", "max_count", "initial", "alphabet"]),
        (CHANNEL, [*CHANNEL, "states", "labels", "watched", "initial"]),
    ],
)
@given(data=st.data())
def test_any_document_loads_or_is_refused(tmp_path_factory, base, keys, data):
    document = base | {data.draw(st.sampled_from(keys)): data.draw(JSON_VALUES)}
    with contextlib.suppress(qs.InputError):
        model = load(tmp_path_factory.mktemp("fuzz"), document)
        assert qs.probabilities(model, 2).sum() == pytest.approx(1)
