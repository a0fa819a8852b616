"""Sending a run to a device, and picking it up again."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, confirm

import qcircsim as qs
from qcircsim.cli import options, output
from qcircsim.cli.model_commands import SequenceFile, conclude
from qcircsim.support.arguments import choice
from qcircsim.support.errors import InputError
from qcircsim.support.text import printable

if TYPE_CHECKING:
    from qcircsim.execution.plans import Plan
    from qcircsim.execution.results import RunResult
    from qcircsim.execution.submissions import Submission

Yes = Annotated[bool, Option("--yes", help="Spend device time without asking.")]
NoWait = Annotated[bool, Option("--no-wait", help="Do not wait for jobs that are under way.")]
ResultFile = Annotated[
    Path | None,
    Option("--result", metavar="FILE", help="Save the shots with their provenance, as .npz."),
]
UNFINISHED_STATUS = 4


def jobs(
    action: Annotated[
        str, Argument(metavar="[ACTION]", help="list, resume (send what is left) or collect.")
    ] = "list",
    runs: Annotated[
        list[str] | None,
        Argument(metavar="[RUN]...", help="Ids of runs, or result files. Several are merged."),
    ] = None,
    partial: Annotated[bool, Option("--partial", help="Take just the finished jobs.")] = False,
    retry: Annotated[bool, Option("--retry", help="With resume, send failed jobs anew.")] = False,
    no_wait: NoWait = False,
    yes: Yes = False,
    tolerance: options.Tolerance = None,
    plot: options.Plot = None,
    path: SequenceFile = None,
    result_path: ResultFile = None,
    json: options.Json = False,
) -> None:
    """List, resume and collect the runs that were sent to a backend."""
    from qcircsim.execution.journal import RUN_ID

    if choice("ACTION", action, ("list", "resume", "collect")) == "list":
        _list([qs.Submission.open(run) for run in runs] if runs else qs.submissions(), json)
        return
    if not runs:
        raise InputError(f"{action} must be given a run's id, as 'qcircsim jobs' lists them.")
    if retry and action != "resume":
        raise InputError("--retry must go with resume, since collect never sends a job.")
    options.check_outputs(list(runs), path, result_path, plot=plot)
    found = [
        qs.Submission.open(run) if RUN_ID.fullmatch(run) else qs.load_result(run) for run in runs
    ]
    with unfinished_jobs():
        for each in found:
            if action == "resume" and isinstance(each, qs.Submission):
                _resume(each, retry=retry, yes=yes)
        result = qs.merge_results(
            each.collect(wait=not no_wait, partial=partial)
            if isinstance(each, qs.Submission)
            else each
            for each in found
        )
    save_result(result, path, result_path)
    validation = qs.validate(result.model, result.sequences, tolerance=tolerance)
    if json:
        output.print_json(
            provenance=result.provenance, invalid=result.invalid, validation=validation
        )
    else:
        output.print_section(f"{result}, against the model", output.validation_rows(validation))
    conclude(result.model, result.sequences, validation, plot)


def send(plan: "Plan", *, yes: bool) -> "Submission":
    """Show the size of the run, ask if it costs device time, and submit it."""
    _agree(str(plan), free=yes or plan.provenance.simulated)
    submission = qs.Submission.of(plan)
    print(f"Saved as run {submission.id}.", file=sys.stderr)
    return submission


def print_id(submission: "Submission", *, json: bool) -> None:
    if json:
        output.print_json(id=submission.id)
    else:
        print(submission.id)


def save_result(result: "RunResult", path: Path | None, result_path: Path | None) -> None:
    from qcircsim.io.writing import save_sequences
    from qcircsim.models.alphabet import with_invalid_codes

    if result_path:
        result.save(result_path)
    if path:
        alphabet = result.model.alphabet
        alphabet = with_invalid_codes(alphabet) if result.invalid else alphabet
        save_sequences(result.sequences, alphabet, path)


@contextmanager
def unfinished_jobs() -> Iterator[None]:
    try:
        yield
    except qs.JobError as error:
        print(printable(str(error)), file=sys.stderr)
        raise Exit(UNFINISHED_STATUS) from None


def _resume(submission: "Submission", *, retry: bool, yes: bool) -> None:
    states = ("planned", "sending", "failed") if retry else ("planned", "sending")
    if shots := sum(job.shots for job in submission.jobs if job.state in states):
        (provenance,) = submission.planned.provenance
        size = f"Run {submission.id} has up to {shots:,} shots to send to {provenance.backend}"
        _agree(size, free=yes or provenance.simulated)
    submission.resume(retry=retry)


def _agree(size: str, *, free: bool) -> None:
    print(printable(f"{size}."), file=sys.stderr)
    if not free and not sys.stdin.isatty():
        raise InputError("--yes must be given to spend device time, since there is nobody to ask.")
    if not free and not confirm("Send it?", err=True):
        raise InputError("Nothing was sent.")


def _list(submissions: "list[Submission]", json: bool) -> None:
    """A damaged run is reported, and does not hide the others."""
    entries, rows = [], []
    for each in submissions:
        try:
            (provenance,), states = each.planned.provenance, each.jobs
        except InputError as error:
            print(printable(f"Cannot read {error}"), file=sys.stderr)
            continue
        steps, counts = each.planned.sequences.shape[1], Counter(job.state for job in states)
        entries.append({"id": each.id, "steps": steps, "provenance": provenance, "jobs": states})
        summary = ", ".join(f"{count} {state}" for state, count in counts.items())
        rows.append([each.id, provenance.backend, provenance.shots, steps, summary])
    if json:
        output.print_json(runs=entries)
    elif rows:
        output.print_table(["run", "backend", "shots", "steps", "jobs, as last seen"], rows)
    else:
        print("No runs are saved.")
