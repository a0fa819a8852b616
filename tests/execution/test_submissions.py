import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from qiskit.providers import BackendV2, Options
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit_aer import AerSimulator
from qiskit_ibm_runtime import SamplerV2

import qcircsim as qs
from qcircsim import processes
from qcircsim.cli import main
from tests.fakes import service  # noqa: F401
from tests.ibm_service import NAME, TOKEN

pytestmark = pytest.mark.usefixtures("service")
MODEL = processes.golden_mean(0.4)


@pytest.fixture
def server(request):
    return request.getfixturevalue("service")


def submit(**options):
    return qs.submit(MODEL, 6, shots=900, batch_size=300, backend=NAME, **options)


def reopened():
    (found,) = qs.submissions()
    return found


@pytest.mark.parametrize("event", ["accepted 2", "fetching job002"])
def test_a_killed_client_recovers_every_shot(server, tmp_path, event):
    line = f"run golden_mean:0.4 --steps 6 --shots 900 --batch-size 300 --backend {NAME} --yes"
    script = [sys.executable, "-m", "tests.ibm_service", str(server.folder), event]
    client = subprocess.run([*script, *line.split()], cwd=Path(__file__).parents[2], timeout=120)
    assert client.returncode == -signal.SIGKILL

    with pytest.raises(SystemExit, match="0"):
        main(["jobs", "resume", reopened().id, "--yes", "--result", str(tmp_path / "shots.npz")])
    assert len(server.records()) == 3
    np.testing.assert_array_equal(
        qs.load_result(tmp_path / "shots.npz").sequences, server.all_bits()
    )


def test_run_goes_through_the_real_client(server):
    result = qs.run(MODEL, 6, shots=2000, backend=NAME, form="feed_forward")
    assert qs.validate(MODEL, result.sequences).passed
    (record,) = server.records().values()
    assert {"measure_2", "reset_2", "if_else"} <= {*record["instructions"]}
    assert "gauge" not in json.dumps(record["result"])
    (provenance,) = result.provenance
    assert (provenance.backend, provenance.jobs, provenance.simulated) == (NAME, ("job001",), False)


def test_the_users_sampler_keeps_its_tags(server):
    sampler = SamplerV2(server.backend(NAME), {"environment": {"job_tags": ["mine"]}})
    qs.run(MODEL, 3, backend=sampler)
    assert sampler.options.environment.job_tags == ["mine"]
    assert server.records()["job001"]["tags"][0] == "mine"


@pytest.mark.parametrize("event", ["sending 2", "accepted 2"])
def test_a_disconnect_while_sending_sends_nothing_twice(server, event):
    server.faults = {event: ConnectionError(), "searching": ConnectionError()}
    with pytest.raises(qs.JobError, match="Job 2 is sending"):
        submit()
    # While the service cannot say whether job 2 arrived, not even a retry sends it.
    del server.faults[event]
    sent = len(server.records())
    with pytest.raises(qs.JobError):
        reopened().collect()
    assert len(server.records()) == sent
    reopened().resume(retry=True)
    assert reopened().jobs[1].state == "sending"

    server.faults = {}
    for _ in range(2):
        reopened().resume()
    assert len(server.records()) == 3
    assert len(reopened().collect().sequences) == 900


def test_another_account_does_not_take_a_job_that_it_cannot_see_for_unsent(server):
    server.faults = {"accepted 1": ConnectionError()}
    with pytest.raises(qs.JobError):
        qs.submit(MODEL, 6, backend=NAME)
    server.instance = "crn:other"
    reopened().resume()
    assert len(server.records()) == 1
    server.instance = "crn:private"
    assert len(reopened().collect().sequences) == 1024


@pytest.mark.parametrize("status", ["failed", "cancelled"])
def test_a_failed_job_loses_none_of_the_others(server, status):
    submission = submit()
    server.set_status("job002", status)
    with pytest.raises(qs.JobError, match="2 of 3 jobs done.*--retry"):
        submission.collect()
    server.faults = dict.fromkeys(["asking job001", "asking job003"], ConnectionError())
    partial = reopened().collect(partial=True)
    np.testing.assert_array_equal(
        partial.sequences, np.delete(server.all_bits(), range(300, 600), 0)
    )
    assert partial.provenance[0].shots == 600

    reopened().resume()
    assert len(server.records()) == 3
    reopened().resume(retry=True)
    assert reopened().collect().provenance[0].jobs == ("job001", "job004", "job003")


def test_collecting_without_waiting(server):
    submission = submit()
    server.set_status("job001", "queued")
    assert len(submission.collect(wait=False, partial=True).sequences) == 600
    assert [job.state for job in submission.jobs] == ["sent", "done", "done"]


def test_no_credential_is_shown_or_stored(server, tmp_path):
    submission = submit()
    server.faults = {"fetching job001": ConnectionError(f"401 for {TOKEN} at crn:private")}
    with pytest.raises(qs.JobError, match="401 for") as lost:
        submission.collect()
    assert submission.jobs[0].state == "sent"
    with pytest.raises(qs.InputError, match="could not be reached") as unknown:
        qs.get_backend("ibm_other")
    stored = b"".join(path.read_bytes() for path in (tmp_path / "jobs").glob("*/*"))
    for secret in (TOKEN, "crn:private"):
        assert secret not in f"{lost.value} {unknown.value} {stored}"


def test_two_clients_cannot_work_on_one_run():
    submission = submit()
    with submission._journal.locked(), pytest.raises(qs.InputError, match="another process"):
        reopened().resume()


def test_a_run_is_resumed_only_on_its_own_backend():
    with pytest.raises(qs.InputError, match="that of the run"):
        qs.Submission.open(submit().id, backend="fake_manila").collect()
    with pytest.raises(qs.InputError, match="run_id"):
        qs.Submission.open("../elsewhere")


def test_a_simulation_leaves_nothing_behind_unless_it_is_submitted():
    direct = qs.run(MODEL, 5, shots=50, backend="fake_manila", seed=3)
    assert qs.submissions() == []
    qs.submit(MODEL, 5, shots=50, backend="fake_manila", seed=3)
    np.testing.assert_array_equal(reopened().collect().sequences, direct.sequences)


class OtherVendor(BackendV2):
    """It has no tags, and at most 400 shots a job."""

    max_circuits, max_shots, target = None, 400, GenericBackendV2(4, seed=1).target

    def __init__(self):
        super().__init__(name="other")
        self.jobs, self.is_down = {}, False

    @classmethod
    def _default_options(cls):
        return Options()

    def run(self, circuit, **options):
        if self.is_down:
            raise ConnectionError
        job = AerSimulator().run(circuit, seed_simulator=10**6 * len(self.jobs), **options)
        self.jobs[job.job_id()] = job
        return job

    def retrieve_job(self, job_id):
        return self.jobs[job_id]


def test_another_vendors_backend():
    backend = OtherVendor()
    run_id = qs.submit(MODEL, 6, shots=1000, backend=backend).id
    result = qs.Submission.open(run_id, backend=backend).collect()
    assert len(backend.jobs) == 3
    assert result.sequences.shape == (1000, 6)
    assert qs.validate(MODEL, result.sequences).passed


def test_a_job_that_may_have_arrived_is_sent_again_only_on_request():
    backend = OtherVendor()
    backend.is_down = True
    with pytest.raises(qs.JobError) as stopped:
        qs.submit(MODEL, 6, shots=100, backend=backend)
    backend.is_down = False
    stopped.value.submission.resume()
    assert backend.jobs == {}
    stopped.value.submission.resume(retry=True)
    assert len(stopped.value.submission.collect().sequences) == 100
