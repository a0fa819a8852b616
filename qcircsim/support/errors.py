"""The errors that qcircsim raises."""


class InputError(ValueError):
    """Bad input. The message names the argument, what is required and what was given."""


class ConvergenceError(ArithmeticError):
    """A numerical method did not reach its accuracy, so there is no result."""
