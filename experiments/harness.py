"""What the scripts of the figures share."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import qcircsim as qs
from experiments.benchmarks.harness import published
from qcircsim.models.model import Model
from qcircsim.support.arguments import Array

FIGURES = Path(__file__).parent.parent / "docs" / "figures"


def figure_options(description: str | None) -> dict[str, Any]:
    """The keyword arguments of a script's ``main``, from the command line."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to check that it runs")
    parser.add_argument("--output", type=Path, default=FIGURES, help="the folder for the picture")
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    return vars(arguments)


def draw(main: Callable[..., None], name: str, description: str | None) -> None:
    """Run a figure's script. A full run into docs/ replaces its table there too."""
    options = figure_options(description)
    with published(name if options == {"quick": False, "output": FIGURES} else None):
        main(**options)


def sampled_waits(model: Model, symbols: int, length: int) -> Array:
    """The gaps between 1s in one long sequence, which is drawn in chunks."""
    chunks = qs.stream(model, symbols, seed=0, chunk_size=10**7)
    return np.mean([qs.observed_waiting_times(chunk, length) for chunk in chunks], axis=0)
