import atexit
import os
import tempfile

# Parallel test workers already fill the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["QCIRCSIM_CACHE"] = ""
os.environ["MPLBACKEND"] = "Agg"

import pytest
from hypothesis import settings

JOBS = tempfile.TemporaryDirectory()
atexit.register(JOBS.cleanup)
os.environ["QCIRCSIM_JOBS"] = JOBS.name

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _examples_write_elsewhere(request, monkeypatch):
    if isinstance(request.node, pytest.DoctestItem):
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))
