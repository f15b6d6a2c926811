"""A stored song as a measure-by-channel grid of tokens."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from sqlalchemy import select

from corpus.score.model import Score
from corpus.store import schema
from corpus.store.blobs import stream_ids
from corpus.store.database import Database
from corpus.tokenizer.decoder import decode
from corpus.tokenizer.text import to_words


class Reference(NamedTuple):
    """A row of `refs`."""

    kind: str
    channel: int | None
    drum: int | None
    measure: int
    source_channel: int | None
    source_measure: int
    length: int
    semitones: int


class GridChannel(NamedTuple):
    role: str
    program: int
    name: str


@dataclass
class GridCell:
    note_count: int = 0
    words: list[str] = field(default_factory=list)  # without the channel's marker
    references: list[Reference] = field(default_factory=list)  # those that give it its notes


@dataclass(frozen=True, eq=False)
class Grid:
    song_id: int
    title: str
    score: Score
    token_count: int
    channels: list[GridChannel]
    measure_words: list[list[str]]  # per measure: `bar` and its meter, or a measure reference
    cells: dict[tuple[int, int], GridCell]  # by measure and channel; silent cells are missing


def load_grid(database: Database, song_id: int) -> Grid:
    songs, channels, refs = schema.songs, schema.channels, schema.refs
    with database.read() as connection:
        names = select(songs.c.artist, songs.c.title, songs.c.md5).where(songs.c.id == song_id)
        artist, title, md5 = connection.execute(names).one()
        query = select(*channels.c[GridChannel._fields]).where(channels.c.song_id == song_id)
        parts = [
            GridChannel(*row) for row in connection.execute(query.order_by(channels.c.channel))
        ]
        query = select(*refs.c[Reference._fields]).where(refs.c.song_id == song_id)
        references = [
            Reference(*row) for row in connection.execute(query.order_by(refs.c.position))
        ]
    ids = next(stream_ids(database, [song_id]))[1]
    score = decode(ids)
    counts = np.diff(score.cell_starts).reshape(score.measure_count, score.channel_count)
    cells = {
        (measure, channel): GridCell(int(counts[measure, channel]))
        for measure, channel in np.argwhere(counts).tolist()
    }
    measure_words = _place_words(to_words(ids), cells)
    _place_references(references, cells, score.channel_count)
    name = " - ".join(filter(None, [artist, title])) or md5
    return Grid(song_id, name, score, len(ids), parts, measure_words, cells)


def _place_words(words: list[str], cells: dict[tuple[int, int], GridCell]) -> list[list[str]]:
    measure_words: list[list[str]] = []
    target: list[str] = []
    for word in words[:-1]:
        name, *arguments = word.split("_")
        if name == "ch":
            target = cells[len(measure_words) - 1, int(arguments[0])].words
            continue
        if name in ("bar", "measure"):
            target = []
            length = int(arguments[1]) if arguments else 1
            measure_words += [target, *([] for _ in range(length - 1))]
        target.append(word)
    return measure_words


def _place_references(
    references: list[Reference], cells: dict[tuple[int, int], GridCell], channel_count: int
) -> None:
    covering = defaultdict(list)
    for reference in references:
        channels = range(channel_count) if reference.channel is None else [reference.channel]
        for measure in range(reference.measure, reference.measure + reference.length):
            for channel in channels:
                covering[measure, channel].append(reference)
    for place, cell in cells.items():
        # A run of patterns, bags or one drum goes on unheard beneath a run of whole cells.
        whole = [each for each in covering[place] if _covers_whole_cells(each)]
        cell.references = whole or covering[place]


def _covers_whole_cells(reference: Reference) -> bool:
    return reference.drum is None and reference.kind not in ("pattern", "harmony")
