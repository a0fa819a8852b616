"""Reading and writing sequences against NumPy, and starting up against importing Qiskit."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import qcircsim as qs
from experiments.benchmarks.harness import Table, side_by_side


def sequences(count: int, folder: Path) -> None:
    header = ["Symbols", "Layout", "Write, s", "To savetxt", "Read, s", "To loadtxt", "`tolist`, s"]
    table = Table(f"Text files of {count:,} symbols, and the ratio to NumPy", header)
    ours, theirs = folder / "ours.txt", folder / "theirs.txt"
    for symbols, width in ((2, 1000), (20, 1000), (4, 1)):
        data = np.random.default_rng(0).integers(symbols, size=(count // width, width))
        rows = data.T if width == 1 else data
        write = side_by_side(
            partial(qs.write_sequences, rows, ours),
            partial(np.savetxt, theirs, data, fmt="%d"),
            rounds=1,
        )
        assert np.array_equal(np.concatenate(qs.read_sequences(theirs)), data.ravel())
        read = side_by_side(
            partial(qs.read_sequences, theirs),
            partial(np.loadtxt, theirs, np.uint8),
            rows.tolist,
            rounds=3,
        )
        layout = f"{width:,} on each line"
        table.add(
            symbols, layout, write[0], write[1] / write[0], read[0], read[1] / read[0], read[2]
        )


def start_up(rounds: int) -> None:
    commands = {
        "import qcircsim": ["-c", "import qcircsim"],
        "qcircsim --help": ["-m", "qcircsim", "--help"],
        "import qiskit": ["-c", "import qiskit"],
    }
    runs = (
        partial(subprocess.run, [sys.executable, *line], check=True, capture_output=True)
        for line in commands.values()
    )
    table = Table("Starting up", ["Command", "Seconds"])
    for name, spent in zip(commands, side_by_side(*runs, rounds=rounds), strict=True):
        table.add(f"`{name}`", spent)


def main(*, quick: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        sequences(2000 if quick else 10**7, Path(folder))
    start_up(1 if quick else 5)
