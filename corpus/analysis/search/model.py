"""What a search returns."""

from typing import NamedTuple

Span = tuple[int, int]  # a first and a last measure


class Place(NamedTuple):
    """Where a query is in a song."""

    match: float  # 1 for an exact one
    semitones: int | None  # from the query up to the song; a pattern has no key
    channel: int
    role: str
    spans: list[Span]  # the best first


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
    channel: int
    role: str
    spans: list[Span]
    versions: int
