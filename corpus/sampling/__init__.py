"""Which ids a model may write next."""
