"""Where a passage lies in one song, and how well it matches there."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from corpus.analysis.search.model import Place, Span
from corpus.arrays import Floats, Ints, Longs
from corpus.index.contours import Window, contour, points_by_place
from corpus.index.lines import TopLines, plain_rows, top_lines
from corpus.index.tracing import ANY_RHYTHM, Line, trace
from corpus.score.model import MELODY, ROLES, STEPS_PER_QUARTER, Score

_STRETCHES = (1.0, 2.0, 0.5)
_CHANNELS_PER_WINDOW = 2
_PLACES_PER_LINE = 16
_NEARLY_AS_GOOD = 0.05
_REACH = STEPS_PER_QUARTER // 2  # a note counts for less as it strays, and for nothing this far off


class Passage(NamedTuple):
    lines: TopLines
    windows: list[tuple[int, Window]]  # each with its channel
    has_rhythm: bool


class _Trials(NamedTuple):
    """Ways to lay the passage over a song."""

    channels: Longs
    stretches: Floats
    starts: Longs  # the song's times of the passage's first and last onsets
    ends: Longs
    semitones: Longs
    agreement: Floats  # along one line


def locate(passage: Passage, score: Score) -> Place | None:
    lines = top_lines(score)
    parts = list(_trials(passage, score, lines))
    if not parts:
        return None
    trials = _Trials(*map(np.concatenate, zip(*parts, strict=True)))
    matches = trials.agreement
    if passage.has_rhythm:
        matches = (matches + _coverage(passage.lines, lines, trials)) / 2
    matches = np.round(matches, 3)
    order = np.lexsort((trials.starts, score.roles[trials.channels] != MELODY, -matches))
    best = order[0]
    good = order[matches[order] >= matches[best] - _NEARLY_AS_GOOD]
    spans = _apart(score.measures_at(np.column_stack((trials.starts[good], trials.ends[good]))))
    channel = int(trials.channels[best])
    role = ROLES[score.roles[channel]]
    return Place(float(matches[best]), int(trials.semitones[best]), channel, role, spans)


def _trials(passage: Passage, score: Score, lines: TopLines) -> Iterator[_Trials]:
    plain, own_plain = plain_rows(lines), plain_rows(passage.lines)
    for own_channel, channel in _likely_channels(passage, score, lines, plain):
        tune, line = _line(passage.lines, own_plain, own_channel), _line(lines, plain, channel)
        stretches = _STRETCHES if passage.has_rhythm else (ANY_RHYTHM,)
        traces = [trace(tune, line, stretch) for stretch in stretches]
        stretch, best = max(zip(stretches, traces, strict=True), key=lambda e: e[1].agreement.max())
        lasts = np.argsort(-best.agreement, kind="stable")[:_PLACES_PER_LINE]
        # Either end may be the one that is in time and in the right octave.
        for own, notes in ((best.own_firsts, best.firsts[lasts]), (best.own_lasts, lasts)):
            if passage.has_rhythm:
                reach = np.array([[passage.lines.times.min()], [passage.lines.times.max()]])
                ends = line.times[notes] + (stretch * (reach - tune.times[own[lasts]])).astype(int)
            else:
                ends = line.times[np.array([best.firsts[lasts], lasts])]
            semitones = line.pitches[notes] - tune.pitches[own[lasts]]
            alike = np.full(len(lasts), channel), np.full(len(lasts), stretch)
            yield _Trials(*alike, ends[0], ends[1], semitones, best.agreement[lasts])


def _likely_channels(
    passage: Passage, score: Score, lines: TopLines, plain: Ints
) -> list[tuple[int, int]]:
    """Pairs of the passage's channel and the song's."""
    codes, pairs = contour(lines, plain), set()
    channels, starts = np.unique(lines.channels[plain], return_index=True)
    for own_channel, window in passage.windows:
        points = np.maximum.reduceat(points_by_place(codes, window), starts)
        order = np.lexsort((score.roles[channels] != MELODY, ~points))[:_CHANNELS_PER_WINDOW]
        pairs |= {(own_channel, int(channel)) for channel in channels[order]}
    return sorted(pairs)


def _line(lines: TopLines, plain: Ints, channel: int) -> Line:
    strikes = np.diff(plain, append=len(lines.times)).astype(np.int32)
    chosen = lines.channels[plain] == channel
    return Line(lines.times[plain[chosen]], lines.pitches[plain[chosen]], strikes[chosen])


def _coverage(query: TopLines, lines: TopLines, trials: _Trials) -> Floats:
    """The share of the query's notes that the song has, in any channel, under each trial."""
    held = np.sort((lines.pitches.astype(np.int64) << 32) + lines.times)
    stretched = trials.stretches[:, None] * (query.times - query.times.min())
    pitches = query.pitches.astype(np.int64) + trials.semitones[:, None]
    sought = (pitches << 32) + trials.starts[:, None] + stretched.astype(np.int64)
    after = np.searchsorted(held, sought)
    distances = np.minimum(*(abs(held.take(after - n, mode="clip") - sought) for n in (0, 1)))
    shares: Floats = np.maximum(_REACH - distances, 0).sum(axis=1) / (_REACH * len(query.times))
    return shares


def _apart(ends: Longs) -> list[Span]:
    """Without those that overlap a better one. Neighbours may share a measure."""
    spans: list[Span] = []
    for first, last in dict.fromkeys(map(tuple, ends.tolist())):
        if all(last <= other_first or first >= other_last for other_first, other_last in spans):
            spans.append((first, last))
    return spans
