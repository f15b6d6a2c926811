"""A song's words and references, laid out by measure and channel."""

from dataclasses import dataclass, field
from typing import NamedTuple

from corpus.score.model import Score

Place = tuple[int, int]  # a measure and a channel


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
