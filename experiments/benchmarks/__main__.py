"""Run the benchmarks, and print their tables as Markdown."""

import argparse
import importlib
import os

from experiments.benchmarks import NAMES
from experiments.benchmarks.harness import published

parser = argparse.ArgumentParser(prog="python -m experiments.benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", help=f"any of {', '.join(NAMES)}; all by default")
mode = parser.add_mutually_exclusive_group()
mode.add_argument("--quick", action="store_true", help="tiny sizes, to check that they run")
mode.add_argument("--write", action="store_true", help="also replace the tables in docs/")
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(NAMES):
    parser.error(f"unknown benchmark: {', '.join(unknown)}")

os.environ["QCIRCSIM_CACHE"] = ""  # Everything is timed from nothing.
for name in arguments.names or NAMES:
    with published(name if arguments.write else None):
        importlib.import_module(f"experiments.benchmarks.{name}").main(quick=arguments.quick)
