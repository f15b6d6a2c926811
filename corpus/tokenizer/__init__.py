"""A score to token ids, and back."""
