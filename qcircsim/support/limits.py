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
SUPEROPERATOR = Limit("superoperator entries", 2**25, "Use fewer levels, or sparser operators.")
EXACT_BIN = Limit("rows in one exponential", 4096, "Use fewer levels or symbols, or give order=2.")
TIME_STEPS = Limit("time steps", 10**8, "Use a shorter time, or remove the fastest rate.")
TIME_PIECES = Limit("smooth pieces", 2**17, "Use a shorter time, or smoother functions of it.")
STIFFNESS = Limit("times its fastest time scale", 10**12, "Round-off would swamp the result.")
RESULT = Limit("numbers in its result", 2**27, "Keep fewer times, trajectories or draws.")
DENSE_METRIC = Limit("dimensions", 4096, 'Use metric="diagonal", without the walk.')
NOISY_LEVELS = Limit("memory levels", 32, "Compress the model first.")
RESULT_FILE = Limit("bytes, unpacked", 2**33, "Save the runs separately.")
SIMILARITY = Limit("matrix entries", 2**22, "Give an HMM in place of its quantization.")
PHASE_SEARCH = Limit("states", 64, "Compress the HMM first.")
