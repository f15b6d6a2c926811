"""The second stage of an ingest: tokenize pending sources. Every kind of worker runs this."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, Table, select, update

from corpus.index.products import any_reads_source
from corpus.index.songs import forget_songs, write_rows
from corpus.index.versions import adopt_versions
from corpus.ingest.pending import DUE_FOR_TRIAL, start_trial
from corpus.pipeline import check_machine, tokenize_sources
from corpus.store import schema
from corpus.store.blobs import pack_ids, stream_sources
from corpus.store.bulk import Columns, append, as_columns
from corpus.store.database import Database
from corpus.store.schema import OK, PENDING, REJECTED, REPAIRED, songs, sources
from corpus.store.settings import tokenizer_settings
from corpus.store.song_rows import Settings, Song, song_row, song_tables
from corpus.store.songs import delete_parts, lock_sources, refresh_songs
from corpus.store.staging import staged_columns
from corpus.tokenizer import VERSION


class _Verdict(NamedTuple):
    status: str
    reason: str | None


def process_batch(database: Database, ids: Sequence[int], index: bool = False) -> None:
    """Commit the songs and statuses of those sources that are pending, in one transaction.

    It is safe to run twice, also at once. A song that is stored already is replaced, and keeps
    its family and split. If its source is rejected now, it stays as it is, but is no longer live.
    A file that hangs kills the process: see `pending.record_death`.
    With `index` the songs also enter the index, which spares it decoding them later.
    """
    with database.read() as connection:
        settings = tokenizer_settings(connection)
        query = select(*sources.c["id", "md5", "attempts"]).where(
            sources.c.id.in_(ids), sources.c.status == PENDING
        )
        rows = connection.execute(query).all()
    md5s = {row.id: row.md5 for row in rows}
    if len(ids) == 1 and rows and rows[0].attempts >= DUE_FOR_TRIAL:
        start_trial(database, ids[0], check_machine)
    if index:
        adopt_versions(database)
    files = stream_sources(database, sorted(md5s))
    results = tokenize_sources(files, settings, keep_performances=index and any_reads_source())
    while results:
        # Rows are made before the transaction, in which other writers to SQLite must wait.
        batch = [result for result in results.values() if isinstance(result, Song)]
        tables = _tables(batch, md5s, settings)
        index_tables = _index_tables(batch) if index and batch else {}
        with database.write() as connection:
            if tokenizer_settings(connection, lock=True) != settings:
                return  # the command that changed them also finishes what is pending
            statuses = lock_sources(connection, list(results))
            if all(status == PENDING for status in statuses.values()):
                _write(connection, tables, {id_: _verdict(r) for id_, r in results.items()})
                if index_tables:
                    write_rows(connection, index_tables)
                return
        results = {id_: result for id_, result in results.items() if statuses[id_] == PENDING}


def _verdict(result: Song | str) -> _Verdict:
    if isinstance(result, str):
        return _Verdict(REJECTED, result)
    return _Verdict(REPAIRED, "; ".join(result.repairs)) if result.repairs else _Verdict(OK, None)


def _tables(batch: list[Song], md5s: dict[int, str], settings: Settings) -> dict[Table, Columns]:
    shared = {"live": False, "tokenizer_version": VERSION, "tokenizer_settings": str(settings)}
    return {
        songs: as_columns([song_row(song) | shared | {"md5": md5s[song.id]} for song in batch]),
        schema.tokens: {
            "song_id": [song.id for song in batch],
            "zstd": [pack_ids(song.encoding.ids) for song in batch],
        },
        schema.staged_ir: staged_columns(
            {
                schema.packed_patterns: [song.encoding.patterns for song in batch],
                schema.bags: [song.encoding.bags for song in batch],
            }
        ),
        **song_tables(batch),
    }


def _index_tables(batch: list[Song]) -> dict[Table, Columns]:
    from corpus.index import song_data  # which an ingest without the index need not load

    return song_data.index_rows([song_data.from_ingest(song) for song in batch])


def _write(
    connection: Connection, tables: dict[Table, Columns], verdicts: dict[int, _Verdict]
) -> None:
    redone = [id_ for id_, verdict in verdicts.items() if verdict.status != REJECTED]
    stored = connection.scalars(select(songs.c.id).where(songs.c.id.in_(redone))).all()
    if stored:
        forget_songs(connection, stored)
        delete_parts(connection, stored)
    replace = "(id) DO UPDATE SET " + ", ".join(f'"{n}" = excluded."{n}"' for n in tables[songs])
    for table, columns in tables.items():
        append(connection, table, columns, replace if stored and table is songs else "")
    groups = defaultdict(list)
    for source_id, verdict in verdicts.items():
        groups[verdict].append(source_id)
    for verdict, group in groups.items():
        values = {**verdict._asdict(), "attempts": 0}
        connection.execute(update(sources).where(sources.c.id.in_(group)).values(values))
    refresh_songs(connection, list(verdicts))
