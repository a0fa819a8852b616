"""The folder in which one run survives a crash.

It holds ``run.npz``, a result without shots; ``circuit.qpy``; ``jobs.json``; and each finished
job's bits. Every file is written atomically, and ``jobs.json`` comes last.
"""

import json
import os
import re
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from qiskit import QuantumCircuit, qpy

from qcircsim.circuit.export import export
from qcircsim.execution.results import RunResult, load_result
from qcircsim.io.files import FilePath, atomic_write, blaming, parse_npy
from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError

VERSION = 1
RUN_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{8}")
STATES = ("planned", "sending", "sent", "done", "failed")


@dataclass
class Job:
    """One job of a run.

    Attributes:
        state: It goes from "planned" through "sending" and "sent" to "done" or "failed". A job that
            is left at "sending" may or may not have arrived.
        attempt: How often it was sent anew after a failure.
        id: The provider's name for it.
        account: A salted hash that tells whether the same account is asking about it.
        reason: Why it is not done, if something went wrong.
    """

    shots: int
    seed: int
    state: str = "planned"
    attempt: int = 0
    id: str = ""
    account: str = ""
    reason: str = ""


@dataclass(frozen=True)
class Journal:
    path: Path

    @classmethod
    def create(
        cls, folder: FilePath | None, empty: RunResult, circuit: QuantumCircuit, jobs: list[Job]
    ) -> "Journal":
        journal = cls(root(folder) / f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(4)}")
        with blaming(journal.path):
            journal.path.mkdir(parents=True, mode=0o700)
        empty.save(journal.path / "run.npz")
        export(circuit, journal.path / "circuit.qpy")
        journal.save_jobs(jobs)
        return journal

    @classmethod
    def all(cls, folder: FilePath | None) -> list["Journal"]:
        """Oldest first. Nothing was sent from a folder that has no list of jobs yet."""
        paths = sorted(path.parent for path in root(folder).glob("*/jobs.json"))
        return [cls(path) for path in paths if RUN_ID.fullmatch(path.name)]

    def empty_result(self) -> RunResult:
        return load_result(self.path / "run.npz")

    def circuit(self) -> QuantumCircuit:
        with blaming(path := self.path / "circuit.qpy"), path.open("rb") as file:
            return qpy.load(file)[0]

    def jobs(self) -> list[Job]:
        with blaming(path := self.path / "jobs.json"):
            content = path.read_bytes()
            try:
                document = json.loads(content)
                version, jobs = document["version"], [Job(**job) for job in document["jobs"]]
            except (ValueError, LookupError, TypeError):
                version, jobs = None, []
            if version != VERSION or not jobs or any(job.state not in STATES for job in jobs):
                raise InputError(
                    f"The file must be a list of jobs of version {VERSION}, but is not."
                )
            return jobs

    def save_jobs(self, jobs: list[Job]) -> None:
        document = {"version": VERSION, "jobs": [asdict(job) for job in jobs]}
        with atomic_write(self.path / "jobs.json") as file:
            file.write(json.dumps(document, indent=1).encode())

    def bits(self, index: int, count: int) -> Array:
        with blaming(path := self._bits_path(index)):
            return np.unpackbits(parse_npy(path.read_bytes()), axis=1, count=count)

    def save_bits(self, index: int, bits: Array) -> None:
        with atomic_write(self._bits_path(index)) as file:
            np.save(file, np.packbits(bits, axis=1))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other processes out. SQLite's lock is portable, and ends with its process."""
        with closing(sqlite3.connect(self.path / "lock", timeout=0)) as lock:
            try:
                lock.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                raise InputError(
                    f"Run {self.path.name} must be free, but another process is working on it "
                    f"({error})."
                ) from None
            yield

    def _bits_path(self, index: int) -> Path:
        return self.path / f"bits-{index}.npy"


def root(folder: FilePath | None) -> Path:
    """The folder of all runs: the one given, or ``QCIRCSIM_JOBS``, or the user's state folder."""
    default = Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state", "qcircsim", "jobs")
    return Path(folder or os.environ.get("QCIRCSIM_JOBS") or default).expanduser().absolute()
