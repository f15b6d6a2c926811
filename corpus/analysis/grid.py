"""A stored song as a measure-by-channel grid of tokens."""

import re
from collections import defaultdict
from functools import cache

import numpy as np
from sqlalchemy import Connection, select

from corpus.analysis.form import part_around
from corpus.analysis.layout import GridCell, GridChannel, Layout, Place, Reference
from corpus.analysis.lead_sheet import load_analysis
from corpus.analysis.names import channel_names, channel_rows, counted
from corpus.analysis.tokens import token_ids
from corpus.score.model import Score
from corpus.store.database import Database
from corpus.store.schema import refs, songs
from corpus.tokenizer.decoder import decode
from corpus.tokenizer.text import to_words

_MEASURE = re.compile(" (?=bar|measure_)")


class Grid(Layout):
    """A layout that can draw itself."""

    def svg(self, measures: range | None = None) -> str:
        """A picture of the song, or of some of its measures, and its references."""
        from corpus.analysis.picture import draw_song

        return draw_song(self, measures or self.measures)

    _repr_svg_ = svg

    def __repr__(self) -> str:
        size = counted(self.score.measure_count, "measure")
        size += f" by {counted(self.score.channel_count, 'channel')}"
        return f"<Grid of song {self.song_id}, {self.title!r}: {size}>"


def load_grid(
    database: Database, song_id: int, around: int | None = None, *, words: bool = True
) -> Grid:
    """With `around`, a huge song has cells only in the part that holds this measure.

    A picture needs no `words`, which take as long as the whole song.
    """
    ids = token_ids(database, song_id)
    score, analysis = decode(ids), load_analysis(database, song_id)
    with database.read() as connection:
        names = select(*songs.c["artist", "title", "md5"]).where(songs.c.id == song_id)
        artist, title, md5 = connection.execute(names).one()
        rows = channel_rows(connection, song_id)
        measures = range(score.measure_count)
        if around is not None:
            measures = part_around(score, analysis.sections, around)
        references = _references(connection, song_id, measures)
    counts = np.diff(score.cell_starts).reshape(score.measure_count, score.channel_count)
    cells = {
        (measures[row], channel): GridCell(int(counts[measures[row], channel]))
        for row, channel in np.argwhere(counts[measures]).tolist()
    }
    measure_words = _place_words(to_words(ids), cells, measures) if words else []
    _place_references(references, cells, score)
    name = " - ".join(filter(None, [artist, title])) or md5
    parts = [GridChannel(row.role, row.program, row.name) for row in rows]
    labels = channel_names(rows, title)
    return Grid(
        song_id, name, score, len(ids), parts, measure_words, cells, measures, labels, analysis
    )


def _references(connection: Connection, song_id: int, measures: range) -> list[Reference]:
    query = select(*refs.c[Reference._fields]).where(
        refs.c.song_id == song_id,
        refs.c.measure < measures.stop,
        refs.c.measure + refs.c.length > measures.start,
    )
    return [Reference(*row) for row in connection.execute(query.order_by(refs.c.position))]


def _place_words(
    words: list[str], cells: dict[Place, GridCell], measures: range
) -> list[list[str]]:
    """Returns the words of the measures themselves, and gives the cells theirs."""
    measure_words: list[list[str]] = []
    for head, *written in (text.split(" ch_") for text in _MEASURE.split(" ".join(words[:-1]))[1:]):
        measure = len(measure_words)
        length = int(head.split("_")[2]) if head.startswith("measure") else 1
        measure_words += [head.split(), *([] for _ in range(length - 1))]
        for channel, *own in map(str.split, written if measure in measures else ()):
            cells[measure, int(channel)].words = own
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
