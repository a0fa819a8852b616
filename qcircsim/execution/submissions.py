"""Runs whose jobs survive a crash or a disconnect, and are never sent twice."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from qcircsim.circuit.decoding import labels_of
from qcircsim.circuit.device_compiler import as_device_step
from qcircsim.circuit.device_step import DeviceStep
from qcircsim.devices.device import Backend, Device
from qcircsim.execution.aer import job_seed
from qcircsim.execution.journal import Job, Journal, root
from qcircsim.execution.plans import Plan, check_request, plan_run
from qcircsim.execution.providers import Provider
from qcircsim.execution.results import RunResult
from qcircsim.io.files import FilePath
from qcircsim.models.alphabet import symbol_bits
from qcircsim.models.model import Model
from qcircsim.support.arguments import Seed, generator
from qcircsim.support.errors import InputError
from qcircsim.support.progress import progress
from qcircsim.synthesis.step import CompiledStep

FAILURES = ("ERROR", "CANCELLED")
UNSURE = "it may have arrived, and this account or provider cannot tell"


class JobError(RuntimeError):
    """Some jobs of ``submission`` gave no shots. Those that did are safe in it."""

    def __init__(self, submission: "Submission") -> None:
        jobs = submission.jobs
        open_jobs = [(index, job) for index, job in enumerate(jobs) if job.state != "done"]
        index, job = next((pair for pair in open_jobs if pair[1].reason), open_jobs[0])
        retry = any(job.state == "failed" or job.reason == UNSURE for job in jobs)
        super().__init__(
            f"Run {submission.id} has {len(jobs) - len(open_jobs)} of {len(jobs)} jobs done. Job "
            f"{index + 1} is {job.state}{f' ({job.reason})' if job.reason else ''}. Go on with "
            f"'qcircsim jobs resume {submission.id}{' --retry' * retry}', or take the "
            f"finished shots with 'qcircsim jobs collect {submission.id} --partial'."
        )
        self.submission = submission


class Submission:
    """A run that is kept on disk. `submit` makes one, and `submissions` finds them again."""

    def __init__(self, journal: Journal, backend: Backend | None = None) -> None:
        self._journal, self._backend = journal, backend

    @classmethod
    def of(cls, plan: Plan, *, folder: FilePath | None = None) -> "Submission":
        """Save the plan, and then send its jobs."""
        rng, alphabet = generator(plan.provenance.seed), plan.step.model.alphabet
        jobs = [Job(shots, job_seed(rng)) for shots in plan.jobs]
        nothing = labels_of(np.zeros((0, plan.circuit.cregs[0].size), np.uint8), alphabet)
        empty = RunResult(nothing, plan.step.model, (plan.provenance,))
        submission = cls(Journal.create(folder, empty, plan.circuit, jobs), plan.step.device)
        submission._provider = Provider.of(plan.step.device, plan.circuit)
        submission.resume()
        return submission

    @classmethod
    def open(
        cls, run_id: str, *, backend: Backend | None = None, folder: FilePath | None = None
    ) -> "Submission":
        """The run with that id. Pass ``backend`` if `get_backend` cannot find it by its name."""
        for journal in Journal.all(folder):
            if journal.path.name == run_id:
                return cls(journal, backend)
        raise InputError(f"run_id must be that of a run in {root(folder)}, but is {run_id!r}.")

    @property
    def id(self) -> str:
        return self._journal.path.name

    @property
    def jobs(self) -> list[Job]:
        """The jobs as they were last seen. This does not ask the provider."""
        return self._journal.jobs()

    @cached_property
    def planned(self) -> RunResult:
        """The model and the provenance, as a result without shots."""
        return self._journal.empty_result()

    def resume(self, *, retry: bool = False) -> None:
        """Send the jobs that have not been sent.

        With ``retry``, also send anew those that failed or were cancelled, and those of which it
        cannot be known whether they arrived.
        """
        with self._journal.locked():
            jobs = self.jobs
            for index, job in enumerate(jobs):
                self._trace(jobs, index)
                if retry and (job.state == "failed" or job.reason == UNSURE):
                    job.state, job.attempt, job.id = "planned", job.attempt + 1, ""
                if job.state == "planned":
                    self._send(jobs, index)

    def collect(self, *, wait: bool = True, partial: bool = False) -> RunResult:
        """Fetch the shots. This never sends a job.

        Args:
            wait: Whether to wait for the jobs that are under way.
            partial: Return the finished jobs' shots, and raise `JobError` only if there are none.
                Every job runs the same circuit, so they are a fair sample.
        """
        with self._journal.locked():
            jobs = self.jobs
            with progress(f"Run {self.id}", sum(job.shots for job in jobs)) as report:
                for index, job in enumerate(jobs):
                    self._trace(jobs, index)
                    if job.state == "sent":
                        report(detail=f"job {index + 1} of {len(jobs)}")
                        self._fetch(jobs, index, wait=wait)
                    report(job.shots)
        done = [index for index, job in enumerate(jobs) if job.state == "done"]
        if len(done) < (1 if partial else len(jobs)):
            raise JobError(self)
        model, (provenance,) = self.planned.model, self.planned.provenance
        width = self.planned.sequences.shape[1] * symbol_bits(len(model.alphabet))
        bits = np.concatenate([self._journal.bits(index, width) for index in done])
        provenance = replace(provenance, shots=len(bits), jobs=tuple(jobs[i].id for i in done))
        return RunResult(labels_of(bits, model.alphabet), model, (provenance,))

    def __repr__(self) -> str:
        return f"Submission({self.id!r})"

    @cached_property
    def _provider(self) -> Provider:
        (provenance,), name = self.planned.provenance, self.planned.backend
        device = Device.of(name if self._backend is None else self._backend)
        if (device.name, device.simulated) != (name, provenance.simulated):
            raise InputError(f"backend must be that of the run, {name}, but is another.")
        return Provider.of(device, self._journal.circuit())

    def _tag(self, jobs: list[Job], index: int) -> str:
        return f"qcircsim-{self.id}-{index}-{jobs[index].attempt}"

    def _send(self, jobs: list[Job], index: int) -> None:
        """The intent is saved first, so that a crash in between cannot lead to a second job."""
        job, provider, tag = jobs[index], self._provider, self._tag(jobs, index)
        job.state, job.account, job.reason = "sending", provider.account(tag), ""
        self._journal.save_jobs(jobs)
        try:
            job.id, job.state = provider.send(job.shots, tag), "sent"
        except Exception as error:
            job.reason = provider.describe(error)
        self._journal.save_jobs(jobs)
        if job.state != "sent":
            raise JobError(self)

    def _trace(self, jobs: list[Job], index: int) -> None:
        """Find out whether a job that was left at "sending" arrived."""
        job = jobs[index]
        if job.state != "sending":
            return
        provider, tag = self._provider, self._tag(jobs, index)
        try:
            found = provider.find(tag) if provider.account(tag) == job.account else None
        except Exception as error:
            job.reason = provider.describe(error)
        else:
            job.reason = UNSURE if found is None else ""
            if found is not None:
                job.state, job.id = ("sent", found[0]) if found else ("planned", "")
        self._journal.save_jobs(jobs)

    def _fetch(self, jobs: list[Job], index: int, *, wait: bool) -> None:
        """Only the provider's word makes a job failed. After any other error it is tried again."""
        job, provider = jobs[index], self._provider
        try:
            if not wait and provider.status(job.id) not in ("DONE", *FAILURES):
                return
            bits = provider.bits(job.id, job.shots, job.seed)
        except Exception as error:
            if self.planned.provenance[0].simulated:
                raise
            job.reason = provider.describe(error)
            with suppress(Exception):
                job.state = "failed" if provider.status(job.id) in FAILURES else "sent"
        else:
            self._journal.save_bits(index, bits)
            job.state, job.reason = "done", ""
        self._journal.save_jobs(jobs)


def submit(
    model: Model | CompiledStep | DeviceStep,
    steps: int,
    *,
    shots: int = 1024,
    form: str | None = None,
    backend: Backend | None = None,
    seed: Seed = None,
    effort: str = "default",
    batch_size: int | None = None,
    folder: FilePath | None = None,
) -> Submission:
    """As `run` on a device, without waiting. What collecting needs is first saved in ``folder``.

    The default folder is ``QCIRCSIM_JOBS``, or else ``~/.local/state/qcircsim/jobs``.
    """
    check_request(steps, shots)
    step = as_device_step(model, backend, form, effort)
    plan = plan_run(step, steps, shots=shots, seed=seed, batch_size=batch_size)
    return Submission.of(plan, folder=folder)


def submissions(*, folder: FilePath | None = None) -> list[Submission]:
    """The saved runs, oldest first."""
    return [Submission(journal) for journal in Journal.all(folder)]
