"""Errors that are the input's fault. The command line prints them as one line."""


class CorpusError(Exception):
    """A mistake that the user can mend. The message gives the cause and the remedy."""


class RejectedFile(CorpusError):
    """A file that cannot become a song. Summaries group by the message, so it names no file."""


class TokenError(CorpusError):
    """Tokens that break a rule of the language."""
