"""Rows in two parts: what a model is given, and its answer. docs/prompts.md describes them."""
