"""Evidence of where measures begin: what happens on each eighth of the measure, over a song."""

import numpy as np

from corpus.arrays import Floats, Ints, Longs
from corpus.kernel import allocating, subkernel
from corpus.kernel.arrays import fill, zeros
from corpus.score.model import DRUMS, PITCH_COUNT, Score

EIGHTH = 12  # steps
_SIXTEENTH = EIGHTH // 2  # an onset here is on neither of its neighbouring eighths
_PITCH_CLASSES = 12

(
    _KICK,
    _SNARE,
    _CRASH,
    _TIMEKEEPER,
    _TOM,
    _PERCUSSION,
    _BASS_ONSET,
    _BASS_MOVE,
    _BASS_NEW_NOTE,
    _BASS_HOLD,
    _ONSET,
    _CHORD,
    _HOLD,
    _LONG_HOLD,
    _CHORD_HOLD,
    _ENTRY,
    _EXIT,
    _DRUM_ENTRY,
    _SHORT_CHANGE,
    _CHANGE,
    _LONG_CHANGE,
    _TUTTI_ENTRY,
    _FIRST,
    _LAST,
    ACCENT_KIND_COUNT,
) = range(25)

DRUM_KINDS = np.full(PITCH_COUNT, _PERCUSSION, np.int32)
DRUM_KINDS[[35, 36]] = _KICK
DRUM_KINDS[[37, 38, 39, 40]] = _SNARE
DRUM_KINDS[[49, 52, 55, 57]] = _CRASH
DRUM_KINDS[[42, 44, 51, 53, 59]] = _TIMEKEEPER
DRUM_KINDS[[41, 43, 45, 47, 48, 50]] = _TOM
_NEVER = -(2**20)


@allocating
def count_accents(score: Score, first: int, measure_count: int) -> Floats:
    """Kinds of accent by eighths of the measure, in some measures that are of one length."""
    eighths, width = int(score.measure_steps[first]) // EIGHTH, len(score.roles)
    accents = zeros((ACCENT_KIND_COUNT, eighths), np.float64)
    size, last_heard = measure_count * eighths + 2, np.empty(PITCH_COUNT + _PITCH_CLASSES, np.int64)
    fill(last_heard, _NEVER)
    _count(
        score.cell_starts[first * width : (first + measure_count) * width + 1],
        score.steps,
        score.pitches,
        width,
        int(score.roles[0] == DRUMS),
        last_heard,
        zeros(size, np.int32),
        zeros((size, _PITCH_CLASSES), np.int32),
        accents,
    )
    for kind in (_ENTRY, _DRUM_ENTRY, _TUTTI_ENTRY, _FIRST, _LAST):
        for place in range(eighths if first else 0):
            accents[kind, place] = 0  # everything seems to enter where an excerpt begins
    return accents


@subkernel
def _count(
    cell_starts: Ints,
    steps: Ints,
    pitches: Ints,
    channel_count: int,
    first_pitched: int,
    last_heard: Longs,
    entries: Ints,
    chroma: Ints,
    accents: Floats,
) -> None:
    if first_pitched:
        _count_drums(cell_starts, steps, pitches, channel_count, last_heard, entries, accents)
    for channel in range(first_pitched, channel_count):
        cells = cell_starts[channel:]
        _count_pitched(cells, steps, pitches, channel_count, entries, chroma, accents)
        if channel == first_pitched:
            _count_bass(cells, steps, pitches, channel_count, last_heard[PITCH_COUNT:], accents)
    _count_changes(chroma, entries, accents)


@subkernel
def _eighth(step: int) -> int:
    """The eighth that a step falls in, or that it anticipates by a 32nd at most."""
    return (step + EIGHTH // 4) // EIGHTH


@subkernel
def _count_drums(
    cell_starts: Ints,
    steps: Ints,
    pitches: Ints,
    stride: int,
    last_heard: Longs,
    entries: Ints,
    accents: Floats,
) -> None:
    eighths = accents.shape[1]
    for measure in range((len(cell_starts) - 2) // stride + 1):
        cell = measure * stride
        for onset in range(cell_starts[cell], cell_starts[cell + 1]):
            place, pitch = _eighth(steps[onset]), pitches[onset]
            time = measure * eighths + place
            place *= place < eighths
            accents[DRUM_KINDS[pitch], place] += steps[onset] % EIGHTH != _SIXTEENTH
            if time - last_heard[pitch] > 2 * eighths and DRUM_KINDS[pitch] != _TOM:
                accents[_DRUM_ENTRY, place] += 1
                entries[time] += 1
            last_heard[pitch] = time


@subkernel
def _count_pitched(
    cell_starts: Ints,
    steps: Ints,
    pitches: Ints,
    stride: int,
    entries: Ints,
    chroma: Ints,
    accents: Floats,
) -> None:
    eighths = accents.shape[1]
    last_time, last_place, last_size = _NEVER, 0, 0
    for measure in range((len(cell_starts) - 2) // stride + 1):
        onset, stop = cell_starts[measure * stride], cell_starts[measure * stride + 1]
        while onset < stop:
            first, step = onset, steps[onset]
            place = _eighth(step)
            time = measure * eighths + place
            place *= place < eighths
            while onset < stop and steps[onset] == step:
                chroma[time + 1, pitches[onset] % _PITCH_CLASSES] += 1
                onset += 1
            accents[_ONSET, place] += step % EIGHTH != _SIXTEENTH
            accents[_CHORD, place] += onset - first > 2
            gap = time - last_time
            if gap >= 3:
                if last_size:
                    accents[_HOLD, last_place] += 1
                    accents[_LONG_HOLD, last_place] += gap >= eighths - 1
                    accents[_CHORD_HOLD, last_place] += last_size > 1 and gap >= eighths - 1
                    accents[_EXIT, last_place] += gap > 2 * eighths
                accents[_ENTRY, place] += gap > 2 * eighths
                entries[time] += gap > 2 * eighths
            last_time, last_place, last_size = time, place, onset - first
    accents[_LAST, last_place] += 1


@subkernel
def _count_bass(
    cell_starts: Ints, steps: Ints, pitches: Ints, stride: int, last_heard: Longs, accents: Floats
) -> None:
    eighths = accents.shape[1]
    last_time, last_place, last_class = 0, 0, -1
    for measure in range((len(cell_starts) - 2) // stride + 1):
        last_step = -1
        for onset in range(cell_starts[measure * stride], cell_starts[measure * stride + 1]):
            if steps[onset] == last_step:
                continue
            last_step, pitch_class = steps[onset], pitches[onset] % _PITCH_CLASSES
            place = _eighth(last_step)
            time = measure * eighths + place
            place *= place < eighths
            accents[_BASS_ONSET, place] += last_step % EIGHTH != _SIXTEENTH
            accents[_BASS_MOVE, place] += pitch_class != last_class
            accents[_BASS_NEW_NOTE, place] += time - last_heard[pitch_class] > eighths
            accents[_BASS_HOLD, last_place] += min(time - last_time, eighths) * (last_class >= 0)
            last_heard[pitch_class] = time
            last_time, last_place, last_class = time, place, pitch_class


@subkernel
def _count_changes(chroma: Ints, entries: Ints, accents: Floats) -> None:
    """Changes of harmony, and voices that enter together."""
    eighths = accents.shape[1]
    for time in range(1, len(chroma)):
        for lane in range(_PITCH_CLASSES):
            chroma[time, lane] += chroma[time - 1, lane]
    started = False
    for time in range(len(chroma) - 1):
        place = time % eighths
        accents[_TUTTI_ENTRY, place] += entries[time] * (entries[time] - 1) / 2
        accents[_FIRST, place] += entries[time] > 0 and not started
        started |= entries[time] > 0
        accents[_SHORT_CHANGE, place] += _change(chroma, time, 2)
        accents[_CHANGE, place] += _change(chroma, time, eighths // 2)
        accents[_LONG_CHANGE, place] += _change(chroma, time, eighths)


@subkernel
def _change(chroma: Ints, time: int, reach: int) -> float:
    """How unlike the pitch classes are before and after a time, given their running totals."""
    start, stop = max(time - reach, 0), min(time + reach, len(chroma) - 1)
    product = before_squares = after_squares = 0
    for lane in range(_PITCH_CLASSES):
        before = chroma[time, lane] - chroma[start, lane]
        after = chroma[stop, lane] - chroma[time, lane]
        product += before * after
        before_squares += before * before
        after_squares += after * after
    squares = float(before_squares) * after_squares
    return (1 - float(product) * product / squares) ** 2 if squares else 0.0
