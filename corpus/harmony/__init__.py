"""Chords, keys and sections. docs/harmony.md tells how they are found."""
