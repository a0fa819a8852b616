"""Work that is shared on a real Dask cluster gives the local result, also if a worker dies."""

import os
import signal
import threading
import time
from functools import partial

import numpy as np
import pytest
from dask.distributed import Client, LocalCluster

import qcircsim as qs
from qcircsim.studies import sweeps

CLOCK = qs.processes.renewal(4)


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with (
        LocalCluster(
            dashboard_address=None, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}, **options
        ) as cluster,
        Client(cluster, set_as_default=False) as connected,
    ):
        yield connected


def test_shots_and_restarts(client):
    model = qs.processes.random_quantum(3, seed=0)
    data = qs.sample(model, 100, shots=300, seed=1)
    np.testing.assert_array_equal(qs.sample(model, 100, shots=300, seed=1, client=client), data)
    local = qs.run(model, 5, shots=200, seed=3, batch_size=30)
    shared = qs.run(model, 5, shots=200, seed=3, batch_size=30, client=client)
    np.testing.assert_array_equal(shared.sequences, local.sequences)
    for fit in (qs.fit_quantum, qs.fit_classical):
        assert fit(data, 2, seed=2, client=client).model == fit(data, 2, seed=2).model


def test_a_sweep_survives_a_killed_worker(client):
    killed = []

    def kill_a_busy_worker():
        deadline = time.monotonic() + 60
        while not killed and time.monotonic() < deadline:
            busy = [address for address, tasks in client.processing().items() if tasks]
            if busy:
                killed.append(client.run(os.getpid, workers=busy[:1])[busy[0]])
                os.kill(killed[0], signal.SIGKILL)

    killer = threading.Thread(target=kill_a_busy_worker)
    killer.start()
    rows = qs.sweep(CLOCK, [1, 2, 3], circuits=False, client=client)
    killer.join()
    assert killed
    assert rows == qs.sweep(CLOCK, [1, 2, 3], circuits=False)


def test_the_scheduler_option(client, command):
    line = "sweep even:0.5 --memory 1,2 --no-circuits --json"
    assert command(f"{line} --scheduler {client.scheduler.address}") == command(line)


def test_an_interrupted_sweep_resumes(tmp_path, monkeypatch):
    monkeypatch.setenv("QCIRCSIM_CACHE", str(tmp_path))
    measured, sizes = sweeps._measured, []

    def interrupted_once(*arguments):
        sizes.append(arguments[-1])
        if len(sizes) == 2:
            raise KeyboardInterrupt
        return measured(*arguments)

    monkeypatch.setattr(sweeps, "_measured", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        qs.sweep(CLOCK, [1, 4], circuits=False)
    first, second = qs.sweep(CLOCK, [1, 4], circuits=False)
    assert sizes == [1, 4, 4]
    assert first.quantum_kl_rate == pytest.approx(qs.kl_rate(CLOCK, qs.processes.biased_coin(0.4)))
    assert second.classical_kl_rate == 0


def normal(position):
    return -position @ position / 2, -position


@pytest.mark.filterwarnings("ignore::qcircsim.hmc.MixingWarning")
def test_chains(client):
    sample = partial(qs.hmc.sample, normal, [0.5], draws=5, chains=2, warmup=100, seed=0)
    np.testing.assert_array_equal(sample(client=client).draws, sample().draws)
