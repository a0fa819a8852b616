"""Each command, from the shell's point of view, on a small input and on a large one."""

import subprocess
import sys
import tempfile
from functools import partial

from experiments.benchmarks.harness import Table, seconds

LINES = [
    "sample renewal:8 --steps 1000 --seed 1 --output small.txt",
    "sample renewal:8 --steps 1000 --shots 10000 --seed 1 --output large.txt",
    "info even:0.5",
    "info renewal:256",
    "validate renewal:8 small.txt",
    "validate renewal:8 large.txt",
    "score renewal:8 small.txt",
    "score renewal:8 large.txt",
    "fit small.txt --memory 2 --seed 1",
    "fit large.txt --memory 2 --seed 1",
    "compress renewal:8 --memory 2",
    "compress renewal:64 --memory 16",
    "sweep renewal:8",
    "resources even:0.5",
    "resources renewal:1024",
    "export even:0.5 --steps 10 --output small.qasm",
    "export renewal:64 --steps 1000 --output large.qasm",
    "run even:0.5 --seed 1",
    "run renewal:32 --memory 8 --steps 20 --shots 10000 --seed 1",
]


def main(*, quick: bool) -> None:
    table = Table("Seconds for one command, with nothing stored", ["Command", "Seconds"])
    with tempfile.TemporaryDirectory() as folder:
        for line in LINES[:1] if quick else LINES:
            command = [sys.executable, "-m", "qcircsim", *line.split()]
            call = partial(subprocess.run, command, cwd=folder, check=True, capture_output=True)
            table.add(f"`{line}`", seconds(call))
