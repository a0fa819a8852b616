"""The best smaller model of a model."""
