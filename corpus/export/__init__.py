"""Training sets. `kind.py` says what a kind of training set must provide."""
