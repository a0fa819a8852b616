"""Quantum, classical and hmmlearn fits on five public data sets, in a folder that you provide.

Each fit sees one half of the data and is scored on the other, both ways round. The table has
hmmlearn's bits per symbol, and each difference from it with its standard error.
 docs/learning.md names the sources.
"""

import argparse
import logging
import time
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from hmmlearn.hmm import CategoricalHMM

import qcircsim as qs
from experiments.benchmarks.harness import Table, published
from qcircsim.metrics.prediction import mean_bits
from qcircsim.support.arguments import Array

FILES: dict[str, dict[str, Any]] = {
    "alofi_rain.csv": {"column": "rain"},
    "geyser.csv": {"column": "duration", "edges": [3]},
    "grasshopper_spike_times1.txt": {"event_width": 1000},
    "lambda_virus.fa": {},
    "splice.tsv": {"column": 1, "layout": "characters"},
}


def halves(sequences: list[list[Any]]) -> tuple[Array, Array, int]:
    """Two arrays of indices, and the size of the alphabet. Several sequences take turns."""
    alphabet, flat = np.unique(sequences, return_inverse=True)
    rows = flat.reshape(len(sequences), -1)
    if len(rows) > 1:
        return rows[::2], rows[1::2], len(alphabet)
    return rows[:, : flat.size // 2], rows[:, flat.size // 2 :], len(alphabet)


def hmmlearn_best(training: Array, size: int, symbols: int) -> qs.HMM:
    """The likeliest of three starts, each run to convergence."""
    data = training.reshape(-1, 1), [training.shape[1]] * len(training)
    options = {"n_features": symbols, "n_iter": 500, "tol": 1e-3, "implementation": "scaling"}
    fits = [CategoricalHMM(size, random_state=seed, **options).fit(*data) for seed in range(3)]
    return qs.from_hmmlearn(max(fits, key=lambda fit: fit.score(*data)))


def main(folder: Path, sizes: tuple[int, ...] = (2, 4, 8)) -> None:
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    header = [
        "Data",
        "Half",
        "D",
        "hmmlearn",
        "Classical",
        "Quantum",
        "Kraus rank",
        "Seconds of each",
    ]
    table = Table("Bits per symbol on the other half", header)
    for name, options in FILES.items():
        if not (folder / name).exists():
            continue
        *both, symbols = halves(qs.read_sequences(folder / name, **options))
        for half, size in product((0, 1), sizes):
            training, test = both[half], both[1 - half]
            times = [time.perf_counter()]
            models = [hmmlearn_best(training, size, symbols)]
            for fit in (qs.fit_classical, qs.fit_quantum):
                times.append(time.perf_counter())
                models.append(fit(training, size, seed=0, alphabet=range(symbols)).model)
            spent = ", ".join(f"{t:.1f}" for t in np.diff([*times, time.perf_counter()]))
            theirs, *ours = (np.concatenate(qs.symbol_scores(model, test)) for model in models)
            gaps = [mean_bits(scores - theirs) for scores in ours]
            cells = [f"{gap:+.4f} ± {gap.standard_error:.4f}" for gap in gaps]
            table.add(
                name,
                half + 1,
                size,
                f"{mean_bits(theirs):.4f}",
                *cells,
                models[2].kraus_rank,
                spent,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help=f"holds any of {', '.join(FILES)}")
    parser.add_argument("--write", action="store_true", help="also replace the table in docs/")
    arguments = parser.parse_args()
    folder = arguments.folder
    if not any((folder / name).exists() for name in FILES):
        parser.error(f"{folder} holds none of the files")
    with published("real_data" if arguments.write else None):
        main(folder)
