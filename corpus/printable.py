"""Text from files, made fit to show."""

import re

# Control characters, the marks that reorder text, and the bytes of names that are not UTF-8.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Text from files, with whatever a terminal would obey, or XML forbids, spelt out."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)
