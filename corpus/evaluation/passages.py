"""The passages that a piece shares with one stored song. docs/evaluation.md defines them.

Each landmark that the two share gives a way to lay one over the other. From there the notes are
followed to both sides, in that channel and in all channels together.
"""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Bools, Ints, Longs
from corpus.evaluation.landmarks import Landmarks
from corpus.kernel import lean_kernel, subkernel
from corpus.score.model import DRUMS, PITCH_COUNT, Score

_LEAST_FOUND = 0.75  # of a measure's notes
_LEAST_LANDMARKS = 5
_LEAST_MEASURES = 2
_LONGEST_REST = 4  # measures
_TOLERANCE = 2  # steps, which is from a straight sixteenth to a swung one
# These bound the work on songs that loop.
_OCCURRENCES_TRIED = 16
_SETTLED_MEASURES = 16  # a note in a passage this long is not followed again
_ROLL_STEPS = 2**18  # later notes share the rows of earlier ones


class Piece(NamedTuple):
    score: Score
    landmarks: Landmarks


class Passage(NamedTuple):
    """Of two, the greater is the longer, or else the more faithful."""

    measure_count: int = 0
    note_count: int = 0
    measure: int = 0
    source_measure: int = 0
    semitones: int = 0  # from the source up to the piece


class _Seeds(NamedTuple):
    """Shared landmarks, by overlay and then by time. All but the overlay is the piece's."""

    delays: Longs
    semitones: Longs
    figures: Longs  # numbered from 0
    measures: Longs
    channels: Longs


class _Overlay(NamedTuple):
    score: Score
    measure_starts: Ints
    roll: Bools
    source_end: int
    delay: int
    semitones: int


class _Findings(NamedTuple):
    is_copied: Bools  # by onset
    settled: Ints  # by cell, the length of the longest passage that holds it
    longest: Longs  # measures, notes, first measure, delay and semitones
    counted: Longs  # by figure, the last run that counted it
    reached: Longs  # by channel and then for all, the last measure followed under this overlay


class Source:
    """A stored song, ready to have pieces laid over it."""

    def __init__(self, song: Piece) -> None:
        self._score, marks = song
        measures, channels, steps, pitches = self._score.onsets()
        is_pitched = self._score.roles[channels] != DRUMS
        times = (self._score.measure_starts()[measures] + steps)[is_pitched]
        self._end = int(times.max(initial=0)) + _TOLERANCE + 1
        self._roll = np.zeros((min(self._end + _TOLERANCE, _ROLL_STEPS), PITCH_COUNT), np.bool_)
        for error in range(-_TOLERANCE, _TOLERANCE + 1):
            self._roll[np.maximum(times + error, 0) % _ROLL_STEPS, pitches[is_pitched]] = True
        ranks = np.arange(len(marks.figures)) - np.searchsorted(marks.figures, marks.figures)
        self._marks = Landmarks._make(column[ranks < _OCCURRENCES_TRIED] for column in marks)

    def copied_by(self, piece: Piece) -> tuple[Longs, Passage]:
        """The piece's onsets that are in shared passages, and the longest of those."""
        score = piece.score
        found = _Findings(
            np.zeros(len(score.steps), np.bool_),
            np.zeros(len(score.cell_starts), np.int32),
            np.zeros(5, np.int64),
            np.zeros(len(piece.landmarks.figures), np.int64),
            np.empty(score.channel_count + 1, np.int64),
        )
        starts = score.measure_starts()
        _follow_seeds(score, starts, self._roll, self._end, self._seeds(piece.landmarks), found)
        length, notes, first, delay, semitones = found.longest.tolist()
        middle = starts[first] + score.measure_steps[first] // 2 - delay
        passage = Passage(length, notes, first, int(self._score.measures_at(middle)), semitones)
        return np.flatnonzero(found.is_copied), passage

    def _seeds(self, marks: Landmarks) -> _Seeds:
        firsts = np.searchsorted(marks.figures, self._marks.figures)
        counts = np.searchsorted(marks.figures, self._marks.figures, "right") - firsts
        ours = np.repeat(np.arange(len(counts)), counts)
        theirs = np.arange(len(ours)) + (firsts + counts - np.cumsum(counts))[ours]
        delays = marks.times[theirs].astype(np.int64) - self._marks.times[ours]
        semitones = marks.pitches[theirs].astype(np.int64) - self._marks.pitches[ours]
        measures, channels = marks.measures[theirs], marks.channels[theirs].astype(np.int64)
        order = np.argsort((delays * 2 * PITCH_COUNT + semitones << 16) + measures)
        columns = delays, semitones, firsts[ours], measures, channels
        return _Seeds._make(column[order] for column in columns)


@lean_kernel
def _follow_seeds(
    score: Score, starts: Ints, roll: Bools, source_end: int, seeds: _Seeds, found: _Findings
) -> None:
    width, stop = len(score.roles), 0
    for seed in range(len(seeds.delays)):
        delay, semitones = seeds.delays[seed], seeds.semitones[seed]
        if seed == stop:
            found.reached[:] = -1
        while (
            stop < len(seeds.delays)
            and seeds.delays[stop] == delay
            and seeds.semitones[stop] == semitones
        ):
            stop += 1
        measure, channel = seeds.measures[seed], seeds.channels[seed]
        if stop - seed < _LEAST_LANDMARKS:
            continue
        if found.settled[measure * width + channel] >= _SETTLED_MEASURES and (
            found.reached[channel] < measure
        ):
            continue
        overlay = _Overlay(score, starts, roll, source_end, delay, semitones)
        for turn in range(2):
            lane, low, high = (width, 0, width) if turn else (channel, channel, channel + 1)
            if measure <= found.reached[lane]:
                continue
            last = _run_end(overlay, measure, 1, low, high)
            found.reached[lane] = max(last, measure)
            if last < measure:
                continue
            first = _run_end(overlay, measure, -1, low, high)
            landmarks = _count_figures(
                seeds, seed, stop, last, low, high, 2 * seed + turn + 1, found
            )
            if landmarks >= _LEAST_LANDMARKS and last - first + 1 >= _LEAST_MEASURES:
                _record(overlay, first, last, low, high, found)


@subkernel
def _is_in_source(overlay: _Overlay, measure: int, onset: int) -> bool:
    time = overlay.measure_starts[measure] + overlay.score.steps[onset] - overlay.delay
    pitch = overlay.score.pitches[onset] - overlay.semitones
    if -_TOLERANCE <= time < overlay.source_end and 0 <= pitch < PITCH_COUNT:
        return bool(overlay.roll[max(time, 0) % _ROLL_STEPS, pitch])
    return False


@subkernel
def _count_notes(overlay: _Overlay, measure: int, low: int, high: int) -> tuple[int, int]:
    """The pitched notes of channels `low` to `high - 1`: those that the source has, and all."""
    score, shared = overlay.score, 0
    row = measure * len(score.roles)
    start = score.cell_starts[row + low + (score.roles[low] == DRUMS)]
    stop = score.cell_starts[row + high]
    for onset in range(start, stop):
        shared += _is_in_source(overlay, measure, onset)
    return shared, stop - start


@subkernel
def _run_end(overlay: _Overlay, measure: int, direction: int, low: int, high: int) -> int:
    """The furthest measure up to which the channels agree with the source."""
    end = measure - direction
    while 0 <= measure < len(overlay.measure_starts) and abs(measure - end) <= _LONGEST_REST + 1:
        shared, notes = _count_notes(overlay, measure, low, high)
        if shared < _LEAST_FOUND * notes:
            break
        if notes:
            end = measure
        measure += direction
    return end


@subkernel
def _count_figures(
    seeds: _Seeds, seed: int, stop: int, last: int, low: int, high: int, run: int, found: _Findings
) -> int:
    count = 0
    while seed < stop and seeds.measures[seed] <= last:
        if low <= seeds.channels[seed] < high and found.counted[seeds.figures[seed]] != run:
            found.counted[seeds.figures[seed]] = run
            count += 1
        seed += 1
    return count


@subkernel
def _record(
    overlay: _Overlay, first: int, last: int, low: int, high: int, found: _Findings
) -> None:
    """The passage takes in the other channels, wherever they agree too."""
    score, length, count = overlay.score, last - first + 1, 0
    for measure in range(first, last + 1):
        for channel in range(len(score.roles)):
            shared, notes = _count_notes(overlay, measure, channel, channel + 1)
            if shared and (low <= channel < high or shared >= _LEAST_FOUND * notes):
                cell = measure * len(score.roles) + channel
                found.settled[cell] = max(found.settled[cell], length)
                count += shared
                for onset in range(score.cell_starts[cell], score.cell_starts[cell + 1]):
                    found.is_copied[onset] |= _is_in_source(overlay, measure, onset)
    longest = found.longest
    if length > longest[0] or (length == longest[0] and count > longest[1]):
        longest[0], longest[1], longest[2] = length, count, first
        longest[3], longest[4] = overlay.delay, overlay.semitones
