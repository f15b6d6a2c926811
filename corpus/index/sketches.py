"""Sketches: a song's melody and harmony beat by beat, in pitch classes. Alignment reads these.

A beat is a quarter note, and 32 bits.
"""

import zlib
from typing import NamedTuple

import numpy as np

from corpus.arrays import Ints
from corpus.errors import CorpusError
from corpus.index.lines import OCTAVE, TopLines
from corpus.kernel import kernel, subkernel
from corpus.kernel.arrays import fill, zeros
from corpus.score.model import BASS, CHORDS, DRUMS, MELODY, STEPS_PER_QUARTER, Score

# Where each field of a beat starts. The first four are the melody on and after the beat, the lowest
# note, and the nearest triad: its root, plus 12 if it is minor. TOPS has a bit for each pitch class
# that is the top of a channel other than the bass.
EARLY, LATE, LOWEST, TRIAD, TOPS = 0, 4, 8, 12, 17
NO_NOTE, NO_TRIAD = OCTAVE, 2 * OCTAVE
MOST_BEATS = 2_048  # the cost of aligning grows with their square

_EIGHTH = STEPS_PER_QUARTER // 2
# A score has no note lengths, so notes last until the channel's next, or for so many eighths.
_LONGEST_CHORD, _LONGEST_TOP = 8, 4
_ABOVE_ANY_BASS = 11 * OCTAVE
_SILENT = 2 * _ABOVE_ANY_BASS


class Sketch(NamedTuple):
    tempo: int
    beats: Ints

    def pack(self) -> bytes:
        """Each byte of the beats in a row of its own, which zlib packs smaller than zstd does."""
        values = np.append(self.beats, self.tempo).astype("<i4")
        return zlib.compress(values.view(np.uint8).reshape(-1, 4).T.tobytes())

    @classmethod
    def unpack(cls, blob: bytes) -> Sketch:
        try:
            rows = np.frombuffer(zlib.decompress(blob), np.uint8).reshape(4, -1)
        except zlib.error as error:
            raise CorpusError("a song's sketch in the index is damaged") from error
        values = rows.T.copy().view("<i4").ravel()
        return cls(int(values[-1]), values[:-1])


class _Sound(NamedTuple):
    melody: Ints  # per eighth
    lowest: Ints  # per beat
    tops: Ints
    weights: Ints  # per beat and pitch class


def sketch(score: Score, lines: TopLines) -> Sketch:
    notes = score.cell_starts, score.steps, score.pitches
    return Sketch(score.tempo, _beats(score.roles, score.measure_steps, *notes, lines.times))


@kernel
def _beats(
    roles: Ints, measure_steps: Ints, cell_starts: Ints, steps: Ints, pitches: Ints, times: Ints
) -> Ints:
    """`times` are those of the top lines, which have a row for each chord."""
    count = 0
    for time in times:
        count = min(max(count, time // STEPS_PER_QUARTER + 2), MOST_BEATS)
    melody, lowest = np.empty(2 * count, np.int32), np.empty(count, np.int32)
    sound = _Sound(melody, lowest, zeros(count, np.int32), zeros(count * OCTAVE, np.int32))
    fill(melody, NO_NOTE)
    fill(lowest, _SILENT)
    row = 0
    for channel in range(len(roles)):
        for measure in range(len(measure_steps) * (roles[channel] != DRUMS)):
            cell = measure * len(roles) + channel
            first = cell_starts[cell]
            for last in range(first, cell_starts[cell + 1]):
                if last + 1 == cell_starts[cell + 1] or steps[last + 1] != steps[last]:
                    start, following = times[row], times[min(row + 1, len(times) - 1)]
                    _sound(pitches[first : last + 1], roles[channel], start, following, sound)
                    first, row = last + 1, row + 1
    beats = np.empty(count, np.int32)
    for beat in range(count):
        low = NO_NOTE if lowest[beat] == _SILENT else lowest[beat] % OCTAVE
        triad = _nearest_triad(sound.weights[beat * OCTAVE :])
        tune = melody[2 * beat] << EARLY | melody[2 * beat + 1] << LATE
        beats[beat] = tune | low << LOWEST | triad << TRIAD | sound.tops[beat] << TOPS
    return beats


@subkernel
def _sound(chord: Ints, role: int, time: int, following: int, sound: _Sound) -> None:
    start = (time + _EIGHTH // 2 - 1) // _EIGHTH
    stop = (following + _EIGHTH // 2 - 1) // _EIGHTH if following > time else start + _LONGEST_TOP
    top, low = chord[-1] % OCTAVE, chord[0] + _ABOVE_ANY_BASS * (role != BASS)
    is_harmony = role in (BASS, CHORDS)
    for eighth in range(start, min(stop, start + _LONGEST_CHORD, len(sound.melody))):
        beat = eighth >> 1
        for pitch in chord:
            sound.weights[beat * OCTAVE + np.uint32(pitch) % np.uint32(OCTAVE)] += 1 + is_harmony
        if is_harmony and eighth & 1 == 0:
            sound.lowest[beat] = min(sound.lowest[beat], low)
        if role != BASS and eighth < start + _LONGEST_TOP:
            sound.tops[beat] |= 1 << top
            if role == MELODY:
                sound.melody[eighth] = top


@subkernel
def _nearest_triad(weights: Ints) -> int:
    best = NO_TRIAD  # with its weight above it
    for root in range(OCTAVE):
        frame = 11 * weights[root] + 10 * weights[(root + 7) % OCTAVE]
        major = frame + 10 * weights[(root + 4) % OCTAVE]
        minor = frame + 10 * weights[(root + 3) % OCTAVE]
        best = max(best, major << 5 | root, minor << 5 | OCTAVE + root)
    return best & 31
