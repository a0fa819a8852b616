"""Running circuits, and their results."""
