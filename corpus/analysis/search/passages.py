"""Finding a few measures in any key: scan all contours, then look closely at the best songs."""

from collections.abc import Iterable, Iterator

import numpy as np

from corpus.analysis.search.model import Place
from corpus.analysis.search.placing import Passage, locate
from corpus.analysis.search.scope import Scope
from corpus.arrays import Longs
from corpus.errors import CorpusError
from corpus.index.contours import INTERVAL, WINDOW, Window, best_points, contour
from corpus.index.lines import TopLines, plain_rows, top_lines
from corpus.rereading import reread
from corpus.score.model import MELODY, ROLES, Score
from corpus.store.blobs import read_blobs
from corpus.store.database import Database
from corpus.store.schema import song_contours

_MOST_WINDOWS = 3
_CANDIDATES = 100  # songs that are looked at closely, beyond those asked for
_CANDIDATES_PER_FAMILY = 4
_SPARE_VERSIONS = 30
_LEAST_MATCH = 0.5
_LEAST_IN_A_VERSION = 0.4  # of a song that has the passage, where a faint likeness is no chance


def find_passage(
    database: Database, query: Score, scope: Scope, *, has_rhythm: bool
) -> list[tuple[int, Place]]:
    passage = _prepare(query, has_rhythm)
    ranked = _scan(database, passage, scope)
    count = scope.limit + _CANDIDATES
    candidates = scope.leading(map(int, ranked), count, _CANDIDATES_PER_FAMILY)
    found = _places(database, passage, candidates)
    listed = scope.leading(_best_first(found, _LEAST_MATCH), scope.limit, 1)
    if scope.all_versions:
        # Each family's versions stay together, behind its best.
        turns = {int(scope.families[id_]): turn for turn, id_ in enumerate(listed)}

        def by_family(ids: Iterable[int]) -> list[int]:
            versions = (id_ for id_ in ids if scope.families[id_] in turns)
            return sorted(versions, key=lambda id_: turns[int(scope.families[id_])])

        versions = by_family(ranked.tolist())[: 2 * scope.limit + _SPARE_VERSIONS]
        found |= _places(database, passage, [id_ for id_ in versions if id_ not in found])
        listed = by_family(_best_first(found, _LEAST_IN_A_VERSION))[: scope.limit]
    return [(id_, found[id_]) for id_ in listed]


def _scan(database: Database, passage: Passage, scope: Scope) -> Longs:
    """The ids of all songs, the likeliest first."""
    ids, points = [], [np.empty(0, np.int64)]
    for batch in read_blobs(database, song_contours, scope.song_ids):
        ids += [*batch]
        points.append(best_points(batch.values(), [window for _, window in passage.windows]))
    return np.array(ids, np.int64)[np.argsort(-np.concatenate(points), kind="stable")]


def _places(database: Database, passage: Passage, ids: list[int]) -> dict[int, Place]:
    scores = ((id_, song.transcription.score) for id_, song in reread(database, ids))
    return {id_: place for id_, score in scores if (place := locate(passage, score))}


def _best_first(found: dict[int, Place], least: float) -> list[int]:
    """A passage that many songs have is more telling as a melody, and as one that returns."""
    ranks = (
        (-place.match, place.role != ROLES[MELODY], -len(place.spans), id_)
        for id_, place in found.items()
        if place.match >= least
    )
    return [id_ for *_, id_ in sorted(ranks)]


def _prepare(query: Score, has_rhythm: bool) -> Passage:
    """The melody's windows come first, and the most varied."""

    def worth(item: tuple[int, Window]) -> tuple[bool, int, int]:
        channel, (codes, _) = item
        variety = len(set(codes.tolist()))
        return variety > 3 and query.roles[channel] == MELODY, variety, len(codes)

    lines = top_lines(query)
    windows = sorted(_windows(lines, has_rhythm), key=worth, reverse=True)[:_MOST_WINDOWS]
    if not windows:
        raise CorpusError("the query is too short; a pitched channel needs two different notes")
    return Passage(lines, windows, has_rhythm)


def _windows(lines: TopLines, has_rhythm: bool) -> Iterator[tuple[int, Window]]:
    plain = plain_rows(lines)
    codes, channels = contour(lines, plain), lines.channels[plain]
    for channel in np.unique(channels).tolist():
        steps = codes[(channels == channel) & (codes & INTERVAL != 0)]
        for start in range(0, len(steps), WINDOW):
            # A short last one would match anything.
            yield channel, Window(steps[: start + WINDOW][-WINDOW:], has_rhythm)
