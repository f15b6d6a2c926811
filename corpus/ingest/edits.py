"""Giving paths their new contents. An edited file keeps its labels and metadata.

A file whose bytes another path has, or had when the run began, is a copy or was moved, and so
takes what those bytes have. Any other new content of a path is an edit of the old.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, delete, exists, select

from corpus.ingest.contents import Found
from corpus.ingest.names import Name, name_from_path
from corpus.store.bulk import append, as_columns, chunks, rows_where_in
from corpus.store.schema import REJECTED, REMOVED, labels, paths, songs, sources

# The metadata of the sources that a run has met at some path, by id.
Held = dict[int, Name]

_NO_NAME = Name(None, None)
_REPLACE_PATH = "(path) DO UPDATE SET " + ", ".join(
    f"{column.name} = excluded.{column.name}" for column in paths.c if not column.primary_key
)
_stored = select(
    paths, sources.c.status, exists().where(songs.c.id == paths.c.source_id).label("is_song")
).outerjoin_from(paths, sources, sources.c.id == paths.c.source_id)


def stored_paths(connection: Connection, files: Sequence[Found]) -> dict[str, Any]:
    rows = rows_where_in(connection, _stored, paths.c.path, [found.path for found in files])
    return {row.path: row for row in rows}


def put_paths(
    connection: Connection,
    files: Sequence[Found],
    before: Mapping[str, Any],
    after: Mapping[str, int],
    known: Collection[int],
    held: Held,
) -> None:
    """`before` has the files' rows, and `after` their sources, of which `known` are not new."""
    holders = rows_where_in(connection, _stored, paths.c.source_id, list(known))
    for row in (*holders, *before.values()):
        if (row.is_song or row.status == REMOVED) and not any(held.get(row.source_id, _NO_NAME)):
            held[row.source_id] = Name(row.given_artist, row.given_title)
    rows, forerunners = [], defaultdict(set)
    for found in files:
        old, source_id = before.get(found.path), after.get(found.path)
        given, previous = _NO_NAME, None
        if old:
            given, previous = Name(old.given_artist, old.given_title), old.previous_source_id
        if not old or old.source_id != source_id:
            # A file may be damaged between two edits, and many are then damaged alike.
            if old and old.source_id and (old.is_song or old.status != REJECTED):
                previous = old.source_id
            if source_id in held:
                given = held[source_id]
            elif source_id and previous and previous != source_id:
                forerunners[source_id].add(previous)
        rows.append(_row(found, source_id, given, previous))
    append(connection, paths, as_columns(rows), _REPLACE_PATH)
    _pass_on_labels(connection, forerunners)


def _row(found: Found, source_id: int | None, given: Name, previous: int | None) -> dict[str, Any]:
    name = name_from_path(found.path)
    given = Name(given.artist or found.artist, given.title or found.title)
    return {
        "path": found.path,
        "stamp": found.stamp,
        "source_id": source_id,
        "reason": found.reason,
        "artist": given.artist or name.artist,
        "title": given.title or name.title,
        "given_artist": given.artist,
        "given_title": given.title,
        "previous_source_id": previous,
    }


def _pass_on_labels(connection: Connection, forerunners: Mapping[int, set[int]]) -> None:
    """They replace a source's own, which are older if an edit was undone."""
    labels_of = defaultdict(set)
    givers = sorted(set().union(*forerunners.values()))
    for song_id, label in rows_where_in(connection, select(labels), labels.c.song_id, givers):
        labels_of[song_id].add(label)
    pairs = {
        (id_, label) for id_, olds in forerunners.items() for o in olds for label in labels_of[o]
    }
    for chunk in chunks(sorted({id_ for id_, _ in pairs})):
        connection.execute(delete(labels).where(labels.c.song_id.in_(chunk)))
    rows = [{"song_id": song_id, "label": label} for song_id, label in sorted(pairs)]
    append(connection, labels, as_columns(rows), "DO NOTHING")
