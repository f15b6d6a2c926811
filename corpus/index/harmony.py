"""Each song's chords, keys and sections as rows."""

from collections.abc import Sequence

from sqlalchemy import Table

from corpus.harmony.analyzer import Harmony, find_harmony
from corpus.harmony.model import longest_key
from corpus.index.model import EncodedSong
from corpus.store import schema
from corpus.store.bulk import Columns, as_columns
from corpus.store.chords import pack_chords, pack_starts


def song_harmony(song: EncodedSong) -> Harmony:
    return find_harmony(*song.source)


def rows(batch: Sequence[EncodedSong]) -> dict[Table, Columns]:
    found = {song.id: song.once(song_harmony) for song in batch}
    keys, sections = (
        [{"song_id": id_, **row._asdict()} for id_ in found for row in getattr(found[id_], field)]
        for field in ("keys", "sections")
    )
    return {
        schema.song_chords: {
            "song_id": list(found),
            "key": [longest_key(each.keys) for each in found.values()],
            "chords": [pack_chords(each.chords) for each in found.values()],
            "starts": [pack_starts(each.starts) for each in found.values()],
        },
        schema.keys: as_columns(keys),
        schema.sections: as_columns(sections),
    }
