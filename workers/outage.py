"""Waiting for a database that is restarting."""

import math
import time
from collections.abc import Callable

from corpus.store.database import DatabaseError

_PAUSE_SECONDS = 0.5


def outlast[Result](
    function: Callable[[], Result], say: Callable[[str], None], seconds: float = math.inf
) -> Result:
    """Call a function until the database lets it succeed, or has been failing for so long."""
    deadline = None
    while True:
        try:
            return function()
        except DatabaseError as error:
            if deadline is None:
                deadline = time.monotonic() + seconds
                say(f"Trying again: {error}")
            elif time.monotonic() > deadline:
                raise
        time.sleep(_PAUSE_SECONDS)
