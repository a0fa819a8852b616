"""The commands that learn a model from data, and score one on it."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Exit, Option

import qcircsim as qs
from qcircsim.cli import options, output
from qcircsim.cli.reading import Reader, reads_sequences
from qcircsim.support.text import counted, printable

if TYPE_CHECKING:
    from qcircsim.learning.result import FitResult

EndSymbol = Annotated[
    str | None, Option(metavar="LABEL", help="End each sequence with this new symbol.")
]
INTERRUPTED = 130


@reads_sequences
def fit(
    read: Reader,
    context: Context,
    data: options.DataFile,
    memory: options.Sizes = "2,4",
    path: options.ModelFile = None,
    classical: Annotated[
        bool, Option("--classical", help="Save the HMM, and fit no quantum model.")
    ] = False,
    seed: options.Seed = None,
    alphabet: Annotated[
        str | None, Option(metavar="A,B,...", help="The symbols, with any that the data lacks.")
    ] = None,
    end_symbol: EndSymbol = None,
    kraus_rank: Annotated[
        int | None, Option(min=1, metavar="N", help="Operators per symbol. 1 is the cheapest.")
    ] = None,
    restarts: Annotated[int | None, Option(min=1, metavar="N", help="Starts to race.")] = None,
    max_iterations: Annotated[int, Option(min=1, metavar="N", help="For each start.")] = 2000,
    start: Annotated[str | None, Option(metavar="MODEL", help="Continue from this model.")] = None,
    plot: options.Plot = None,
    report: options.ReportFile = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Learn a quantum model from sequences, beside an HMM of the same size."""
    from qcircsim.io.files import blaming

    options.check_outputs([data], path, report, plot=plot)
    sizes, seed = options.sizes(memory), options.chosen_seed(seed)
    warm = options.load_process(start) if start else None
    labels = options.labels(alphabet) or (warm.alphabet if warm else None)
    sequences = read(data, alphabet=labels)
    shared: dict[str, Any] = {
        "seed": seed,
        "alphabet": labels,
        "end_symbol": end_symbol,
        "restarts": restarts,
        "max_iterations": max_iterations,
    }
    wanted: dict[str, tuple[Any, dict[str, Any]]] = {
        "quantum": (qs.fit_quantum, {"kraus_rank": kraus_rank, "start": warm}),
        "classical": (qs.fit_classical, {"start": warm if classical else None}),
    }
    fits: dict[str, FitResult[Any]] = {}
    for kind in ["classical"] if classical else wanted:
        learn, own = wanted[kind]
        try:
            with options.cluster(scheduler) as client, blaming(data):
                fits[kind] = learn(sequences, sizes, client=client, **shared, **own)
        except qs.FitInterrupted as interruption:
            fits[kind] = interruption.result
        if path and len(fits) == 1:
            qs.save(fits[kind].model, path)
        if interrupted := fits[kind].stop_reason == "interrupted":
            break

    symbols, (kind, first) = sum(map(len, sequences)), next(iter(fits.items()))
    summary = f"{_amount(symbols, len(sequences))}, seed {seed}. {_comparison(fits)}"
    if json:
        described = {kind: _described(each) for kind, each in fits.items()}
        output.print_json(seed=seed, symbols=symbols, sequences=len(sequences), **described)
    else:
        output.show([_table(fits, sizes), summary])
    note = f"Saved the {kind} model to {path}." if path else "--output saves the model."
    print(printable(note), file=sys.stderr)
    if plot:
        qs.plots.save_figure(qs.plots.plot_fits(fits, axes=qs.plots.offscreen_axes(2)), plot)
    if report:
        from qcircsim.cli.reports import Report

        page = Report(context, data, summary, [_table(fits, sizes)])
        page.plot("The fits", 2, partial(qs.plots.plot_fits, fits))
        for name, each in fits.items():
            page.model(f"The {name} model", each.model)
        if not interrupted:
            step = qs.compile_step(first.model)
            page.add(
                [output.Section("Circuit, per step", output.resource_rows(qs.resources(step)))]
            )
            page.circuit(f"One step of the {kind} model", step.circuit)
        page.save(report, seed=seed)
    raise Exit(INTERRUPTED if interrupted else 0)


@reads_sequences
def score(
    read: Reader,
    model: options.ModelName,
    data: options.DataFile,
    memory: options.Memory = None,
    classical: options.Classical = False,
    end_symbol: EndSymbol = None,
    json: options.Json = False,
) -> None:
    """Print how well a model predicts sequences, and what it expects next."""
    from qcircsim.io.files import blaming
    from qcircsim.studies.scores import summarize_scores

    _, simulator = options.load_models(model, memory, classical)
    sequences = read(data, alphabet=simulator.alphabet)
    if end_symbol is not None:
        sequences = [[*sequence, end_symbol] for sequence in sequences]
    with blaming(data):
        scores = summarize_scores(simulator, sequences)
    if json:
        output.print_json(**vars(scores))
        return
    rows = [
        ("log-likelihood", f"{scores.log_likelihood:.10g} nats"),
        ("surprise", output.measure(scores.bits_per_symbol, "bits per symbol")),
        ("impossible symbols", f"{scores.impossible_symbols:,}"),
    ]
    if scores.next_symbol and end_symbol is None:
        likeliest = sorted(scores.next_symbol.items(), key=lambda pair: -pair[1])[:8]
        rows.append(("next symbol", ", ".join(f"{label}: {p:.3g}" for label, p in likeliest)))
    title = f"{_amount(scores.symbols, scores.sequences)}, under {model}"
    output.print_section(title, rows)


def _described(result: "FitResult[Any]") -> dict[str, Any]:
    return {
        "memory_dim": result.model.memory_dim,
        "kraus_rank": getattr(result.model, "kraus_rank", None),
        "held_out": result.held_out,
        "regularization": result.regularization,
        "iterations": result.iterations,
        "stop_reason": result.stop_reason,
        "by_size": [
            {"memory_dim": size, "held_out": bits} for size, bits in result.held_out_by_size.items()
        ],
    }


def _amount(symbols: int, sequences: int) -> str:
    return f"{counted(symbols, 'symbol')} in {counted(sequences, 'sequence')}"


def _comparison(fits: "dict[str, FitResult[Any]]") -> str:
    from qcircsim.metrics.prediction import mean_bits

    if len(fits) < 2 or any(each.stop_reason == "interrupted" for each in fits.values()):
        return ""
    gap = mean_bits(fits["classical"].held_out_scores - fits["quantum"].held_out_scores)
    if not abs(gap) > max(2 * gap.standard_error, 1e-6):
        return "On held-out data, neither model is ahead beyond sampling error."
    lead = output.measure(qs.Estimate(abs(gap), gap.standard_error), "bits per symbol")
    return (
        f"On held-out data, the {'quantum' if gap > 0 else 'classical'} model is ahead by {lead}."
    )


def _table(fits: "dict[str, FitResult[Any]]", sizes: list[int]) -> output.Table:
    def row(name: str, values: Any) -> list[str]:
        return [name, *("-" if value is None else str(value) for value in values)]

    def bits(result: "FitResult[Any]", size: int) -> str | None:
        found = result.held_out_by_size.get(size)
        return None if found is None else output.measure(found)

    described = [_described(each) for each in fits.values()]
    fields = {
        "chosen memory": "memory_dim",
        "Kraus operators per symbol": "kraus_rank",
        "prior's strength": "regularization",
        "iterations": "iterations",
        "stopped by": "stop_reason",
    }
    rows = [
        row(f"held-out bits per symbol, memory {size}", (bits(f, size) for f in fits.values()))
        for size in sizes
    ]
    rows += [row(name, (each[key] for each in described)) for name, key in fields.items()]
    return output.Table(["", *fits], rows)
