"""A stand-in for the server behind the real qiskit-ibm-runtime client, kept in a folder.

The client's own backend, sampler, job and wire format are all in use. Run as a script, this is the
``qcircsim`` command against that server, and it kills itself at a chosen call.
"""

import json
import os
import signal
import sys
from pathlib import Path

import numpy as np
import qiskit_ibm_runtime
from ibm_quantum_schemas.common import CompressedTensorModel
from qiskit_ibm_runtime import IBMBackend, RuntimeJobV2
from qiskit_ibm_runtime.fake_provider import FakeBoston
from qiskit_ibm_runtime.quantum_program.params_converters import QUANTUM_PROGRAM_PARAMS_CONVERTERS

import qcircsim as qs
from qcircsim.cli import main

TOKEN = "secret-token-0123456789"
NAME = "ibm_standin"


class Service:
    """``faults`` maps an event, such as "accepted 2", to an exception or to "kill"."""

    is_local = False

    def __init__(self, folder):
        self.folder, self.faults, self.instance = Path(folder), {}, "crn:private"
        self.folder.mkdir(exist_ok=True)

    def active_account(self):
        return {"token": TOKEN, "instance": None}

    def backend(self, name):
        if name != NAME:
            raise LookupError(f"No such backend for {TOKEN}")
        fake = FakeBoston()
        configuration = fake.configuration()
        configuration.backend_name = NAME
        backend = IBMBackend(configuration, self, self, self.instance)
        backend._properties = fake.properties()
        return backend

    def _run(self, program_id, options, inputs, **_):
        number = len(self.records()) + 1
        self._event(f"sending {number}")
        converter = QUANTUM_PROGRAM_PARAMS_CONVERTERS[inputs["schema_version"]]
        program, _ = converter.decoder(converter.model.model_validate(inputs))
        (item,) = program.items
        law = qs.circuit_probabilities(item.circuit).T.ravel()
        values = np.random.default_rng(number).choice(len(law), program.shots, p=law / law.sum())
        bits = values[:, None] >> np.arange(item.circuit.cregs[0].size) & 1
        tensor = CompressedTensorModel.from_numpy(bits.astype(bool)).model_dump(mode="json")
        result = {
            "schema_version": inputs["schema_version"],
            "data": [{"results": {"symbols": tensor}, "metadata": {}}],
            "metadata": {"chunk_timing": []},
            "passthrough_data": inputs["quantum_program"]["passthrough_data"],
            "semantic_role": inputs["quantum_program"]["semantic_role"],
        }
        tags = options["job_tags"] if isinstance(options, dict) else options.job_tags
        record = {"tags": tags, "bits": bits.tolist(), "result": result, "status": "completed"}
        record |= {"instance": self.instance, "instructions": list(item.circuit.count_ops())}
        self._path(f"job{number:03}").write_text(json.dumps(record))
        self._event(f"accepted {number}")
        return self.job(f"job{number:03}")

    def job(self, job_id):
        return RuntimeJobV2(None, self, job_id, "executor", self)

    def jobs(self, job_tags, limit, instance):
        self._event("searching")
        records = [
            (name, each) for name, each in self.records().items() if each["instance"] == instance
        ]
        return [self.job(name) for name, record in records if {*job_tags} <= {*record["tags"]}]

    def job_get(self, job_id):
        self._event(f"asking {job_id}")
        return {"state": {"status": self.records()[job_id]["status"]}}

    def job_results(self, job_id):
        self._event(f"fetching {job_id}")
        return json.dumps(self.records()[job_id]["result"])

    def records(self):
        return {path.stem: json.loads(path.read_text()) for path in sorted(self.folder.iterdir())}

    def all_bits(self):
        return np.vstack([record["bits"] for record in self.records().values()])

    def set_status(self, job_id, status):
        self._path(job_id).write_text(json.dumps(self.records()[job_id] | {"status": status}))

    def _path(self, job_id):
        return self.folder / f"{job_id}.json"

    def _event(self, name):
        if self.faults.get(name) == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if name in self.faults:
            raise self.faults[name]


if __name__ == "__main__":
    folder, event, *arguments = sys.argv[1:]
    service = Service(folder)
    service.faults[event] = "kill"
    qiskit_ibm_runtime.QiskitRuntimeService = lambda: service
    main(arguments)
