import sys
from pathlib import Path

import numpy as np
import pytest
from qiskit import qasm3

import qcircsim as qs
from qcircsim import processes
from qcircsim.cli import job_commands
from tests.fakes import service  # noqa: F401
from tests.ibm_service import NAME


@pytest.fixture
def call(request):
    request.getfixturevalue("service")
    return request.getfixturevalue("command")


def test_device_time_is_spent_only_with_consent(call, request, monkeypatch):
    server, line = (
        request.getfixturevalue("service"),
        f"run even --steps 4 --backend {NAME} --seed 1",
    )
    refusal = call(line, status=2)
    assert "1,024 shots of 4 steps in 1 job" in refusal
    assert "--yes" in refusal
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(job_commands, "confirm", lambda *_, **__: False)
    assert "Nothing was sent" in call(line, status=2)
    assert (server.records(), qs.submissions()) == ({}, [])
    monkeypatch.setattr(job_commands, "confirm", lambda *_, **__: True)
    assert "passed" in call(line)

    run = call(f"{line} --no-wait --shots 10 --batch-size 5").strip()
    server.set_status("job003", "cancelled")
    call(f"jobs collect {run}", status=4)
    assert "1 done, 1 failed" in call("jobs")
    assert call(f"jobs collect {run} --partial --json")["provenance"][0]["shots"] == 5
    monkeypatch.setattr(job_commands, "confirm", lambda *_, **__: False)
    call(f"jobs resume {run} --retry", status=2)
    assert len(server.records()) == 3


def test_runs_are_saved_merged_and_validated_later(call):
    line = "run random_unifilar:2,3,1 --backend fake_manila --steps 5"
    report = call(f"{line} --seed 1 --result a.npz --output a.txt --json", status=1)
    assert report["prediction"]["passed"]
    assert report["run"]["invalid"]["3"] == Path("a.txt").read_text().count("3") > 0
    run = call(f"{line} --seed 2 --no-wait --json")["id"]
    assert "2,048 shots" in call(f"jobs collect a.npz {run} --tolerance 0.3 --result both.npz")
    assert "seed 1 is in several" in call("jobs collect a.npz both.npz", status=2)
    assert "a file of its own" in call("jobs collect a.npz --result a.npz", status=2)


def test_a_damaged_run_does_not_hide_the_others(call, tmp_path):
    first, second = (call("run even --backend fake_manila --no-wait").strip() for _ in range(2))
    (tmp_path / "jobs" / first / "jobs.json").write_text("[")
    assert [run["id"] for run in call("jobs --json")["runs"]] == [second]
    assert "jobs.json" in call(f"jobs resume {first}", status=2)


def test_the_recommended_options_run_the_recommended_circuit(call):
    sweep = call(
        "sweep renewal:4 --memory 2 --backend fake_manila --plot sweep.png --report s.html --json"
    )
    assert "the best is memory 2" in Path("s.html").read_text()
    assert Path("sweep.png").read_bytes().startswith(b"\x89PNG")
    circuit = qasm3.loads(call(f"export renewal:4 --steps 10 {sweep['run_options']}"))
    law = qs.circuit_probabilities(circuit, backend="fake_manila")
    error = np.abs(law - qs.probabilities(processes.renewal(4), 10)).sum() / 2
    assert error == pytest.approx(sweep["recommended"]["total"], abs=1e-6)
    assert "passed" in call(f"run renewal:4 {sweep['run_options']} --tolerance 0.2 --seed 1")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run even --backend fez", "fake_fez"),
        ("run even --tune", "--backend"),
        ("run even --no-wait", "--no-wait"),
        ("resources even --backend fake_manila --coupling line", "--coupling"),
        ("jobs cancel", "list, resume, collect"),
        ("jobs resume", "id"),
        ("jobs collect 20260101-000000-00000000", "run_id"),
    ],
)
def test_bad_input(call, line, cause):
    assert cause in call(line, status=2)
