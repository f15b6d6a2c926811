"""Errors that are the input's fault. The command line prints them as one line."""

from collections.abc import Collection


class CorpusError(Exception):
    """A mistake that the user can mend. The message gives the cause and the remedy."""


class RejectedFile(CorpusError):
    """A file that cannot become a song. Summaries group by the message, so it names no file."""


class TokenError(CorpusError):
    """Tokens that break a rule of the language."""


def choice(what: str, name: str, names: Collection[str]) -> str:
    """The name, which must be one of the names."""
    if name not in names:
        raise CorpusError(f"'{name}' is no {what}; choose from {', '.join(names)}")
    return name
