"""The read-only web explorer."""
