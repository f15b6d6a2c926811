"""A user's file to the ids that a model is given, and its output back into that file."""
