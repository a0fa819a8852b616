"""What the ``run`` command prints."""

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import qcircsim as qs
from qcircsim.cli import output
from qcircsim.support.errors import InputError

if TYPE_CHECKING:
    from qcircsim.circuit.counting import Resources
    from qcircsim.circuit.device_step import DeviceStep
    from qcircsim.execution.results import RunResult
    from qcircsim.metrics.validation import Validation
    from qcircsim.models.model import Model
    from qcircsim.studies.summaries import ProcessSummary, SimulatorSummary
    from qcircsim.synthesis.step import CompiledStep

FIDELITY_STEPS = 100
# The multiplications in following the noisy model along all shots, beyond which that is left out.
QUICK_PREDICTION = 10**11


@dataclass(frozen=True)
class RunReport:
    """A tuned circuit has no simulator of its own, and only a device has a prediction."""

    process: "ProcessSummary"
    simulator: "SimulatorSummary | None"
    cost: "Resources | None"
    result: "RunResult"
    validation: "Validation"
    prediction: "Validation | None"

    @classmethod
    def of(
        cls,
        process: "Model",
        simulator: "Model",
        step: "CompiledStep | DeviceStep",
        result: "RunResult",
        validation: "Validation",
        *,
        classical: bool,
    ) -> "RunReport":
        from qcircsim.circuit.device_step import RepeatedStep
        from qcircsim.models.quantization import as_quantum
        from qcircsim.studies.summaries import summarize_process, summarize_simulator

        compared = prediction = None
        if not result.provenance[0].tuned:
            shown = simulator if classical else as_quantum(simulator)
            steps = min(result.sequences.shape[1], FIDELITY_STEPS)
            compared = summarize_simulator(process, shown, steps)
        if isinstance(step, RepeatedStep):
            work = result.sequences.size * len(step.step.gauge) ** 5
            if work <= QUICK_PREDICTION:
                with suppress(InputError):  # Qubits that are not reset exactly may make it too big.
                    prediction = qs.validate(qs.noisy_model(step), result.sequences)
        cost = None if step.form == "unitary" else qs.resources(step)
        return cls(summarize_process(process), compared, cost, result, validation, prediction)

    def print_json(self) -> None:
        (origin,), (shots, steps) = self.result.provenance, self.result.sequences.shape
        ran = {"form": origin.form, "backend": origin.backend, "steps": steps, "shots": shots}
        on_device = {"provenance": origin, "prediction": self.prediction} if origin.qubits else {}
        output.print_json(
            process=self.process,
            simulator=self.simulator,
            resources=self.cost,
            run=ran | {"seed": origin.seed, "invalid": self.result.invalid},
            validation=self.validation,
            **on_device,
        )

    def sections(self, name: str) -> list[output.Section]:
        (origin,) = self.result.provenance
        sections = [output.Section(f"Process {name}", output.process_rows(self.process))]
        if self.simulator:
            sections.append(output.Section("Simulator", output.simulator_rows(self.simulator)))
        if self.cost:
            rows = output.resource_rows(self.cost)
            if origin.qubits:
                rows.append(("device's qubits", ", ".join(map(str, origin.qubits))))
            if self.cost.seconds:
                rows.append(("duration", f"{self.cost.seconds * 1e6:.2f} us"))
            sections.append(output.Section("Circuit, per step", rows))
        if self.prediction is not None:
            rows = output.validation_rows(self.prediction)
            sections.append(output.Section("The shots against the noise that was predicted", rows))
        against = "process" if origin.tuned else "simulator"
        title = f"{self.result}, seed {origin.seed}, against the {against}"
        rows = output.validation_rows(self.validation)
        if origin.qubits and self.validation.tolerance is None and not self.validation.passed:
            rows.append(("hint", "a device is never exact, so give a --tolerance"))
        return [*sections, output.Section(title, rows)]
