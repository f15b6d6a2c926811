"""Dropping the old paths of files that were moved or renamed.

A path that is gone stays unless its bytes were found elsewhere, since originals may be deleted.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, delete, func, select, update

from corpus.ingest.discover import IN_MEMORY, Entry
from corpus.store.bulk import chunks
from corpus.store.database import Database
from corpus.store.schema import archives, paths
from corpus.store.songs import refresh_songs
from corpus.store.text import on_disk

_shared = select(paths.c.source_id).group_by(paths.c.source_id).having(func.count() > 1)
_copies = select(paths).where(paths.c.source_id.in_(_shared)).order_by(paths.c.id)


def drop_dead_paths(database: Database, entries: Sequence[Entry]) -> Counter[int]:
    """For the contents that the entries have. Returns how many paths each source lost."""
    found = {entry.path: entry.stamp for entry in entries if entry.stamp}
    if not found:
        return Counter()
    with database.read() as connection:
        copies = connection.execute(_copies).all()
        read_whole: dict[str, str] = dict(connection.execute(select(archives)).all())
    here, elsewhere = defaultdict[int, list[Any]](list), list[Any]()
    for row in copies:
        is_here = any(found.get(file) == row.stamp for file in _files_of(row.path))
        (here[row.source_id] if is_here else elsewhere).append(row)
    dead = [row for row in elsewhere if row.source_id in here and _is_gone(row, read_whole)]
    if dead:
        with database.write(lock="register") as connection:
            _drop(connection, dead, here)
    return Counter(row.source_id for row in dead)


def _files_of(path: str) -> list[str]:
    """What may hold it on disk: itself, or an archive that ends at one of its "!/"."""
    parts = path.split("!/")
    return ["!/".join(parts[:end]) for end in range(len(parts), 0, -1)]


def _is_gone(row: Any, read_whole: Mapping[str, str]) -> bool:
    """A member is also gone if its archive has since been read without it."""
    return not row.path.startswith(IN_MEMORY) and not any(
        os.path.isfile(on_disk(file)) and read_whole.get(file, row.stamp) == row.stamp  # noqa: PTH113
        for file in _files_of(row.path)
    )


def _drop(connection: Connection, dead: list[Any], here: Mapping[int, list[Any]]) -> None:
    """A new path that lacks an artist or a title, as an MD5 does, keeps the old one."""
    is_same = paths.c.id == bindparam("path_id"), paths.c.source_id == bindparam("source")
    for name in ("artist", "title"):
        kept = [
            {"path_id": new.id, "source": new.source_id, name: value, f"given_{name}": value}
            for old in reversed(dead)
            for new in here[old.source_id]
            if (value := getattr(old, name)) and not getattr(new, name)
        ]
        if kept:
            connection.execute(update(paths).where(*is_same), kept)
    for chunk in chunks([row.id for row in dead]):
        connection.execute(delete(paths).where(paths.c.id.in_(chunk)))
    refresh_songs(connection, sorted({row.source_id for row in dead}))
