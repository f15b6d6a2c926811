"""The first stage of an ingest: copy new and changed files into the database, as pending."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection, delete, func, select

from corpus.ingest.contents import TOO_LARGE, Found, read_entry
from corpus.ingest.discover import Entry
from corpus.ingest.edits import Held, put_paths, stored_paths
from corpus.ingest.listing import MatchReport
from corpus.ingest.metadata import Metadata, apply_metadata
from corpus.ingest.moves import drop_dead_paths
from corpus.ingest.pending import SONGS_PER_BATCH
from corpus.store import schema
from corpus.store.blobs import compress
from corpus.store.bulk import Columns, append, rows_where_in
from corpus.store.database import Database
from corpus.store.schema import archives, paths, sources
from corpus.store.songs import refresh_songs

_FILES_PER_COMMIT = 2 * SONGS_PER_BATCH
_BYTES_PER_COMMIT = 32 * 2**20


@dataclass
class Registered:
    """What became of the files that were found."""

    new: int = 0
    duplicate: int = 0
    unchanged: int = 0
    unread: list[tuple[str, str]] = field(default_factory=list)  # path and reason
    metadata: MatchReport | None = None


@dataclass
class _Run:
    """What one batch of files leaves for the next."""

    tally: Registered
    held: Held = field(default_factory=dict)
    duplicates: Counter[int] = field(default_factory=Counter)  # by source


def register(
    database: Database,
    entries: Sequence[Entry],
    metadata: Metadata | None = None,
    on_share: Callable[[float], None] = lambda share: None,
    tally: Registered | None = None,
) -> Registered:
    """Sources get consecutive ids in the entries' order. `on_share` hears how much is read."""
    tally = tally or Registered()
    run = _Run(tally)
    changed = _changed(database, entries, tally)
    total_bytes = max(1, sum(entry.size for entry in changed))
    bytes_read = 0

    def read(entry: Entry) -> Iterator[Found]:
        nonlocal bytes_read
        yield from read_entry(entry, lambda at: on_share((bytes_read + at) / total_bytes))
        bytes_read += entry.size
        on_share(bytes_read / total_bytes)

    _store_all(database, (f for e in changed if not e.is_archive for f in read(e)), run)
    for archive in (entry for entry in changed if entry.is_archive):
        _store_all(database, read(archive), run)
        if not tally.unread or tally.unread[-1][0] != archive.path:
            _mark_read(database, archive)
    moved = (drop_dead_paths(database, entries) & run.duplicates).total()
    tally.duplicate -= moved
    tally.unchanged += moved
    if metadata is not None:
        tally.metadata = apply_metadata(database, metadata)
    return tally


def _changed(database: Database, entries: Sequence[Entry], tally: Registered) -> list[Entry]:
    names = [entry.path for entry in entries]
    with database.read() as connection:
        query = select(paths.c.path, paths.c.stamp)
        stamps = {row[0]: row[1] for row in rows_where_in(connection, query, paths.c.path, names)}
        stamps.update(connection.execute(select(archives.c.path, archives.c.stamp)).all())
        changed = []
        for name, entry in zip(names, entries, strict=True):
            if not entry.stamp or stamps.get(name) != entry.stamp:
                changed.append(entry)
            else:
                tally.unchanged += _member_count(connection, entry) if entry.is_archive else 1
    return changed


def _member_count(connection: Connection, archive: Entry) -> int:
    return connection.scalar(select(func.count()).where(paths.c.stamp == archive.stamp)) or 0


def _mark_read(database: Database, archive: Entry) -> None:
    with database.write(lock="register") as connection:
        connection.execute(delete(paths).where(paths.c.path == archive.path))
        row = {"path": [archive.path], "stamp": [archive.stamp]}
        append(connection, archives, row, "(path) DO UPDATE SET stamp = excluded.stamp")


def _store_all(database: Database, files: Iterator[Found], run: _Run) -> None:
    batch: dict[str, Found] = {}  # of two members with one name the later counts, as in tar
    size = 0
    for found in files:
        batch[found.path] = found
        size += len(found.data)
        if len(batch) == _FILES_PER_COMMIT or size > _BYTES_PER_COMMIT:
            _store(database, list(batch.values()), run)
            batch, size = {}, 0
    if batch:
        _store(database, list(batch.values()), run)


def _store(database: Database, files: list[Found], run: _Run) -> None:
    tally = run.tally
    readable = [found for found in files if not found.reason]
    tally.unread += [(found.path, found.reason) for found in files if found.reason]
    md5s = {f.path: hashlib.md5(f.data, usedforsecurity=False).hexdigest() for f in readable}
    contents = {md5s[found.path]: (len(found.data), compress(found.data)) for found in readable}
    with database.write(lock="register") as connection:
        known, added = _add_sources(connection, contents)
        rows = stored_paths(connection, files)
        before = {path: row.source_id for path, row in rows.items()}
        after = {path: known.get(md5) or added[md5] for path, md5 in md5s.items()}
        # A file that cannot be read today is not known to have changed, and keeps its song.
        put = [f for f in files if f.reason in (None, TOO_LARGE) or not before.get(f.path)]
        put_paths(connection, put, rows, after, known.values(), run.held)
        changed = [path for path, source_id in after.items() if before.get(path) != source_id]
        old_contents = [known[md5s[path]] for path in changed if md5s[path] in known]
        affected = {*old_contents, *(before.get(path) for path in changed)}
        affected |= {before.get(found.path) for found in files if found.reason == TOO_LARGE}
        refresh_songs(connection, [source_id for source_id in affected if source_id])
    run.duplicates.update(old_contents)
    tally.new += len(added)
    tally.duplicate += len(changed) - len(added)
    tally.unchanged += len(after) - len(changed)


def _add_sources(
    connection: Connection, contents: dict[str, tuple[int, bytes]]
) -> tuple[dict[str, int], dict[str, int]]:
    """The ids, by MD5, of the contents that were there already and of those that were not."""
    rows = rows_where_in(connection, select(*sources.c["md5", "id"]), sources.c.md5, list(contents))
    known = {row.md5: row.id for row in rows}
    first_id = (connection.scalar(select(func.max(sources.c.id))) or 0) + 1
    new = [md5 for md5 in contents if md5 not in known]
    ids = range(first_id, first_id + len(new))
    sizes, blobs = ([contents[md5][place] for md5 in new] for place in (0, 1))
    pending: Columns = {"status": [schema.PENDING] * len(new), "attempts": [0] * len(new)}
    append(connection, sources, {"id": ids, "md5": new, "size": sizes, **pending})
    append(connection, schema.source_bytes, {"source_id": ids, "zstd": blobs})
    return known, dict(zip(new, ids, strict=True))
