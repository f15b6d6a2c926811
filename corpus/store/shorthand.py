"""Patterns and rhythms are stored with a capital for each common phrase, at under half the size."""

from typing import Any

from sqlalchemy import ColumnElement, Text, func

# Longer phrases come before those that they begin with. IR itself has no capitals.
_PHRASES = {
    "A": " ts_0.50",
    "B": " ts_0.25",
    "C": " ts_1.00",
    "D": " t_0.00",
    "E": " ts_0.",
    "F": " n_+",
    "G": " n_-",
    "H": " drum_",
}


def shortened(text: str) -> str:
    for letter, phrase in _PHRASES.items():
        text = text.replace(phrase, letter)
    return text


def spelt_out(column: ColumnElement[Any]) -> ColumnElement[str]:
    for letter, phrase in _PHRASES.items():
        column = func.replace(column, letter, phrase, type_=Text)
    return func.ltrim(column, type_=Text)
