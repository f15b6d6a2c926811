"""The artist, title, key and labels of songs."""

from collections.abc import Sequence

from sqlalchemy import Connection, func, select

from corpus.export.controls import SongFacts
from corpus.store.bulk import rows_where_in
from corpus.store.schema import labels, songs


def song_facts(connection: Connection, song_ids: Sequence[int]) -> dict[int, SongFacts]:
    query = select(songs.c.id, *(func.coalesce(c, "") for c in songs.c["artist", "title", "key"]))
    facts = {
        song_id: SongFacts(artist, title, key, [])
        for song_id, artist, title, key in rows_where_in(connection, query, songs.c.id, song_ids)
    }
    for song_id, label in sorted(
        rows_where_in(connection, select(labels), labels.c.song_id, song_ids)
    ):
        facts[song_id].song_labels.append(label)
    return facts
