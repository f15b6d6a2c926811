"""Finding a few measures in any key: scan all contours, then lay the notes over the best songs."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from corpus.analysis.search.model import Place, Span
from corpus.analysis.search.scope import Scope
from corpus.arrays import Bytes, Floats, Longs
from corpus.errors import CorpusError
from corpus.index.contours import POINTS_PER_STEP, WINDOW, best_points, contour, points_by_place
from corpus.index.lines import TopLines, top_lines
from corpus.rereading import reread
from corpus.score.model import MELODY, ROLES, STEPS_PER_QUARTER, Score
from corpus.store.blobs import read_blobs
from corpus.store.database import Database
from corpus.store.schema import song_contours

_MOST_WINDOWS = 3
_CANDIDATES = 150  # songs that are looked at closely, beyond those asked for
_PLACES_PER_WINDOW = 32
_LEAST_MATCH = 0.5
_CANDIDATES_PER_FAMILY = 4
_NO_GAP = 0xF0
_NEARLY_AS_GOOD = 0.05
_REACH = STEPS_PER_QUARTER // 2  # a note counts for less as it strays, and for nothing this far off


class _Window(NamedTuple):
    row: int  # of the query's lines, at which its first step begins
    codes: Bytes


class _Trials(NamedTuple):
    """Ways to lay the query over a song."""

    rows: Longs  # of the song's lines
    delays: Longs
    semitones: Longs
    agreement: Floats  # of the contours


def find_passage(
    database: Database, query: Score, scope: Scope, *, has_rhythm: bool
) -> list[tuple[int, Place]]:
    lines = top_lines(query)
    windows = _choose_windows(query, lines)
    if not has_rhythm:
        windows = [_Window(row, codes | _NO_GAP) for row, codes in windows]
    ids, points = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for batch in read_blobs(database, song_contours, scope.song_ids):
        ids.append(np.array(list(batch)))
        points.append(best_points(batch.values(), [window.codes for window in windows]))
    best = np.argsort(-np.concatenate(points), kind="stable")
    count = scope.limit + _CANDIDATES
    per_family = count if scope.all_versions else _CANDIDATES_PER_FAMILY
    songs = reread(database, scope.leading(np.concatenate(ids)[best], count, per_family))
    places = (
        (id_, _locate(lines, windows, song.transcription.score, has_rhythm)) for id_, song in songs
    )
    found = [(id_, place) for id_, place in places if place and place.match >= _LEAST_MATCH]
    # A passage that many songs have is more telling as a melody.
    found.sort(key=lambda hit: (-hit[1].match, hit[1].role != ROLES[MELODY], hit[0]))
    by_id = dict(found)
    return [(id_, by_id[id_]) for id_ in scope.listed(by_id)]


def _choose_windows(query: Score, lines: TopLines) -> list[_Window]:
    """The melody's first, and the most varied."""

    def worth(window: _Window) -> tuple[bool, int]:
        variety = len(set(window.codes.tolist()))
        return variety > 3 and query.roles[lines.channels[window.row]] == MELODY, variety

    windows = sorted(_windows(lines), key=worth, reverse=True)[:_MOST_WINDOWS]
    if not windows:
        raise CorpusError("the query is too short; a pitched channel needs two onsets or more")
    return windows


def _windows(lines: TopLines) -> Iterator[_Window]:
    codes = contour(lines)
    for channel in np.unique(lines.channels):
        first, stop = np.searchsorted(lines.channels, [channel, channel + 1]).tolist()
        for row in range(first, stop - 1, WINDOW):
            start = max(min(row, stop - 1 - WINDOW), first)  # a short last one would match anything
            yield _Window(start, codes[start + 1 : min(start + 1 + WINDOW, stop)])


def _locate(query: TopLines, windows: list[_Window], score: Score, timed: bool) -> Place | None:
    lines = top_lines(score)
    codes = contour(lines)
    parts = [_trials(query, window, lines, codes) for window in windows]
    trials = _Trials(*map(np.concatenate, zip(*parts, strict=True)))
    if not len(trials.rows):
        return None
    matches = np.round((trials.agreement + _coverage(query, lines, trials)) / 2, 3)
    if not timed:
        matches = np.round(trials.agreement * POINTS_PER_STEP / (POINTS_PER_STEP - 1), 3)
    channels = lines.channels[trials.rows]
    order = np.lexsort((trials.delays, score.roles[channels] != MELODY, -matches))
    best = order[0]
    delays = trials.delays[order[matches[order] >= matches[best] - _NEARLY_AS_GOOD]]
    ends = score.measures_at(delays[:, None] + [query.times.min(), query.times.max()])
    channel = int(channels[best])
    role = ROLES[score.roles[channel]]
    return Place(float(matches[best]), int(trials.semitones[best]), channel, role, _apart(ends))


def _trials(query: TopLines, window: _Window, lines: TopLines, codes: Bytes) -> _Trials:
    points = points_by_place(codes[1:], window.codes)
    rows = np.argsort(~points, kind="stable")[:_PLACES_PER_WINDOW]
    notes = np.arange(len(window.codes) + 1)

    def typical_rise(own: Longs, asked: Longs) -> Longs:
        """The median, so that a missing or extra note does not throw the rest off."""
        return np.sort(own[rows[:, None] + notes] - asked[window.row + notes])[:, len(notes) // 2]

    return _Trials(
        rows + len(notes) // 2,
        typical_rise(lines.times.astype(np.int64), query.times.astype(np.int64)),
        typical_rise(lines.pitches.astype(np.int64), query.pitches.astype(np.int64)),
        points[rows] / (POINTS_PER_STEP * len(window.codes)),
    )


def _coverage(query: TopLines, lines: TopLines, trials: _Trials) -> Floats:
    """The share of the query's notes that the song has, in any channel, under each trial."""
    held = np.sort((lines.pitches.astype(np.int64) << 32) + lines.times)
    pitches, times = query.pitches + trials.semitones[:, None], query.times + trials.delays[:, None]
    sought = (pitches << 32) + times
    after = np.searchsorted(held, sought)
    distances = np.minimum(*(abs(held.take(after - n, mode="clip") - sought) for n in (0, 1)))
    shares: Floats = np.maximum(1 - distances / _REACH, 0).mean(axis=1)
    return shares


def _apart(ends: Longs) -> list[Span]:
    """Without those that overlap a better one. Neighbours may share a measure."""
    spans: list[Span] = []
    for first, last in dict.fromkeys(map(tuple, ends.tolist())):
        if all(last <= other_first or first >= other_last for other_first, other_last in spans):
            spans.append((first, last))
    return spans
