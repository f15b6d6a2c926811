"""SQLite's own C functions, for what the sqlite3 module does not offer."""

import ctypes
from functools import cache
from importlib.util import find_spec

_CONFIG_MULTITHREAD, _CONFIG_MEMSTATUS = 2, 9


@cache
def library() -> ctypes.CDLL | None:
    """The very copy that the module uses. A Python that has SQLite built in hides it."""
    module = find_spec("_sqlite3")
    found = ctypes.CDLL(module.origin) if module and module.has_location else None
    return found if hasattr(found, "sqlite3_config") else None


def drop_mutexes() -> None:
    """SQLite takes a mutex for every value that it is given. A single thread can do without.

    Once sqlite3 is imported, SQLite declines.
    """
    if sqlite := library():
        sqlite.sqlite3_config.argtypes = [ctypes.c_int]  # the rest are variadic
        sqlite.sqlite3_config(_CONFIG_MULTITHREAD)
        sqlite.sqlite3_config(_CONFIG_MEMSTATUS, 0)
