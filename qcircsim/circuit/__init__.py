"""Whole Qiskit circuits: build, count, export and decode."""
