"""From a user's query to hits. A search for chords or a pattern's id does without Numba."""

import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import select

from corpus.analysis.patterns import chosen_families
from corpus.analysis.search.model import Hit, Hits, Place, Span
from corpus.analysis.search.progressions import find_progression
from corpus.analysis.search.scope import Scope
from corpus.analysis.search.typed import typed_tune
from corpus.errors import CorpusError
from corpus.index.grooves import GROOVE_TEXT
from corpus.index.runner import read_current
from corpus.score.model import DRUMS, ROLES, Score
from corpus.store.bulk import rows_where_in
from corpus.store.database import Database, Location
from corpus.store.filters import SongFilter
from corpus.store.schema import songs
from corpus.store.settings import tokenizer_settings
from corpus.store.songs import find_song

# A query with notes in more measures than this is a whole piece, and not a passage.
_LONGEST_PASSAGE = 16
# An id, a bass progression, or text that begins with a word such as s_0.
_PATTERN = re.compile(r"[\d\s]*|\s*[a-z]+_[-+\d.]+(\s.*)?", re.DOTALL)


class Query(NamedTuple):
    """One of the first four. The others choose among the notes of a file or a song."""

    pattern: int | str | None = None
    midi: Location | bytes | None = None
    song: int | str | None = None
    notes: str | None = None
    measures: Span | None = None
    channel: int | None = None
    role: str | None = None

    @property
    def chooses_notes(self) -> bool:
        return (self.measures, self.channel, self.role) != (None, None, None)


def search(
    database: Database, query: Query, song_filter: SongFilter, limit: int, all_versions: bool
) -> Hits:
    if sum(part is not None for part in query[:4]) != 1:
        raise CorpusError(
            "search for one thing: a MIDI file, chords, a pattern's id or text, a --song or --notes"
        )
    if query.chooses_notes and query.midi is None and query.song is None:
        raise CorpusError("measures, channel and role choose notes from a MIDI file or a --song")
    with read_current(database) as connection:
        scope = Scope(chosen_families(connection, song_filter), limit, all_versions)
    if isinstance(query.pattern, str) and not any(
        form.fullmatch(query.pattern) for form in (_PATTERN, GROOVE_TEXT)
    ):
        places, song_ids = find_progression(database, query.pattern, scope)
        hits = _as_hits(database, places, scope)
        hits.song_count = len(song_ids)
        hits.family_count = len(set(scope.families[song_ids].tolist()))
        return hits
    if query.pattern is None:
        places = _search_notes(database, query, scope)
    else:
        places = _search_pattern(database, query.pattern, song_filter, scope)
    return _as_hits(database, places, scope)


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
    database: Database, pattern: int | str, song_filter: SongFilter, scope: Scope
) -> list[tuple[int, Place]]:
    """With all versions, each channel that has it. Otherwise the one that has it most often."""
    from corpus.analysis.occurrences import occurrences

    found = occurrences(
        database, pattern, song_filter, limit=scope.limit, one_per_family=not scope.all_versions
    ).found
    if not scope.all_versions:
        by_song = groupby(found, lambda each: each.song_id)
        found = [max(channels, key=lambda each: len(each.measures)) for _, channels in by_song]
    return [
        (o.song_id, Place(1.0, None, o.channel, o.role, [(m, m) for m in o.measures]))
        for o in found
    ]


def _search_notes(database: Database, query: Query, scope: Scope) -> list[tuple[int, Place]]:
    from corpus.analysis.search.passages import find_passage
    from corpus.analysis.search.similar import find_similar

    if query.notes is not None:
        return find_passage(database, typed_tune(query.notes), scope, has_rhythm=False)
    score = _read_notes(database, query)
    if (score.roles == DRUMS).all():
        raise CorpusError(
            "the query has no pitched notes; for drums, search by a pattern's id or text"
        )
    if len(set(score.onsets().measures.tolist())) <= _LONGEST_PASSAGE:
        return find_passage(database, score, scope, has_rhythm=True)
    return find_similar(database, score, scope)


def _as_hits(database: Database, places: Sequence[tuple[int, Place]], scope: Scope) -> Hits:
    query = select(*songs.c["id", "artist", "title", "path", "family_id", "split"])
    with database.read() as connection:
        rows = rows_where_in(connection, query, songs.c.id, [id_ for id_, _ in places])
        described = {row.id: row for row in rows}
    return Hits(
        Hit._make([*described[id_], *place, scope.versions(id_)])
        for id_, place in places
        if id_ in described and id_ < len(scope.families)  # it may have left or come meanwhile
    )


def _read_notes(database: Database, query: Query) -> Score:
    from corpus.convert import read_score
    from corpus.rereading import reread

    if query.midi is None:
        with database.read() as connection:
            song_id = find_song(connection, str(query.song))
        score = next(reread(database, [song_id]))[1].transcription.score
    else:
        with database.read() as connection:
            keep_grid = tokenizer_settings(connection).keep_grid
        score = read_score(query.midi, keep_grid)
    if query.chooses_notes:
        return _choose(score, query.measures, query.channel, query.role)
    return score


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
