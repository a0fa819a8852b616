"""Several measures of a model at once, and the same measures over several sizes."""
