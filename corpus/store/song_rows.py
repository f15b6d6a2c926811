"""The rows that stand for tokenized songs. Ingest writes them and `verify` compares with them."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Table

from corpus.arrays import Floats, Longs
from corpus.midi.model import Performance
from corpus.score.model import ROLES, Transcription
from corpus.store import schema
from corpus.store.bulk import Columns
from corpus.store.text import storable
from corpus.tokenizer.model import KINDS, Encoding, References, known_kinds

# The tables with rows of a song, apart from `songs`. Each is keyed by `song_id` first.
SONG_TABLES = (schema.channels, schema.packed_measures, schema.cells, schema.packed_refs)
_KEEP_GRID = ";keep-grid"


class Song(NamedTuple):
    id: int
    note_count: int
    repairs: tuple[str, ...]
    transcription: Transcription
    encoding: Encoding
    grid: str
    measure_seconds: Floats
    performance: Performance | None = None  # on the song's grid; kept only when asked for


class Settings(NamedTuple):
    """What a corpus may choose. `str` gives the value of `songs.tokenizer_settings`."""

    references: tuple[str, ...] = KINDS
    keep_grid: bool = False

    @classmethod
    def parse(cls, text: str) -> Settings:
        return cls(known_kinds(text.removesuffix(_KEEP_GRID)), text.endswith(_KEEP_GRID))

    def __str__(self) -> str:
        return ",".join(self.references) + _KEEP_GRID * self.keep_grid


DEFAULT_SETTINGS = Settings()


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
        "merged_share": round(float(traits.merged_share), 4),
        "coverage": round(float(song.encoding.coverage), 4),
        "grid": song.grid,
    }


def song_tables(songs: Sequence[Song]) -> dict[Table, Columns]:
    """The columns of each of SONG_TABLES, in the order of its key."""
    if not songs:
        return {}
    ids = np.array([song.id for song in songs])
    cells = _stack([song.encoding.cells for song in songs])
    owners = np.repeat(ids, [len(song.encoding.cells.channels) for song in songs])
    columns = {
        schema.channels: _channels(ids, songs),
        schema.packed_measures: _measures(ids, songs),
        schema.cells: [owners, *cells],
        schema.packed_refs: _references(ids, songs),
    }
    return {table: dict(zip(table.c.keys(), columns[table], strict=True)) for table in columns}


def _stack(songs: Iterable[Sequence[Any]]) -> list[Any]:
    """Join each song's first arrays, their second ones, and so on."""
    return [np.concatenate(arrays) for arrays in zip(*songs, strict=True)]


def _numbered(ids: Longs, sizes: Sequence[int]) -> tuple[Longs, Longs]:
    """Each row's song, and its place in that song."""
    owners = np.repeat(ids, sizes)
    return owners, np.arange(len(owners)) - np.repeat(np.cumsum(sizes) - sizes, sizes)


def _channels(ids: Longs, songs: Sequence[Song]) -> list[Any]:
    scores = [song.transcription.score for song in songs]
    roles, programs = _stack((score.roles, score.programs) for score in scores)
    origins = (origin for song in songs for origin in song.transcription.origins)
    tracks, ports, midi_channels, names, shifts = zip(*origins, strict=True)
    return [
        *_numbered(ids, [score.channel_count for score in scores]),
        [ROLES[role] for role in roles.tolist()],
        *(tracks, ports, midi_channels, programs),
        [*map(storable, names)],
        np.round(shifts, 4),
    ]


def _measures(ids: Longs, songs: Sequence[Song]) -> list[Any]:
    scores = [song.transcription.score for song in songs]
    fields = _stack(
        (song.encoding.reference_pitches, score.numerators, score.denominators, score.measure_steps)
        for song, score in zip(songs, scores, strict=True)
    )
    owners, measures = _numbered(ids, [score.measure_count for score in scores])
    starts = np.cumsum(fields[-1], dtype=np.int64) - fields[-1]
    starts -= starts[np.arange(len(starts)) - measures]
    milliseconds = np.rint(1000 * np.concatenate([song.measure_seconds for song in songs]))
    packed = schema.MEASURE_FIELDS.pack(fields)
    return [owners, measures, starts, packed, milliseconds.astype(np.int64)]


def _references(ids: Longs, songs: Sequence[Song]) -> list[Any]:
    r = References(*_stack(song.encoding.references for song in songs))
    fields = r.kinds, r.channels, r.drums, r.source_channels, r.lengths, r.semitones
    return [
        *_numbered(ids, [len(song.encoding.references.kinds) for song in songs]),
        r.measures,
        schema.REF_FIELDS.pack([*fields, r.source_measures]),
    ]
