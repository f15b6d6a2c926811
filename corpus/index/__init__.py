"""What is known across songs: families, splits, reuse counts and statistics."""
