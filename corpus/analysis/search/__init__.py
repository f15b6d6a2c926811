"""Finding patterns, passages and similar songs. docs/search.md describes the queries."""
