"""A song's words and references, laid out by measure and channel."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from corpus.harmony.model import OCTAVE, Analysis
from corpus.score.model import Score

Place = tuple[int, int]  # a measure and a channel
NEW = "new"  # stands for a kind of reference, where notes are written out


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

    @property
    def part(self) -> str | int | None:
        """What it copies: "pattern", "harmony", one drum, or None for whole cells."""
        return self.kind if self.kind in ("pattern", "harmony") else self.drum

    @property
    def words(self) -> str:
        """As the tokens of its first measure spell it."""
        distance, interval = self.measure - self.source_measure, self.semitones
        if self.kind == "riff":
            word = f"riff_{self.length}"
        elif self.kind == "double":
            word, interval = f"double_{self.source_channel}_{self.length}", interval // OCTAVE
        else:
            word = f"{self.kind}_{distance}_{self.length}"
        return (
            f"drum_{self.drum} " * (self.drum is not None)
            + word
            + f"_{interval:+}" * bool(interval)
        )

    def source_of(self, measure: int, channel: int) -> Place:
        """The cell that it copies into one of its own."""
        source_channel = channel if self.source_channel is None else self.source_channel
        return self.source_measure + measure - self.measure, source_channel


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
class Layout:
    """A song's notes, words and references, by measure and channel."""

    song_id: int
    title: str
    score: Score
    token_count: int
    channels: list[GridChannel]
    measure_words: list[list[str]]  # per measure: `bar` and its meter, or a measure reference
    cells: dict[Place, GridCell]  # by measure and channel; silent cells are missing
    measures: range  # those that `cells` covers: all, except in the explorer's parts of a huge song
    channel_names: list[str]  # each one's own name, or else its instrument's
    analysis: Analysis  # without chords, keys and sections until the song is indexed


def notes_by_kind(layout: Layout, place: Place) -> Counter[str]:
    """How many of a cell's notes each kind of reference gives. Only a kit can have several."""
    cell = layout.cells[place]
    lanes = {each.drum: each.kind for each in reversed(cell.references)}
    if not lanes or None in lanes:
        return Counter({lanes.get(None, NEW): cell.note_count})
    drums = layout.score.pitches[layout.score.cell(*place)].tolist()
    return Counter(lanes.get(drum, NEW) for drum in drums)
