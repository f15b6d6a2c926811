"""The rows that stand for tokenized songs. Ingest writes them and `verify` compares with them."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Table

from corpus.arrays import Longs
from corpus.score.model import ROLES, Transcription
from corpus.store import schema
from corpus.store.bulk import Columns, as_columns
from corpus.store.text import storable
from corpus.tokenizer.model import Encoding, known_kinds

# The tables with rows of a song, apart from `songs`. Each is keyed by `song_id` first.
SONG_TABLES = (schema.channels, schema.packed_measures, schema.cells, schema.packed_refs)


class Song(NamedTuple):
    id: int
    note_count: int
    repairs: tuple[str, ...]
    transcription: Transcription
    encoding: Encoding


def settings_text(kinds: Collection[str]) -> str:
    """The value of `songs.tokenizer_settings`: the kinds of reference in use."""
    return ",".join(known_kinds(kinds))


def song_row(song: Song) -> dict[str, Any]:
    """The columns of `songs` that follow from the notes."""
    score, traits = song.transcription.score, song.transcription.traits
    return {
        "id": song.id,
        "measure_count": score.measure_count,
        "channel_count": score.channel_count,
        "cell_count": len(song.encoding.cells.channels),
        "note_count": song.note_count,
        "token_count": len(song.encoding.ids),
        "tempo": int(score.tempo),
        "meter": traits.meter,
        "key": traits.key,
        "grid_fit": round(float(traits.grid_fit), 4),
        "has_drums": bool(traits.has_drums),
        "has_bass": bool(traits.has_bass),
        "solo_piano": bool(traits.solo_piano),
        "classical_style": bool(traits.classical_style),
        "barline_shift": round(float(traits.barline_shift), 4),
        "coverage": round(float(song.encoding.coverage), 4),
    }


def song_tables(songs: Sequence[Song]) -> dict[Table, Columns]:
    """The columns of each of SONG_TABLES, in the order of its key."""
    if not songs:
        return {}
    ids = np.array([song.id for song in songs])
    return {
        schema.channels: as_columns([row for song in songs for row in _channel_rows(song)]),
        schema.packed_measures: _stack(schema.packed_measures, ids, [*map(_measures, songs)]),
        schema.cells: _stack(schema.cells, ids, [song.encoding.cells for song in songs]),
        schema.packed_refs: _stack(schema.packed_refs, ids, [*map(_references, songs)]),
    }


def _stack(table: Table, song_ids: Longs, songs: Sequence[Sequence[Any]]) -> Columns:
    """Join songs' arrays, which are in the order of the table's columns after `song_id`."""
    owners = np.repeat(song_ids, [len(arrays[0]) for arrays in songs])
    columns = [np.concatenate(arrays) for arrays in zip(*songs, strict=True)]
    return dict(zip(table.c.keys(), [owners, *columns], strict=True))


def _measures(song: Song) -> tuple[Any, ...]:
    score = song.transcription.score
    return (
        np.arange(score.measure_count),
        score.measure_starts(),
        score.measure_steps,
        score.numerators,
        score.denominators,
        song.encoding.reference_pitches,
    )


def _references(song: Song) -> tuple[Any, ...]:
    return np.arange(len(song.encoding.references.kinds)), *song.encoding.references


def _channel_rows(song: Song) -> list[dict[str, Any]]:
    score = song.transcription.score
    described = zip(
        song.transcription.origins, score.roles.tolist(), score.programs.tolist(), strict=True
    )
    return [
        {
            "song_id": song.id,
            "channel": channel,
            "role": ROLES[role],
            "track": int(origin.track),
            "port": int(origin.port),
            "midi_channel": int(origin.midi_channel),
            "program": program,
            "name": storable(origin.name),
            "shift": round(float(origin.shift), 4),
        }
        for channel, (origin, role, program) in enumerate(described)
    ]
