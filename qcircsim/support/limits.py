"""The largest inputs that are accepted. Anything larger is refused before work starts."""

from dataclasses import dataclass

from qcircsim.support.errors import InputError


@dataclass(frozen=True)
class Limit:
    """An upper bound on one kind of size."""

    unit: str
    maximum: int
    advice: str

    def check(self, subject: str, size: float) -> None:
        """Refuse ``subject`` if its size is past the limit."""
        if size > self.maximum:
            given = f"{int(size):,}" if size < 1e15 else "over 1e15"
            raise InputError(
                f"{subject} needs {given} {self.unit}, but the limit is {self.maximum:,}. "
                f"{self.advice}"
            )


MEMORY = Limit("memory levels", 4096, "Use a smaller model.")
ALPHABET = Limit("symbols in its alphabet", 65536, "Group the symbols.")
TENSOR = Limit("array entries", 2**27, "Use a smaller memory or alphabet.")
WORDS = Limit("words", 2**26, "Use fewer steps.")
WORD_LENGTH = Limit("steps", 64, "Use fewer steps.")
SYMBOLS = Limit("symbols in memory", 2**32, "Use fewer shots or steps, or stream them.")
FIDELITY = Limit("matrix entries", 2**24, "Start the models in pure states, or use the rate.")
FIT = Limit("matrix entries", 2**22, "Use a smaller memory, alphabet or Kraus rank.")
OPERATIONS = Limit("circuit operations", 5_000_000, "Use fewer steps or a smaller memory.")
STEP_GATES = Limit("two-qubit gates per step", 250_000, "Compress the model first.")
PREPARED_LEVELS = Limit("memory levels", 1024, "Start the model from a pure state.")
QUBITS = Limit("simulated qubits", 26, "Use fewer steps, a smaller memory or another form.")
MODEL_FILE = Limit("bytes", 2**30, "Store the tensor of a smaller model.")
BINS = Limit("bins", 2**28, "Use wider bins.")
SEQUENCE_FILE = Limit("bytes", 2**30, "Split the file.")
