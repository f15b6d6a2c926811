"""Finding the beat and the barlines where a file's own are wrong."""
