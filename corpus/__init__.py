"""A database-backed MIDI corpus service."""
