"""The arguments that several commands share, and how they become objects."""

import re
import secrets
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import qcircsim as qs
from qcircsim.support import limits
from qcircsim.support.errors import InputError
from qcircsim.support.extras import optional

if TYPE_CHECKING:
    from qcircsim.models.model import Model

ModelName = Annotated[
    str,
    Argument(
        metavar="MODEL",
        help="A model file, or a catalogue name such as renewal:32.",
        show_default=False,
    ),
]
DataFile = Annotated[
    Path, Argument(metavar="DATA", help="A file of sequences.", show_default=False)
]
Memory = Annotated[
    int | None, Option(min=1, metavar="D", help="Quantize, and compress to this many levels.")
]
Classical = Annotated[bool, Option("--classical", help="With --memory, compress as an HMM.")]
Steps = Annotated[int, Option(min=1, metavar="N", help="Symbols per sequence.")]
Shots = Annotated[int, Option(min=1, metavar="N", help="Number of sequences.")]
Seed = Annotated[int | None, Option(min=0, metavar="N", help="Makes the result repeatable.")]
Json = Annotated[bool, Option("--json", help="Print JSON in place of tables.")]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Draw a figure: .png, .pdf or .svg.")]
ReportFile = Annotated[
    Path | None, Option(metavar="FILE", help="Write everything as one HTML page.")
]
Tolerance = Annotated[
    float | None,
    Option(
        min=0,
        max=1,
        metavar="X",
        help="Pass if the difference per symbol is shown to be at most this.",
    ),
]
Form = Annotated[str, Option(metavar="NAME", help="static, feed_forward, unrolled or unitary.")]
Effort = Annotated[
    str, Option(metavar="NAME", help="low, default or high: more time for fewer gates.")
]
Gates = Annotated[
    int | None,
    Option(min=0, metavar="N", help="Approximate the step within this many two-qubit gates."),
]
Coupling = Annotated[
    str | None,
    Option(metavar="PAIRS", help="The coupled qubits: 'line', or pairs such as 0-1,1-2,1-3."),
]
Sizes = Annotated[str, Option(metavar="SIZES", help="Memory sizes, such as 4 or 2,4,8 or 2..8.")]
ModelFile = Annotated[
    Path | None, Option("--output", metavar="FILE", help="Save the model, as JSON.")
]

Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Share the work on this Dask scheduler's cluster.")
]

LINE_QUBITS = 1024


def load_process(name: str) -> "Model":
    """A file, if there is one or the name looks like one, and otherwise a catalogue process."""
    path, looks_like_file = Path(name), ":" not in name and any(mark in name for mark in "./\\")
    if looks_like_file or (len(name) < 256 and path.exists() and not path.is_dir()):
        return qs.load(path)
    return qs.processes.from_name(name)


def load_models(name: str, memory: int | None, classical: bool) -> "tuple[Model, Model]":
    """The process, and the simulator of it that the options ask for."""
    from qcircsim.studies.summaries import simulator_of

    process = load_process(name)
    return process, simulator_of(process, memory, classical=classical)


def chosen_seed(seed: int | None) -> int:
    """A run without a seed gets a fresh one, which is printed so that it can be repeated."""
    return secrets.randbelow(2**32) if seed is None else seed


def cluster(scheduler: str | None) -> AbstractContextManager[Any]:
    if scheduler is None:
        return nullcontext()
    client = optional("dask.distributed", "cluster").Client
    try:
        return client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler must be a running Dask scheduler, but: {error}") from None


def form_name(form: str) -> str:
    return form.replace("-", "_")


def numbers(text: str | None, option: str) -> list[float] | None:
    try:
        return None if text is None else [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError(
            f"{option} must be numbers with commas between, but is {text!r}."
        ) from None


def sizes(text: str) -> list[int]:
    """Sizes and ranges of them, with commas between."""
    found: set[int] = set()
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,9})\s*(?:\.\.\s*(\d{1,9})\s*)?", part)
        low, high = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not 1 <= low <= high:
            raise InputError(f"--memory must be sizes such as 4 or 2,4,8 or 2..8, but is {text!r}.")
        limits.MEMORY.check("--memory", high)
        found.update(range(low, high + 1))
    return sorted(found)


def labels(text: str | None) -> list[int | str] | None:
    """Labels with commas between. They are integers if all of them are, as in a file."""
    if text is None:
        return None
    parts = [part.strip() for part in text.split(",")]
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", part) for part in parts)
    return [int(part) if whole else part for part in parts]


def couplings(text: str | None) -> list[tuple[int, ...]] | None:
    if text is None:
        return None
    if text == "line":
        return [(qubit, qubit + 1) for qubit in range(LINE_QUBITS - 1)]
    try:
        return [tuple(map(int, pair.split("-"))) for pair in text.split(",")]
    except ValueError:
        raise InputError(
            f"--coupling must be 'line' or pairs such as 0-1,1-2, but is {text!r}."
        ) from None


def check_outputs(
    inputs: list[str | Path],
    *outputs: Path | None,
    plot: Path | None = None,
) -> None:
    """Refuse, before any work, a file that cannot be written or that would replace an input."""
    from qcircsim.io.files import check_writable

    taken = {Path(name).resolve() for name in inputs}
    for path in filter(None, (*outputs, plot)):
        if path.resolve() in taken:
            raise InputError(
                f"{path} must be a file of its own, but is already used by this command."
            )
        taken.add(path.resolve())
        check_writable(path)
    if plot:
        from qcircsim.plots.figures import check_figure_path

        check_figure_path(plot)
