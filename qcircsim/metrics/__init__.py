"""Entropies, distances and statistical validation."""
