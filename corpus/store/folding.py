"""Text compared and sorted in SQL without regard to case or accents, on both databases."""

import re
import unicodedata
from typing import Any

from sqlalchemy import ColumnElement, Text, func, literal
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

_ACCENTS = "[\u0300-\u036f]"
# What PostgreSQL's `lower` may leave alone, depending on its locale: Latin, Greek and Cyrillic.
_CAPITALS = "ÆŒÞÐ" + "".join(map(chr, [*range(0x391, 0x3AA), *range(0x400, 0x430)]))
# Unicode does not take these letters apart.
_STROKED, _PLAIN = "ØøŁłĐđ\N{LATIN SMALL LETTER DOTLESS I}ς", "oollddi\N{GREEK SMALL LETTER SIGMA}"
_FROM, _TO = _CAPITALS + _STROKED, _CAPITALS.lower() + _PLAIN
_LETTERS = str.maketrans(_FROM, _TO)

# Most text is ASCII, for which `lower` is enough and much quicker.
_SPELLINGS = {
    "sqlite": "iif(length({0}) < length(CAST({0} AS BLOB)), fold({0}), lower({0}))",
    "postgresql": (
        "lower(CASE WHEN length({0}) < octet_length({0}) THEN replace(translate("
        f"regexp_replace(normalize({{0}}, NFKD), '{_ACCENTS}', '', 'g'), '{_FROM}', '{_TO}'"
        "), 'ß', 'ss') ELSE {0} END) COLLATE \"C\""
    ),
}


class Folded(FunctionElement[str]):
    type = Text()
    inherit_cache = True


@compiles(Folded)
def _spell(call: Folded, compiler: SQLCompiler, **options: Any) -> str:
    text = compiler.process(call.clauses, **options)
    return f"({_SPELLINGS[compiler.dialect.name].format(text)})"


def fold(text: str) -> str:
    """SQLite's function of this name."""
    return re.sub(_ACCENTS, "", unicodedata.normalize("NFKD", text)).translate(_LETTERS).casefold()


def equals(column: ColumnElement[Any], text: str) -> ColumnElement[bool]:
    return Folded(column) == Folded(literal(text, Text))


def contains(column: ColumnElement[Any], text: str) -> ColumnElement[bool]:
    return Folded(column).contains(_escaped(Folded(literal(text, Text))), escape="/")


def _escaped(text: ColumnElement[str]) -> ColumnElement[str]:
    for special in "/%_":
        text = func.replace(text, special, f"/{special}", type_=Text)
    return text
