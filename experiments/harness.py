"""What the scripts of the figures share."""

import argparse
from pathlib import Path

FIGURES = Path(__file__).parent.parent / "docs" / "figures"


def figure_options(description: str | None) -> dict[str, object]:
    """The keyword arguments of a script's ``main``, from the command line."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to check that it runs")
    parser.add_argument("--output", type=Path, default=FIGURES, help="the folder for the picture")
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    return vars(arguments)
