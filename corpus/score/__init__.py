"""Notes to a grid of measures and channels."""
