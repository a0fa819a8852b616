"""From Kraus operators to the gates of one step, and from a step back to Kraus operators."""
