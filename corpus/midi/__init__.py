"""MIDI bytes to notes, and back."""
