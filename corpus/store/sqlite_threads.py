"""SQLite takes a mutex for every value that it is given. One thread can do without."""

import ctypes
from contextlib import suppress
from importlib.util import find_spec

_CONFIG_MULTITHREAD, _CONFIG_MEMSTATUS = 2, 9


def drop_mutexes() -> None:
    """For a program in which no two threads use SQLite. Once sqlite3 is imported, SQLite declines.

    A Python that has SQLite built in hides the call, and keeps the mutexes.
    """
    module = find_spec("_sqlite3")
    with suppress(OSError, AttributeError):
        configure = ctypes.CDLL(module.origin if module else "").sqlite3_config
        configure.argtypes = [ctypes.c_int]  # the rest are variadic
        configure(_CONFIG_MULTITHREAD)
        configure(_CONFIG_MEMSTATUS, 0)
