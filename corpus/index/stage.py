"""The interface between the index's stages and whatever runs them.

An index run is a sequence of stages. A stage lists its outstanding units from SQL alone. A unit is
a small JSON value, which one function handles and commits together with its progress. A runner
takes the units of the first stage that has any, runs them in any order, and asks again, until no
stage has any. So a stage may take several rounds, and may make work for an earlier one.

A unit may run twice, twice at once, late, or on a machine that shares only the database.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection

from corpus.store.database import Database

Unit = Any
# Counts for the summary, each under the words that follow it, as in {"songs indexed": 96}.
Report = Mapping[str, int]


class Stage(NamedTuple):
    name: str  # as a progress bar shows it, and as a worker is told it
    # Every command that reads the index calls this, so it is quick and imports no Numba.
    units: Callable[[Connection], Sequence[Unit]]
    run: Callable[[Database, Unit], Report | None]
    # Loads imports and kernels once, before workers are forked.
    warm_up: Callable[[], None] = lambda: None
