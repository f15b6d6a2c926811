"""The artist, title, key and labels of songs, and their sections and chords."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

import numpy as np
from sqlalchemy import Connection, func, select

from corpus.export.controls import SongFacts, Timeline
from corpus.index.triads import changes, in_keys, triads
from corpus.store.bulk import rows_where_in
from corpus.store.chords import KEY, unpack_chords, unpack_starts
from corpus.store.schema import labels, sections, song_chords, songs
from corpus.tokenizer.vocabulary import SECTIONS


def song_facts(
    connection: Connection, song_ids: Sequence[int], controls: Collection[str]
) -> dict[int, SongFacts]:
    query = select(songs.c.id, *(func.coalesce(c, "") for c in songs.c["artist", "title", "key"]))
    facts = {
        song_id: SongFacts(artist, title, key, [])
        for song_id, artist, title, key in rows_where_in(connection, query, songs.c.id, song_ids)
    }
    for song_id, label in sorted(
        rows_where_in(connection, select(labels), labels.c.song_id, song_ids)
    ):
        facts[song_id].song_labels.append(label)
    for song_id, timeline in _sections(connection, song_ids if "section" in controls else []):
        facts[song_id] = facts[song_id]._replace(sections=timeline)
    for song_id, timeline in _chords(connection, song_ids if "chords" in controls else []):
        facts[song_id] = facts[song_id]._replace(chords=timeline)
    return facts


def _sections(connection: Connection, song_ids: Sequence[int]) -> Iterator[tuple[int, Timeline]]:
    query = select(*sections.c["song_id", "measure", "name"]).order_by(*sections.primary_key)
    rows = rows_where_in(connection, query, sections.c.song_id, song_ids)
    for song_id, own in groupby(rows, lambda row: row[0]):
        _, starts, names = zip(*own, strict=True)
        values = bytes(SECTIONS.index(name or "other") for name in names)
        yield song_id, Timeline(np.array(starts, np.int32).tobytes(), values)


def _chords(connection: Connection, song_ids: Sequence[int]) -> Iterator[tuple[int, Timeline]]:
    """A triad's code in its key is its place in the vocabulary's `NUMERALS`."""
    query = select(*song_chords.c["song_id", "chords", "starts"])
    for song_id, blob, starts in rows_where_in(connection, query, song_chords.c.song_id, song_ids):
        chords = unpack_chords(blob)
        codes = in_keys(triads(chords), chords[:, KEY])
        kept = changes(codes)
        steps = unpack_starts(starts)[kept].astype(np.int32)
        yield song_id, Timeline(steps.tobytes(), codes[kept].tobytes())
