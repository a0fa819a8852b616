"""On IBM's fake backends: is the prediction right, is it fast, and is the recommendation good?"""

from dataclasses import replace
from functools import partial
from statistics import geometric_mean

import numpy as np
from qiskit_aer import AerSimulator

import qcircsim as qs
from experiments.benchmarks.harness import Table, seconds, side_by_side
from experiments.stock_qiskit import stock_words
from qcircsim.circuit.device_compiler import word_distance
from qcircsim.execution.noisy_aer import compact

FORMS = ("static", "feed_forward")
# Aer's default for noise is plain density matrices, which are several times slower than these.
AER_SETTINGS = ({"method": "statevector"}, {"method": "density_matrix", "fusion_threshold": 1})


def main(*, quick: bool) -> None:
    devices = [qs.Device.of(name) for name in ["fake_boston", "fake_fez"][: 1 if quick else 2]]
    agreement(devices, quick=quick)
    speed(devices[-1], quick=quick)
    accuracy(devices, quick=quick)


def agreement(devices: list[qs.Device], *, quick: bool) -> None:
    shots, steps = (200, 3) if quick else (20_000, 6)
    table = Table(
        f"{shots:,} noisy Aer shots of {steps} steps of renewal(D), by `validate`",
        ["Backend", "D", "Form", "p, noisy model", "p, ideal model", "Error without noise"],
    )
    for device in devices:
        for size in [2] if quick else [2, 4, 8]:
            for form in FORMS:
                model = qs.processes.renewal(size)
                step = qs.compile_for_device(model, device, form=form)
                sequences = qs.run(step, steps, shots=shots, seed=1).sequences
                p_values = [
                    qs.validate(m, sequences).p_value for m in (qs.noisy_model(step), model)
                ]
                clean = qs.circuit_probabilities(qs.build_circuit(step, steps))
                error = float(np.abs(clean - qs.probabilities(model, steps)).max())
                table.add(device.name, size, form, *p_values, error)


def speed(device: qs.Device, *, quick: bool) -> None:
    shots, steps = (20, 3) if quick else (1000, 50)
    table = Table(
        f"{shots:,} noisy shots of {steps} steps on {device.name}, static form, in seconds",
        ["Model", "Aer", "`sample` of the noisy model", "Ratio", "`noisy_model`, once"],
    )
    models = {f"random, D = {D}": qs.processes.random_quantum(D, seed=1) for D in (4, 8)}
    models |= {f"renewal({D})": qs.processes.renewal(D) for D in (4, 8)}
    for name, model in list(models.items())[: 1 if quick else None]:
        step = qs.compile_for_device(model, device)
        fresh = replace(step)  # It has not yet computed its transfer matrices.
        building = seconds(partial(qs.noisy_model, fresh))
        circuit, noise = compact(step.program(steps).gates, device)

        def on_aer(settings: dict[str, object], count: int) -> None:
            AerSimulator(**settings).run(circuit, noise_model=noise, shots=count).result()  # noqa: B023

        best = min(AER_SETTINGS, key=lambda each: seconds(partial(on_aer, each, shots // 10)))
        ours = partial(qs.sample, qs.noisy_model(step), steps, shots=shots)
        ours()
        aer, sampled = side_by_side(partial(on_aer, best, shots), ours, rounds=1 if quick else 3)
        table.add(name, aer, sampled, round(aer / sampled), building)


def accuracy(devices: list[qs.Device], *, quick: bool) -> None:
    steps = 4 if quick else 10
    processes = {f"renewal({period})": period for period in ([2] if quick else [8, 16])}
    families = {
        name: (qs.processes.renewal(period), [countdown_form(period)])
        for name, period in processes.items()
    } | {
        f"random unifilar, seed {seed}": (qs.processes.random_unifilar(8, seed=seed), [])
        for seed in ([] if quick else [1, 2, 3])
    }
    table = Table(
        f"Total variation over {steps} symbols, computed exactly",
        ["Backend", "Process", "Stock Qiskit", "Best untuned", "Recommended", "Ratio", "Circuit"],
    )
    ratios: dict[str, list[tuple[float, float]]] = {device.name: [] for device in devices}
    for name, (process, other_bases) in families.items():
        exact, wanted = qs.quantize(process), qs.probabilities(process, steps)
        smaller = [qs.compress(exact, size) for size in (1, 2, 4, 8, 16)]
        for device in devices:
            laws = stock_words([exact, *other_bases], device, steps, seeds=1 if quick else 3)
            stock = min(word_distance(wanted, law) for law in laws)
            sweep = qs.device_sweep(process, device, smaller, steps=steps)
            untuned = min(row.total for row in sweep.candidates if not row.tuned)
            best = sweep.recommended
            ratios[device.name].append((untuned / stock, best.total / stock))
            circuit = f"D = {best.memory_dim}, {best.form}{', tuned' * best.tuned}"
            table.add(device.name, name, stock, untuned, best.total, best.total / stock, circuit)

    table = Table(
        "Geometric means of the ratios to stock Qiskit", ["Backend", "Untuned", "Recommended"]
    )
    for name, pairs in ratios.items():
        table.add(name, *map(geometric_mean, zip(*pairs, strict=True)))


def countdown_form(period: int) -> qs.QuantumModel:
    """The renewal process as in Eq. 32. Its sparse operators suit Qiskit's ``Isometry``."""
    wait, tick = np.eye(period, k=-1), np.zeros((period, period))
    tick[:, -1] = period**-0.5
    return qs.QuantumModel([wait, tick])
