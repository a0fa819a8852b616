import csv
import html
import re
from pathlib import Path

import numpy as np
import pytest

import qcircsim as qs
from qcircsim import processes
from qcircsim.learning.search import Search

HOSTILE = ["<script>$x", "=1+1"]


@pytest.fixture
def weather(command):
    days = np.array(HOSTILE)[qs.sample(processes.renewal(3), 30_000, seed=0)[0]]
    Path("it's.csv").write_text("day;sky\n" + "".join(f"{n};{sky}\n" for n, sky in enumerate(days)))
    return '"it\'s.csv" --column sky'


def test_from_data_to_a_validated_circuit(command, weather):
    fitted = command(f"fit {weather} --memory 1,2 --seed 1 --output sky.json --plot fit.png --json")
    assert fitted["quantum"]["memory_dim"] == qs.load("sky.json").memory_dim == 2
    assert fitted["quantum"]["held_out"] < fitted["classical"]["held_out"]
    scored = command(f"score sky.json {weather} --json")
    assert scored["bits_per_symbol"] == pytest.approx(fitted["quantum"]["held_out"], abs=0.02)
    assert sum(scored["next_symbol"].values()) == pytest.approx(1)
    assert "bits per symbol" in command(f"score sky.json {weather}")
    assert command("run sky.json --seed 1 --json")["validation"]["passed"]


def test_a_report_keeps_labels_text_and_says_how_to_repeat_it(command, weather):
    text = command(f"fit {weather} --memory 2 --restarts 2 --report fit.html")
    page = Path("fit.html").read_text()
    assert "<script" not in page
    assert re.findall(r'src="(.{5})', page) == ["data:"] * 3
    line = html.unescape(re.search(r"<pre>qcircsim (.*)</pre>", page)[1])
    assert "--seed" in line
    assert command(line) == text


def test_ctrl_c_saves_the_best_so_far(command, weather, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Search, "finished", interrupt)
    assert "interrupted" in command(f"fit {weather} --memory 2 --output sky.json", status=130)
    assert qs.load("sky.json").alphabet == tuple(HOSTILE)


def test_finite_strings(command):
    Path("words.txt").write_text("40 2\n" + "2 0 1\n0\n" * 20)
    command("fit words.txt --memory 3 --classical --end-symbol 2 --seed 0 --output words.json")
    scored = command("score words.json words.txt --end-symbol 2 --json")
    assert scored["log_likelihood"] == pytest.approx(40 * np.log(0.5), abs=1)


def test_scoring_what_the_model_forbids(command):
    Path("data.txt").write_text("1 0 0 1\n")
    scored = command("score golden_mean:0.5 data.txt --json")
    assert (scored["log_likelihood"], scored["impossible_symbols"]) == ("-inf", 1)


def test_compress(command):
    report = command("compress renewal:4 --max-kl-rate 0.04 --output small.json --json")
    assert report["simulator"]["memory_dim"] == qs.load("small.json").memory_dim == 2
    command("compress renewal:4 --memory 2 --classical --method entropy --output small.json")
    assert qs.load("small.json") == qs.compress(processes.renewal(4), 2, method="entropy")
    phased = command("compress nemo:0.5,0.5 --phases entropy --json")["simulator"]
    assert phased["memory_entropy"] < 1
    assert phased["kl_rate"] < 1e-9


def test_sweep(command):
    text = command("sweep renewal:4 --memory 1..2,4 --output t.csv --plot t.png --report t.html")
    assert "helps at 1 of these 3 sizes" in text
    assert "helps at 1 of these 3 sizes" in Path("t.html").read_text()
    rows = list(csv.DictReader(Path("t.csv").read_text().splitlines()))
    assert [float(row["advantage"]) for row in rows] == pytest.approx([1, 2.39, 1], abs=0.03)
    assert [int(row["static_gates"]) for row in rows][:2] == [0, 2]
    (row,) = command("sweep random_quantum:2,2,1 --memory 2 --no-circuits --json")["rows"]
    assert row["quantum_kl_rate"] == 0 < row["classical_kl_rate"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compress renewal:4", "One of --memory and --max-kl-rate"),
        ("compress renewal:4 --memory 2 --method entropy", "predictive, spectral, variational"),
        ("compress random_quantum:2 --phases entropy", "--phases"),
        ("sweep renewal:4 --memory 8..2", "2..8"),
        ("sweep renewal:4 --memory 1..99999", "the limit is"),
        ("sweep renewal:4 --report nowhere/page.html", "folder does not exist"),
        ("fit missing.csv", "missing.csv"),
        ("fit data.csv --output data.csv", "a file of its own"),
    ],
)
def test_bad_input(command, line, message):
    assert message in command(line, status=2)
