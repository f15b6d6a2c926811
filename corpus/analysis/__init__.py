"""Questions about stored songs."""
