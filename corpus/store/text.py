"""Text that both databases accept."""


def storable(text: str) -> str:
    r"""Spell out what is not Unicode, so that a file name in Latin-1 keeps its \udce9."""
    return text.encode("utf-8", "backslashreplace").decode().replace("\0", "")
