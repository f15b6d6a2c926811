"""Judging generated music against the corpus."""
