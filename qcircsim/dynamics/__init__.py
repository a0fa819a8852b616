"""Open quantum systems, Markov jump processes and Fisher information."""

import lazy_loader

# The names are listed in __init__.pyi. Building a model from a system loads no solver.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
