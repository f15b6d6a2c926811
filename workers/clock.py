"""Time, as all machines agree on it."""

import os

from sqlalchemy import Double, cast, extract, func

from corpus.errors import CorpusError

NOW = cast(extract("epoch", func.statement_timestamp()), Double)


def lease_seconds() -> int:
    """How long a worker, or a command that is reading files, may be silent before it is lost."""
    text = os.environ.get("CORPUS_LEASE_SECONDS") or "20"
    if not text.isdecimal() or not int(text):
        raise CorpusError(f"CORPUS_LEASE_SECONDS is '{text}'; give a whole number above 0")
    return int(text)
