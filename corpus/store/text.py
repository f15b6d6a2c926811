"""Text that both databases accept, and names as they are compared."""

import re
import unicodedata

_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_ARTICLE = re.compile(r"^\s*the\s+|,\s*the\s*$")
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
