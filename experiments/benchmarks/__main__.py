"""Run the benchmarks, and print their tables as Markdown."""

import argparse
import importlib
import os

from experiments.benchmarks import NAMES

parser = argparse.ArgumentParser(prog="python -m experiments.benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", help=f"any of {', '.join(NAMES)}; all by default")
parser.add_argument("--quick", action="store_true", help="tiny sizes, to check that they run")
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(NAMES):
    parser.error(f"unknown benchmark: {', '.join(unknown)}")

os.environ["QCIRCSIM_CACHE"] = ""  # Every compilation is timed from nothing.
for name in arguments.names or NAMES:
    importlib.import_module(f"experiments.benchmarks.{name}").main(quick=arguments.quick)
