"""Hidden Markov and quantum models, and the direct ways from one to another."""
