"""A stored song as a measure-by-channel grid of tokens."""

from collections import defaultdict
from functools import cache

import numpy as np
from sqlalchemy import select

from corpus.analysis.layout import GridCell, GridChannel, Layout, Place, Reference
from corpus.analysis.tokens import token_ids
from corpus.score.model import Score
from corpus.store import schema
from corpus.store.database import Database
from corpus.tokenizer.decoder import decode
from corpus.tokenizer.text import to_words


class Grid(Layout):
    """A layout that can draw itself."""

    def svg(self, measures: range | None = None) -> str:
        """A picture of the song, or of some of its measures, and its references."""
        from corpus.analysis.picture import draw_song

        return draw_song(self, measures or range(self.score.measure_count))

    _repr_svg_ = svg

    def __repr__(self) -> str:
        size = f"{self.score.measure_count} measures by {self.score.channel_count} channels"
        return f"<Grid of song {self.song_id}, {self.title!r}: {size}>"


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
    ids = token_ids(database, song_id)
    score = decode(ids)
    counts = np.diff(score.cell_starts).reshape(score.measure_count, score.channel_count)
    cells = {
        (measure, channel): GridCell(int(counts[measure, channel]))
        for measure, channel in np.argwhere(counts).tolist()
    }
    measure_words = _place_words(to_words(ids), cells)
    _place_references(references, cells, score)
    name = " - ".join(filter(None, [artist, title])) or md5
    return Grid(song_id, name, score, len(ids), parts, measure_words, cells)


def _place_words(words: list[str], cells: dict[Place, GridCell]) -> list[list[str]]:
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
    references: list[Reference], cells: dict[Place, GridCell], score: Score
) -> None:
    channel_count = score.channel_count
    drums_in = cache(lambda measure: set(score.pitches[score.cell(measure, 0)].tolist()))
    covering = defaultdict(list)
    for reference in references:
        channels = range(channel_count) if reference.channel is None else [reference.channel]
        for measure in range(reference.measure, reference.measure + reference.length):
            for channel in channels:
                if reference.drum is None or reference.drum in drums_in(measure):
                    covering[measure, channel].append(reference)
    for place, cell in cells.items():
        # A run of patterns, bags or one drum goes on unheard beneath a run of whole cells.
        whole = [each for each in covering[place] if each.part is None]
        cell.references = whole or covering[place]
