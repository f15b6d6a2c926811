"""From a user's query to hits. A search for a pattern's id does without Numba."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import select

from corpus.analysis.search.model import Hit, Place, Span
from corpus.errors import CorpusError
from corpus.index.runner import read_current
from corpus.score.model import DRUMS, ROLES, Score
from corpus.store.blobs import stream_sources
from corpus.store.bulk import rows_where_in
from corpus.store.database import Database, Location
from corpus.store.filters import SongFilter
from corpus.store.schema import songs
from corpus.store.songs import find_song, song_ids

# A query with notes in more measures than this is a whole piece, and not a passage.
_LONGEST_PASSAGE = 16


class Query(NamedTuple):
    """One of the first three. The others choose among the notes of a file or a song."""

    pattern: int | str | None
    midi: Location | bytes | None
    song: int | str | None
    measures: Span | None
    channel: int | None
    role: str | None


def search(database: Database, query: Query, song_filter: SongFilter, limit: int) -> list[Hit]:
    if sum(part is not None for part in query[:3]) != 1:
        raise CorpusError("search for one thing: a MIDI file, a pattern's id or text, or a --song")
    if query.pattern is None:
        return _search_notes(database, _read_notes(database, query), song_filter, limit)
    if any(part is not None for part in query[3:]):
        raise CorpusError("measures, channel and role choose notes from a MIDI file or a --song")
    return _search_pattern(database, query.pattern, song_filter, limit)


def save_hit(database: Database, hit: Hit, path: Location) -> None:
    from corpus.analysis.played import played
    from corpus.convert import Decoded

    first, last = hit.spans[0]
    score, expression = played(database, hit.song_id).excerpt(first, last + 1)[0]
    content = Decoded(score, expression=expression).to_midi()
    try:
        with Path(path).open("xb") as file:
            file.write(content)
    except FileExistsError:
        raise CorpusError(f"{path} exists already; delete it or choose another name") from None


def _search_pattern(
    database: Database, pattern: int | str, song_filter: SongFilter, limit: int
) -> list[Hit]:
    """A hit for each channel that has it, in `limit` songs."""
    from corpus.analysis.occurrences import occurrences

    found = occurrences(database, pattern, song_filter, limit=limit).found
    places = [Place(1.0, None, o.channel, o.role, [(m, m) for m in o.measures]) for o in found]
    return _as_hits(database, [(o.song_id, p) for o, p in zip(found, places, strict=True)])


def _search_notes(
    database: Database, query: Score, song_filter: SongFilter, limit: int
) -> list[Hit]:
    from corpus.analysis.search.passages import find_passage
    from corpus.analysis.search.similar import find_similar

    if (query.roles == DRUMS).all():
        raise CorpusError(
            "the query has no pitched notes; for drums, search by a pattern's id or text"
        )
    with read_current(database) as connection:
        ids = song_ids(connection, song_filter)
    is_passage = len(set(query.onsets().measures.tolist())) <= _LONGEST_PASSAGE
    find = find_passage if is_passage else find_similar
    return _as_hits(database, find(database, query, ids, limit))


def _as_hits(database: Database, places: Sequence[tuple[int, Place]]) -> list[Hit]:
    query = select(*songs.c["id", "artist", "title", "path", "family_id", "split"])
    with database.read() as connection:
        rows = rows_where_in(connection, query, songs.c.id, [id_ for id_, _ in places])
        described = {row.id: row for row in rows}
    return [Hit._make([*described[id_], *place]) for id_, place in places if id_ in described]


def _read_notes(database: Database, query: Query) -> Score:
    from corpus.convert import read_score

    midi = query.midi
    if midi is None:
        with database.read() as connection:
            song_id = find_song(connection, str(query.song))
        midi = next(stream_sources(database, [song_id]))[1]
    score = read_score(midi)
    return score if all(part is None for part in query[3:]) else _choose(score, *query[3:])


def _choose(score: Score, measures: Span | None, channel: int | None, role: str | None) -> Score:
    from corpus.score.excerpt import excerpt

    first, last = measures or (0, score.measure_count - 1)
    if not 0 <= first <= min(last, score.measure_count - 1):
        raise CorpusError(f"the song has measures 0 to {score.measure_count - 1}")
    roles = [ROLES[each] for each in score.roles]
    chosen = [n for n, name in enumerate(roles) if channel in (None, n) and role in (None, name)]
    if not chosen:
        listed = ", ".join(f"{number} ({name})" for number, name in enumerate(roles))
        raise CorpusError(f"the song has no such channel; it has {listed}")
    part = excerpt(score, first, last + 1, chosen)[0]
    if not len(part.steps):
        raise CorpusError(f"measures {first} to {last} have no notes there; `corpus show` has all")
    return part
