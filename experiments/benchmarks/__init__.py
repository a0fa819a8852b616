"""Each module here but the harness is a benchmark, with a function ``main(*, quick)``."""

import pkgutil

NAMES = sorted({module.name for module in pkgutil.iter_modules(__path__)} - {"__main__", "harness"})
