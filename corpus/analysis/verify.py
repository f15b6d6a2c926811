"""Check stored songs against their sources."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, Table, select, union

from corpus import pipeline
from corpus.convert import Decoded
from corpus.errors import CorpusError
from corpus.pool import parallel_map
from corpus.progress import SILENT, Progress
from corpus.rereading import on_stored_grid
from corpus.store import schema
from corpus.store.blobs import decompress, unpack_ids
from corpus.store.bulk import chunks, python_rows
from corpus.store.database import Database, driver
from corpus.store.filters import SongFilter
from corpus.store.song_rows import Settings, Song, song_row, song_tables
from corpus.store.songs import song_ids
from corpus.tokenizer import VERSION, ir_table
from corpus.tokenizer.decoder import decode, decode_music
from corpus.tokenizer.encoder import encode_music
from corpus.tokenizer.touch import is_within_tolerance

_SONGS_PER_TASK = 64


class Fault(NamedTuple):
    song_id: int
    path: str | None
    problem: str


class Verification(NamedTuple):
    checked: int
    faults: list[Fault]


def verify(
    database: Database,
    song_filter: SongFilter,
    jobs: int | None = None,
    progress: Progress = SILENT,
    expression: bool = False,
) -> Verification:
    """Without conditions, this also covers songs that are not live, or have lost their row."""
    with database.read() as connection:
        if connection.scalar(select(schema.staged_ir.c.id).limit(1)):
            raise CorpusError("an ingest is unfinished; wait for it, or run `corpus ingest`")
        ids = song_ids(connection, song_filter) if song_filter else _all_ids(connection)
    score = decode(pipeline.warm_up())
    if expression:
        _keeps_expression(Decoded(score).to_midi())
    tasks = list(chunks(ids, _SONGS_PER_TASK))
    faults = []
    check = partial(_check, database, expression)
    for done, found in enumerate(parallel_map(check, tasks, jobs), 1):
        faults += found
        progress.update("Verifying", min(done * _SONGS_PER_TASK, len(ids)), len(ids))
    return Verification(len(ids), faults)


def _all_ids(connection: Connection) -> list[int]:
    done = schema.sources.c.status.in_([schema.OK, schema.REPAIRED])
    rejected = select(schema.sources.c.id).where(schema.sources.c.status == schema.REJECTED)
    stored = select(schema.songs.c.id).where(schema.songs.c.id.not_in(rejected))
    both = union(stored, select(schema.sources.c.id).where(done))
    return sorted(connection.scalars(both))


# A song's key is the index's to give, and stays when the song leaves the index.
_SONG_ROWS = select(schema.songs, schema.song_chords.c.key.label("analysed_key")).outerjoin(
    schema.song_chords, schema.song_chords.c.song_id == schema.songs.c.id
)


def _check(database: Database, expression: bool, ids: Sequence[int]) -> list[Fault]:
    with database.read() as connection:
        query = _SONG_ROWS.where(schema.songs.c.id.in_(ids))
        rows = {row["id"]: dict(row) for row in connection.execute(query).mappings()}
        sources = _stored(connection, schema.source_bytes, ids)
        tokens = _stored(connection, schema.tokens, ids)
        problems: list[tuple[int, str]] = []
        songs = []
        for song_id in ids:
            try:
                song = _redo(song_id, rows.get(song_id), sources[song_id])
            except CorpusError as error:
                problems.append((song_id, str(error)))
                continue
            songs.append(song)
            problems += ((song_id, p) for p in _song_problems(song, rows[song_id], tokens[song_id]))
            if expression and not _keeps_expression(decompress(sources[song_id][0][1]), song.grid):
                problems.append((song_id, "its expression does not decode within the tolerances"))
        problems += _table_problems(connection, songs)
        problems += _ir_problems(connection, songs)
    return [Fault(id_, rows.get(id_, {}).get("path"), text) for id_, text in sorted(problems)]


def _redo(song_id: int, row: dict[str, Any] | None, source: list[Any]) -> Song:
    if row is None:
        raise CorpusError("its row in songs is missing")
    if row["tokenizer_version"] != VERSION:
        raise CorpusError(f"it is from tokenizer version {row['tokenizer_version']}, not {VERSION}")
    data = b""
    with suppress(CorpusError, IndexError):
        data = decompress(source[0][1])
    if hashlib.md5(data, usedforsecurity=False).hexdigest() != row["md5"]:
        raise CorpusError("its source is missing or does not match its MD5")
    [song] = pipeline.tokenize_sources(
        [(song_id, data)], Settings.parse(row["tokenizer_settings"])
    ).values()
    if isinstance(song, str):
        raise CorpusError(f"its source is now rejected: {song}")
    return song


def _song_problems(song: Song, row: dict[str, Any], tokens: list[Any]) -> Iterator[str]:
    expected = song_row(song) | {"key": row["analysed_key"] or row["key"]}
    yield from (f"songs.{n} is wrong" for n, value in expected.items() if row[n] != value)
    try:
        ids = unpack_ids(tokens[0][1])
        if not decode(ids).same_as(song.transcription.score):
            yield "its tokens do not decode to its source's onsets"
        elif not np.array_equal(ids, song.encoding.ids):
            yield "its tokens are not the encoder's"
    except CorpusError, IndexError, ValueError:
        yield "its tokens are missing or do not decode"


def _keeps_expression(source: bytes, grid: str | None = None) -> bool:
    music = on_stored_grid(source, grid, voicing=True).music()
    with suppress(CorpusError):
        decoded = decode_music(encode_music(music))
        return decoded.score.same_as(music.score) and is_within_tolerance(music, decoded)
    return False


def _table_problems(connection: Connection, songs: list[Song]) -> Iterator[tuple[int, str]]:
    ids = [song.id for song in songs]
    for table, columns in song_tables(songs).items():
        expected = _by_song(python_rows([columns[name] for name in table.c.keys()]))  # noqa: SIM118
        stored = _stored(connection, table, ids)
        problem = f"its {table.name.removeprefix('packed_')} differ from its source's"
        yield from ((id_, problem) for id_ in ids if stored[id_] != expected[id_])


def _ir_problems(connection: Connection, songs: list[Song]) -> Iterator[tuple[int, str]]:
    for table in (schema.patterns, schema.bags) if songs else ():
        own = {song.id: getattr(song.encoding, table.name) for song in songs}
        merged = ir_table.merge(list(own.values()))
        ids = merged.ids.tolist()
        stored = _stored_texts(connection, table, ids)
        wrong = {
            id_
            for id_, text in zip(ids, ir_table.texts(merged).tolist(), strict=True)
            if stored.get(id_) != text
        }
        for song_id, entries in own.items():
            if faulty := wrong.intersection(entries.ids.tolist()):
                yield song_id, f"row {min(faulty)} of {table.name} is missing or wrong"


def _stored_texts(connection: Connection, table: Table, ids: list[int]) -> dict[int, str]:
    """SQLAlchemy takes longer to bind so many integers than the database takes to find them."""
    texts: dict[int, str] = {}
    for chunk in chunks(ids):
        query = f"SELECT id, ir FROM {table.name} WHERE id IN ({','.join(map(str, chunk))})"
        texts.update(driver(connection).execute(query))
    return texts


def _stored(connection: Connection, table: Table, ids: Sequence[int]) -> dict[int, list[Any]]:
    query = select(table).where(table.c[0].in_(ids)).order_by(*table.primary_key)
    with connection.execute(query) as result:
        return _by_song(result.cursor.fetchall())  # the driver's plain tuples


def _by_song(rows: Iterable[Any]) -> dict[int, list[Any]]:
    return defaultdict(list, {id_: list(group) for id_, group in groupby(rows, itemgetter(0))})
