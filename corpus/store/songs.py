"""Finding songs, and keeping their names and liveness in step with their paths."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Update,
    bindparam,
    delete,
    exists,
    func,
    insert,
    select,
    update,
)

from corpus.errors import CorpusError
from corpus.store.bulk import chunks, rows_where_in
from corpus.store.filters import FIELDS, SongFilter
from corpus.store.folding import Folded, contains
from corpus.store.schema import (
    REJECTED,
    REMOVED,
    former_splits,
    grouping_requests,
    paths,
    songs,
    sources,
    tokens,
)
from corpus.store.song_rows import SONG_TABLES
from corpus.store.text import storable

_CANDIDATES_NAMED = 4
_a_path = select(func.min(paths.c.path)).where(paths.c.source_id == sources.c.id).scalar_subquery()
_removed = select(sources.c.id, _a_path.label("path")).where(sources.c.status == REMOVED).subquery()
_REQUEST_GROUPING = insert(grouping_requests)


def song_ids(connection: Connection, song_filter: SongFilter) -> list[int]:
    query = select(songs.c.id).where(song_filter.condition()).order_by(songs.c.id)
    return list(connection.scalars(query))


def list_songs(
    song_filter: SongFilter, sort: str, limit: int | None, columns: Sequence[str]
) -> Select[*tuple[Any, ...]]:
    """`sort` is a field, with a minus sign for descending order. No columns means all."""
    field = FIELDS.get(sort.removeprefix("-"))
    if field is None:
        raise CorpusError(f"cannot sort by '{sort}'; choose from {', '.join(FIELDS)}")
    if unknown := set(columns) - FIELDS.keys():
        raise CorpusError(f"songs have no '{min(unknown)}'; choose from {', '.join(FIELDS)}")
    field = Folded(field) if sort.removeprefix("-") in ("artist", "title", "path") else field
    order = (field.desc() if sort.startswith("-") else field.asc()).nulls_last()
    query = select(*(FIELDS[name].label(name) for name in dict.fromkeys(columns or FIELDS)))
    ordered = query.order_by(songs.c.id) if sort == "id" else query.order_by(order, songs.c.id)
    return ordered.where(song_filter.condition()).limit(limit)


def find_song(connection: Connection, song: int | str, removed: bool = False) -> int:
    """The id of the song with this id, MD5 prefix, or part of a path, tried in that order."""
    text = storable(str(song))
    among = _removed if removed else songs
    for condition in _readings(text, among.c.id):
        query = select(among.c.id, among.c.path).where(condition).order_by(among.c.id)
        found = connection.execute(query.limit(_CANDIDATES_NAMED + 1)).all()
        if len(found) == 1:
            return int(found[0].id)
        if found:
            named = "; ".join(f"{id_} is {path}" for id_, path in found[:_CANDIDATES_NAMED])
            more = "; and more" if len(found) > _CANDIDATES_NAMED else ""
            raise CorpusError(f"'{text}' matches several songs, so give an id: {named}{more}")
    if removed:
        raise CorpusError(f"no removed song matches '{text}'; the table `files` lists them")
    raise CorpusError(f"no song matches '{text}'; `corpus songs` lists them")


def _readings(text: str, song_id: ColumnElement[int]) -> list[ColumnElement[bool]]:
    readings: list[ColumnElement[bool]] = []
    if re.fullmatch("[0-9]{1,9}", text):
        readings.append(song_id == int(text))
        if len(text) < 6:
            return readings  # a mistyped id must not pick some song by its MD5 or path
    if re.fullmatch("[0-9a-fA-F]{4,32}", text):
        has_prefix = sources.c.md5.between(text.lower(), text.lower().ljust(32, "f"))
        readings.append(song_id.in_(select(sources.c.id).where(has_prefix)))
    for match in (
        paths.c.path == text,
        paths.c.path.iendswith(f"/{text}", autoescape=True),
        contains(paths.c.path, text),
    ):
        readings.append(song_id.in_(select(paths.c.source_id).where(match)))
    return readings


def lock_sources(connection: Connection, ids: Sequence[int]) -> dict[int, str]:
    """The sources' statuses, which nobody else can change until this transaction ends."""
    query = select(sources.c.id, sources.c.status).order_by(sources.c.id).with_for_update()
    return dict(rows_where_in(connection, query, sources.c.id, sorted(ids)))


def refresh_songs(connection: Connection, ids: Sequence[int]) -> None:
    """Call this after changing a path, or a source's status.

    A song is live while a path has it and it is neither removed nor rejected.
    Its first named path names it.
    """
    lock_sources(connection, ids)
    for chunk in chunks(ids):
        refreshed = connection.execute(_refresh(), {"ids": chunk}).all()
        _remember_splits(connection, [id_ for id_, is_live in refreshed if not is_live])
    if ids:
        request_grouping(connection)


def request_grouping(connection: Connection) -> None:
    """Mark families and splits as out of date. Writers only add rows, so none waits for another."""
    connection.execute(_REQUEST_GROUPING)


@cache
def _refresh() -> Update:
    has_it = paths.c.source_id == songs.c.id
    left = exists().where(sources.c.id == songs.c.id, sources.c.status.in_([REMOVED, REJECTED]))
    order = (paths.c.title.is_(None), paths.c.artist.is_(None), paths.c.id)
    values: dict[str, Any] = {"live": exists().where(has_it) & ~left}
    for name in ("path", "artist", "title"):
        first = select(paths.c[name]).where(has_it).order_by(*order).limit(1).scalar_subquery()
        values[name] = func.coalesce(first, songs.c[name])
    chosen = update(songs).where(songs.c.id.in_(bindparam("ids", expanding=True)))
    return chosen.values(values).returning(*songs.c["id", "live"])


def _remember_splits(connection: Connection, ids: Sequence[int]) -> None:
    """For songs that leave. `index.former` says why."""
    if not ids:
        return
    placed = select(songs.c.id).where(songs.c.id.in_(ids), songs.c.split.is_not(None))
    connection.execute(delete(former_splits).where(former_splits.c.song_id.in_(placed)))
    rows = placed.add_columns(*songs.c["split", "artist", "title"], tokens.c.zstd)
    rows = rows.outerjoin(tokens, tokens.c.song_id == songs.c.id)
    connection.execute(insert(former_splits).from_select(former_splits.c.keys(), rows))


def delete_songs(connection: Connection, ids: Sequence[int]) -> None:
    """Delete the songs and all their rows. Their sources stay, and their former splits."""
    for chunk in chunks(ids):
        _remember_splits(connection, chunk)
        delete_parts(connection, chunk)
        connection.execute(delete(songs).where(songs.c.id.in_(chunk)))


def delete_parts(connection: Connection, ids: Sequence[int]) -> None:
    for table in (*SONG_TABLES, tokens):
        connection.execute(delete(table).where(table.c.song_id.in_(ids)))
