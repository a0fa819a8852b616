"""What a backend offers: its instructions, qubits, timing, limits and noise."""
