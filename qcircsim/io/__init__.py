"""Model files and sequence files."""
