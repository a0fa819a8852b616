"""The matrix-product backend: probabilities, conditioning, likelihood and sampling."""
