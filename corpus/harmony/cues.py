"""What tells of a song's form, measure by measure. All of it is in whole numbers."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Bools, Ints, Longs
from corpus.harmony.beats import Beats
from corpus.harmony.chromas import LOWEST, SHARE
from corpus.harmony.model import OCTAVE
from corpus.harmony.network import ONE, Singles
from corpus.kernel import lean_kernel, subkernel
from corpus.score.model import BASS, CHORDS, DRUMS, MELODY, Score

# The views of a measure: who plays, in what rhythm, which notes, which drums, harmony and tune.
# The last two are eight rows of pitch classes, whoever plays them.
VIEW_COUNT, _BINS = 6, 128
PLAYERS, RHYTHM, NOTES, GROOVE, HARMONY, TUNE = range(VIEW_COUNT)
# What is counted in a measure, after the notes of each role.
_CRASH, _LATE_CRASH, _FILL, _TUNE_PITCH, _TUNE_EARLY, _TUNE_LATE, _PITCH, _CHANNELS = range(5, 13)
_IS_CRASH = np.isin(range(128), (49, 52, 55, 57))
_IS_FILL = np.isin(range(128), (38, 40, 41, 43, 45, 47, 48, 50))
_LAGS = (1, 2, 4, 8)
_VIEW_CUES, _MARGIN = len(_LAGS) + 8, _LAGS[-1]
_RUN = 4  # measures
_LOWEST_TUNE = 62  # where no channel has the melody, top notes from this pitch up stand for it


class Texture(NamedTuple):
    views: Singles  # view by measure by bin, from 0 to ONE
    levels: Longs  # measure by cue


def describe_measures(score: Score, chromas: Ints, beats: Beats) -> Texture:
    count = score.measure_count
    views = np.zeros((VIEW_COUNT, count, _BINS), np.float32)
    tallies = np.zeros((count, _CHANNELS + 1), np.int64)
    _tally(score, _IS_CRASH, _IS_FILL, views, tallies)
    quarters = beats.firsts[:, None] + np.arange(4) * beats.counts[:, None] // 4
    views[HARMONY, :, : 8 * OCTAVE] = chromas[:, [SHARE, LOWEST]][quarters].reshape(count, -1)
    return Texture(views, _levels(score, tallies, views[PLAYERS] > 0))


@lean_kernel
def _tally(score: Score, is_crash: Bools, is_fill: Bools, views: Singles, tallies: Longs) -> None:
    """Views have few bins, so what is counted in them is scattered by odd factors."""
    width, has_melody = len(score.roles), False
    for role in score.roles:
        has_melody |= role == MELODY
    for cell in range(len(score.cell_starts) - 1):
        measure, channel = cell // width, cell % width
        role, tally = score.roles[channel], tallies[measure]
        tally[_CHANNELS] += score.cell_starts[cell + 1] > score.cell_starts[cell]
        stop = score.cell_starts[cell + 1]
        for onset in range(score.cell_starts[cell], stop):
            pitch = score.pitches[onset]
            slot = 16 * score.steps[onset] // score.measure_steps[measure]
            tally[role] += 1
            if role == DRUMS:
                views[PLAYERS, measure, pitch] = ONE // 2
                views[GROOVE, measure, (pitch * 37 + slot * 8 + slot // 8) % _BINS] = ONE
                tally[_CRASH if slot == 0 else _LATE_CRASH] += is_crash[pitch]
                tally[_FILL] += is_fill[pitch] and slot >= 8
                continue
            views[PLAYERS, measure, channel % 32] = ONE
            views[RHYTHM, measure, (channel * 17 + slot) % _BINS] = ONE
            note = channel * 53 + pitch % OCTAVE * 9 + slot // 2 * 29
            views[NOTES, measure, note % _BINS] = ONE
            tally[_PITCH] += pitch
            is_top = onset + 1 == stop or score.steps[onset + 1] > score.steps[onset]
            if role == MELODY if has_melody else is_top and pitch >= _LOWEST_TUNE:
                views[TUNE, measure, slot // 2 * OCTAVE + pitch % OCTAVE] = ONE
                tally[_TUNE_PITCH] += pitch
                tally[_TUNE_EARLY if slot < 8 else _TUNE_LATE] += 1


def _levels(score: Score, tallies: Longs, players: Bools) -> Longs:
    """Counts against the song's own means, and the measure's place in the song."""
    count, pitched = len(tallies), tallies[:, BASS:_CRASH].sum(axis=1)
    tallies[:, MELODY] = tallies[:, _TUNE_EARLY] + tallies[:, _TUNE_LATE]
    counts = tallies[:, [DRUMS, BASS, CHORDS, MELODY, _FILL, _TUNE_EARLY, _TUNE_LATE, _CHANNELS]]
    relative = ONE * count * counts // (count * counts + counts.sum(axis=0)).clip(1)
    sums = tallies[:, [_TUNE_PITCH, _PITCH]]
    notes = np.column_stack([tallies[:, MELODY], pitched])
    heights = 8 * sums // notes.clip(1) - 8 * sums.sum(axis=0) // notes.sum(axis=0).clip(1)
    changes = np.diff(players[:, :32].astype(np.int64), axis=0, prepend=0)
    measures, tune = np.arange(count), tallies[:, MELODY] > 0
    columns = [
        2 * relative - ONE,
        (heights * (notes > 0)).clip(-ONE, ONE),
        ONE * (tallies[:, [_CRASH, _LATE_CRASH]] > 0),
        *(ONE // 3 * (changes == sign).sum(axis=1).clip(max=4) for sign in (1, -1)),
        ONE * (score.measure_steps != np.sort(score.measure_steps)[count // 2]),
        ONE * measures // count,
        *((ONE - 6 * distance).clip(0) for distance in (measures, measures[::-1])),
        *(ONE * (sung.cumsum() == 0)[::way] for way, sung in ((1, tune), (-1, tune[::-1]))),
    ]
    return np.column_stack(columns)


def in_degrees(views: Singles, tonics: Longs) -> Singles:
    """The views of harmony and tune, with each measure's pitch classes counted from its tonic."""
    return _turned(views[HARMONY:], np.arange(8 * OCTAVE), tonics)


def lowest_degrees(views: Singles, tonics: Longs) -> Singles:
    """What is lowest on each measure's first beat, counted from its tonic."""
    return _turned(views[HARMONY], OCTAVE + np.arange(OCTAVE), tonics)


def _turned(views: Singles, bins: Longs, tonics: Longs) -> Singles:
    turned = bins - bins % OCTAVE + (bins + tonics[:, None]) % OCTAVE
    return views[..., np.arange(len(tonics))[:, None], turned]


def likenesses(views: Singles) -> Ints:
    """Dice's coefficient of each measure with each other, by view. Two empty ones are alike."""
    shared = views @ views.transpose(0, 2, 1)
    alike = np.empty(shared.shape, np.int32)
    _dice(shared, shared.diagonal(axis1=1, axis2=2).copy(), alike)
    return alike


@lean_kernel
def _dice(shared: Singles, own: Singles, alike: Ints) -> None:
    one, whole = np.float32(1), np.float32(ONE)
    for view in range(len(shared)):
        for measure in range(len(own[view])):
            row, sizes = shared[view, measure], own[view]
            for other in range(len(row)):
                ratio = (row[other] + row[other] + one) / (sizes[measure] + sizes[other] + one)
                alike[view, measure, other] = whole * ratio


def form_inputs(levels: Longs, alike: Ints) -> Singles:
    count = len(levels)
    cues = np.zeros((count, VIEW_COUNT, _VIEW_CUES), np.int32)
    padded, runs = np.zeros((2, count + 2 * _MARGIN, count + 2 * _MARGIN), np.int32)
    for view in range(VIEW_COUNT):
        padded[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN] = alike[view]
        _compare(padded, runs, cues[:, view])
    return np.hstack([cues.reshape(count, -1).clip(-ONE, ONE), levels], dtype=np.float32)


@lean_kernel
def _compare(alike: Ints, runs: Ints, cues: Ints) -> None:
    """Likeness to earlier measures, contrast across the barline, and repeats that start or end."""
    width = len(alike) - _RUN
    for here in range(width):
        run = runs[here]
        run[:] = 0
        for step in range(_RUN):
            row = alike[here + step, step:]
            for other in range(width):
                run[other] += row[other]
    for measure in range(len(cues)):
        cue, here = cues[measure], measure + _MARGIN
        for place in range(len(_LAGS)):
            cue[place] = alike[here, here - (1 << place)] - ONE // 2
        for place in range(2):
            cue[4 + place] = 2 * _contrast(alike, here, _RUN << place)
        earlier = _repeats(alike, runs, here, _MARGIN, here - 1)
        later = _repeats(alike, runs, here, here + 2, _MARGIN + len(cues))
        cue[6], cue[7] = max(earlier[0], later[0]), max(earlier[1], later[1])
        cue[8], copies = (earlier[2] + later[2]) // (ONE * len(cues)), earlier[3] + later[3]
        cue[9] = ONE * copies // (copies + 4)
        cue[10], cue[11] = earlier[4] // _RUN - ONE // 2, later[4] // _RUN - ONE // 2


@subkernel
def _repeats(alike: Ints, runs: Ints, here: int, start: int, stop: int) -> tuple[int, ...]:
    """What the runs of measures on each side of a barline share with those at other barlines."""
    afters, befores = runs[here, start:], runs[here - _RUN, start - _RUN :]
    nows, lasts = alike[here, start:], alike[here - 1, start - 1 :]
    starting = ending = turnover = copies = closest = 0
    for other in range(stop - start):
        after, before, now, last = afters[other], befores[other], nows[other], lasts[other]
        starting = max(starting, min(after // _RUN, now) - last)
        ending = max(ending, min(before // _RUN, last) - now)
        turnover += (after - before) ** 2
        copies += after > 3 * ONE
        closest = max(closest, after)
    return starting, ending, turnover, copies, closest


@subkernel
def _contrast(alike: Ints, here: int, width: int) -> int:
    """Foote's novelty: how much more the measures on one side resemble each other than the rest."""
    total = 0
    for row in range(width):
        for column in range(width):
            total += alike[here + row, here + column] + alike[here - 1 - row, here - 1 - column]
            total -= 2 * alike[here + row, here - 1 - column]
    return total // (2 * width * width)
