"""Text that both databases accept, and names as they are compared."""

import re
import unicodedata

_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_ARTICLE = re.compile(r"^\s*the\s+|,\s*the\s*$")
_KEY = re.compile(r"([a-g])([#♯b♭]?) ?(?:maj(?:or)?|(?-i:M)|(m|min|minor))?", re.IGNORECASE)
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


def storable(text: str) -> str:
    r"""Spell out what is not Unicode, so that a file name in Latin-1 keeps its \udce9."""
    return text.encode("utf-8", "backslashreplace").decode().replace("\0", "")


def on_disk(path: str) -> str:
    """Undo `storable` for a file's path."""
    return re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda byte: chr(int(byte[1], 16)), path)


def plain_name(name: str) -> str:
    """Without case, accents, bracketed text, punctuation, and "The" in front or after a comma."""
    folded = unicodedata.normalize("NFKD", name.casefold())
    core = _ARTICLE.sub("", _BRACKETED.sub("", folded))
    return _NOT_ALPHANUMERIC.sub("", core) or folded


def read_key(name: str) -> tuple[int, bool] | None:
    """The tonic of a key such as "Eb major", "D#" or "Am", and whether it is minor."""
    if not (found := _KEY.fullmatch(name)):
        return None
    letter, accidental, minor = found.groups()
    shift = 0 if not accidental else 1 if accidental in "#♯" else -1
    return ("C D EF G A B".index(letter.upper()) + shift) % 12, bool(minor)
