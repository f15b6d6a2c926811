"""A score to token ids, and back."""

# Raise this whenever the same bytes would give other ids, cells or traits.
VERSION = "2"
