"""Fake devices and a stand-in for IBM's service, shared by the tests of hardware."""

from functools import cache

import pytest
import qiskit_ibm_runtime

import qcircsim as qs
from tests.ibm_service import Service


@cache
def device(name):
    return qs.Device.of(name)


@pytest.fixture
def service(tmp_path, monkeypatch):
    """Every IBM name now leads to the stand-in, and runs are saved under ``tmp_path``."""
    standin = Service(tmp_path / "server")
    monkeypatch.setattr(qiskit_ibm_runtime, "QiskitRuntimeService", lambda: standin)
    monkeypatch.setenv("QCIRCSIM_JOBS", str(tmp_path / "jobs"))
    return standin
