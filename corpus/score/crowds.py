"""Notes that snapped to one step though they follow each other: rolls, flams, trills, echoes."""

from typing import NamedTuple

from corpus.arrays import Ints, Longs
from corpus.kernel import subkernel
from corpus.kernel.arrays import fill
from corpus.score.clock import GRAINS_PER_QUARTER, GRAINS_PER_STEP
from corpus.score.subdivisions import REACH, Workspace

_ROOM = GRAINS_PER_STEP  # notes that are closer count as struck together
_MOST_STROKES = 2 * REACH // GRAINS_PER_STEP + 1


class Line(NamedTuple):
    """What tells whether a voice's notes follow each other."""

    pitches: Ints
    durations: Longs
    ticks_per_quarter: int
    is_kit: bool  # drums end at once, so only a second stroke on the same one follows the first


@subkernel
def spread_crowds(line: Line, earliest: int, latest: int, work: Workspace, times: Ints) -> None:
    """Give such notes steps of their own, from `earliest` to `latest` grains off their onsets."""
    first = 0
    for stop in range(1, len(times) + 1):
        if stop == len(times) or times[stop] != times[first]:
            if work.grains[stop - 1] - work.grains[first] >= _ROOM:
                _spread(_find_strokes(line, first, stop, work), earliest, latest, work, times)
            first = stop


@subkernel
def _find_strokes(line: Line, first: int, stop: int, work: Workspace) -> int:
    """Cut one step's notes into strokes, whose first notes go in `work.chord_starts`."""
    count = 0
    while first < stop and count < _MOST_STROKES:
        work.chord_starts[count], count = first, count + 1
        first = _stroke_stop(line, first, stop, work)
    work.chord_starts[count] = stop
    return count


@subkernel
def _stroke_stop(line: Line, first: int, stop: int, work: Workspace) -> int:
    """A stroke ends when its notes have, or at the widest gap before one is struck again."""
    grains, end = work.grains, 0
    for note in range(first, stop):
        work.strikes[line.pitches[note]] = -1
    for note in range(first, stop):
        gap = grains[note] - grains[max(note - 1, first)]
        if gap >= _ROOM and end <= grains[note] + gap // 2 and not line.is_kit:
            return note
        earlier = work.strikes[line.pitches[note]]
        if earlier < 0:
            work.strikes[line.pitches[note]] = note
        elif grains[note] - grains[earlier] >= _ROOM:
            return _after_widest_gap(grains, earlier, note)
        ticks = min(line.durations[note], line.ticks_per_quarter)
        end = max(end, grains[note] + ticks * GRAINS_PER_QUARTER // line.ticks_per_quarter)
    return stop


@subkernel
def _after_widest_gap(grains: Longs, first: int, last: int) -> int:
    best = first + 1
    for note in range(best, last + 1):
        if grains[note] - grains[note - 1] > grains[best] - grains[best - 1]:
            best = note
    return best


@subkernel
def _spread(count: int, earliest: int, latest: int, work: Workspace, times: Ints) -> None:
    """The stroke nearest the step stays. The others go to their nearest free step, if any is."""
    starts, grains, shift = work.chord_starts, work.grains, earliest + latest
    step, stays, least = times[starts[0]] + 0, 0, GRAINS_PER_QUARTER
    for stroke in range(count):
        for note in range(starts[stroke], starts[stroke + 1]):
            distance = abs(grains[note] + shift - step * GRAINS_PER_STEP)
            if distance < least:
                stays, least = stroke, distance
    floor = times[starts[0] - 1] + 1 if starts[0] else 0
    ceiling = times[starts[count]] - 1 if starts[count] < len(times) else step + _MOST_STROKES
    for turn in range(count - 1):
        stroke = stays - 1 - turn if turn < stays else turn + 1
        first, last = starts[stroke], starts[stroke + 1] - 1
        middle = (grains[first] + grains[last]) // 2 + shift
        time = (middle + GRAINS_PER_STEP // 2) // GRAINS_PER_STEP
        low = max(floor, -(-(grains[last] + earliest) // GRAINS_PER_STEP))
        high = min(ceiling, (grains[first] + latest) // GRAINS_PER_STEP)
        if stroke < stays:
            time = min(max(min(time, times[last + 1] - 1, high), low), times[last + 1] + 0)
        else:
            time = max(min(max(time, times[first - 1] + 1, low), high), times[first - 1] + 0)
        fill(times[first : last + 1], time)


@subkernel
def count_merged(pitches: Ints, ticks: Longs, times: Ints, work: Workspace) -> int:
    """The notes that share a step with one of their pitch that was struck at an earlier tick."""
    merged = 0
    fill(work.strikes, 0)
    for note in range(len(times)):
        earlier, work.strikes[pitches[note]] = work.strikes[pitches[note]], note
        is_twin = (pitches[earlier] == pitches[note]) & (times[earlier] == times[note])
        merged += is_twin & (ticks[earlier] != ticks[note])
    return merged
