"""The commands that need no circuit."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

import qcircsim as qs
from qcircsim.cli import options, output
from qcircsim.cli.reading import Reader, reads_sequences

if TYPE_CHECKING:
    from qcircsim.metrics.validation import Validation
    from qcircsim.models.model import Model

SequenceFile = Annotated[
    Path | None, Option("--output", metavar="FILE", help="Write the sequences: .txt, .csv or .npy.")
]


def info(
    model: options.ModelName,
    memory: options.Memory = None,
    classical: options.Classical = False,
    steps: Annotated[
        int, Option(min=1, max=10_000, metavar="N", help="The steps of the fidelity.")
    ] = 20,
    json: options.Json = False,
) -> None:
    """Print a process's entropies, and what compression costs."""
    from qcircsim.studies.summaries import summarize_process, summarize_simulator

    process, simulator = options.load_models(model, memory, classical)
    described = summarize_process(process)
    compared = None if memory is None else summarize_simulator(process, simulator, steps)
    if json:
        output.print_json(process=described, simulator=compared)
        return
    output.print_section(f"Process {model}", output.process_rows(described))
    if compared:
        output.print_section("Simulator", output.simulator_rows(compared))


def sample(
    model: options.ModelName,
    steps: options.Steps = 20,
    shots: options.Shots = 1,
    seed: options.Seed = None,
    memory: options.Memory = None,
    classical: options.Classical = False,
    path: SequenceFile = None,
    json: options.Json = False,
) -> None:
    """Draw sequences from the exact backend, one per line."""
    from qcircsim.exact.sampling import stream_indices
    from qcircsim.io.writing import write_chunks, write_text

    options.check_outputs([model], path)
    _, simulator = options.load_models(model, memory, classical)
    seed = options.chosen_seed(seed)
    chunks = stream_indices(simulator, steps, shots, seed)
    if path:
        write_chunks(chunks, (shots, steps), simulator.alphabet, path)
        if json:
            output.print_json(seed=seed, output=str(path))
        else:
            print(f"Wrote {shots:,} x {steps:,} symbols to {path} (seed {seed}).", file=sys.stderr)
    elif json:
        output.print_json(
            seed=seed, sequences=qs.sample(simulator, steps, shots=shots, seed=seed).tolist()
        )
    else:
        write_text(chunks, steps, simulator.alphabet, sys.stdout.buffer)


@reads_sequences
def validate(
    read: Reader,
    model: options.ModelName,
    data: options.DataFile,
    memory: options.Memory = None,
    classical: options.Classical = False,
    tolerance: options.Tolerance = None,
    plot: options.Plot = None,
    json: options.Json = False,
) -> None:
    """Test whether the sequences in a file come from a model."""
    from qcircsim.io.files import blaming

    options.check_outputs([model, data], plot=plot)
    _, simulator = options.load_models(model, memory, classical)
    sequences = read(data, alphabet=simulator.alphabet)
    with blaming(data):
        validation = qs.validate(simulator, sequences, tolerance=tolerance)
    if json:
        output.print_json(sequences=len(sequences), validation=validation)
    else:
        title = f"{validation.symbols:,} symbols in {len(sequences):,} sequences, against {model}"
        output.print_section(title, output.validation_rows(validation))
    conclude(simulator, sequences, validation, plot)


def conclude(model: "Model", sequences: Any, validation: "Validation", plot: Path | None) -> None:
    """Draw the figure if one was asked for, and exit with the verdict."""
    if plot:
        axes = qs.plots.offscreen_axes(3)
        qs.plots.save_figure(
            qs.plots.plot_validation(model, sequences, validation, axes=axes), plot
        )
    raise Exit(0 if validation.passed else 1)
