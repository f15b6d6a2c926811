"""What a search returns."""

from typing import NamedTuple

Span = tuple[int, int]  # a first and a last measure


class Place(NamedTuple):
    """Where a query is in a song."""

    match: float  # 1 for an exact one
    semitones: int | None  # from the query up to the song; a pattern has no key
    channel: int | None  # chords are in no one channel
    role: str | None
    spans: list[Span]  # the best first
    chords: str | None = None  # a progression's, as the song has them at its best place


class Hit(NamedTuple):
    """A song, the fields of a Place, and how many of the searched songs are in its family."""

    song_id: int
    artist: str | None
    title: str | None
    path: str | None
    family_id: int
    split: str
    match: float
    semitones: int | None
    channel: int | None
    role: str | None
    spans: list[Span]
    chords: str | None
    versions: int


class Hits(list[Hit]):
    """After a search for chords, the counts cover all songs that have them, listed or not."""

    song_count: int | None = None
    family_count: int | None = None
