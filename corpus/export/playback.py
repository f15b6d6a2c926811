"""The arrays of the `voices`, `deepbach` and `pianoroll` kinds, back to MIDI files."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from corpus.arrays import Bools, Longs
from corpus.errors import CorpusError
from corpus.midi.model import Meters, Notes, Part, Performance, Tempos
from corpus.midi.sounds import DRUM_CHANNEL
from corpus.midi.writer import write_midi
from corpus.score.clock import MICROSECONDS_PER_MINUTE
from corpus.score.model import MAX_TEMPO, MIN_TEMPO, PITCH_COUNT
from corpus.score.perform import VELOCITY

VOICES = ("soprano", "alto", "tenor", "bass")
SILENCE = -128
MAX_STEPS_PER_QUARTER = 96
SIXTEENTHS = 4  # in a quarter note
BAR_SHAPE = PITCH_COUNT, 4 * SIXTEENTHS
# A `deepbach` voice's first symbols. Its pitches follow, rising.
SYMBOLS = ("hold", "start", "end", "rest")
HOLD, START, END, REST = range(len(SYMBOLS))

ChoraleVocabulary = Sequence[Sequence[str | int]]  # per voice, what each symbol stands for

_TICKS_PER_STEP = 120


def voices_to_midi(
    voices: ArrayLike, opening_pitch: int = 48, *, steps_per_quarter: int = 4, tempo: int = 80
) -> bytes:
    """Steps by up to four voices. Equal values on neighbouring steps make one note."""
    check_steps_per_quarter(steps_per_quarter)
    values = _steps_by_voices(voices)
    pitches = np.where(values == SILENCE, SILENCE, values + int(opening_pitch))
    if ((values != SILENCE) & ((pitches < 0) | (pitches >= PITCH_COUNT))).any():
        raise CorpusError(f"a note leaves MIDI's range from an opening pitch of {opening_pitch}")
    changes = np.diff(pitches, axis=0, prepend=SILENCE) != 0
    return _write_voices(pitches, changes, steps_per_quarter, tempo)


def deepbach_to_midi(
    symbols: ArrayLike, vocabulary: ChoraleVocabulary, *, tempo: int = 80
) -> bytes:
    """Sixteenths by four voices. A step that only starts or ends the chorale takes no time."""
    values = _steps_by_voices(symbols)
    words = vocabulary[: values.shape[1]]
    if ((values < 0) | (values >= [len(each) for each in words])).any():
        raise CorpusError("a symbol is not in its voice's vocabulary; use the export's own")
    values = values[~np.isin(values, (START, END)).all(axis=1)]
    lowest = np.array([each[len(SYMBOLS)] for each in words])
    pitches = np.where(values < len(SYMBOLS), SILENCE, values - len(SYMBOLS) + lowest)
    return _write_voices(pitches, values != HOLD, SIXTEENTHS, tempo)


def pianoroll_to_midi(
    bars: ArrayLike, *, tempo: int = 120, program: int = 0, drums: bool = False
) -> bytes:
    """One bar of 128 by 16, or several. Neighbouring cells make one note, except on drums."""
    cells = np.asarray(bars)
    if cells.shape[-2:] != BAR_SHAPE or not np.isin(cells, (0, 1)).all():
        raise CorpusError("a piano roll is bars of 128 by 16 that hold only 0 and 1")
    if not 0 <= program < PITCH_COUNT:
        raise CorpusError(f"there is no program {program}; give 0 to 127")
    roll = cells.reshape(-1, *BAR_SHAPE).transpose(1, 0, 2).reshape(PITCH_COUNT, -1)
    if drums:
        pitches, starts = roll.nonzero()
        stops = starts + 1
    else:
        edges = np.diff(roll.astype(np.int8), prepend=0, append=0)
        pitches, starts = (edges > 0).nonzero()
        stops = (edges < 0).nonzero()[1]
    part = Part(0, 0, DRUM_CHANNEL * drums, int(program), drums, "")
    notes = np.array([starts, stops, pitches])[:, starts.argsort(kind="stable")]
    return _write([part], [notes], SIXTEENTHS, tempo)


def check_steps_per_quarter(count: int) -> None:
    if count not in range(1, MAX_STEPS_PER_QUARTER + 1):
        raise CorpusError(f"a quarter note has 1 to {MAX_STEPS_PER_QUARTER} steps, not {count}")


def _steps_by_voices(array: ArrayLike) -> Longs:
    values = np.asarray(array)
    if values.ndim != 2 or not 1 <= values.shape[1] <= len(VOICES) or values.dtype.kind not in "iu":
        raise CorpusError(
            f"give integers as steps by up to four voices, not {values.dtype} of {values.shape}"
        )
    return values.astype(np.int64)


def _write_voices(pitches: Longs, changes: Bools, steps_per_quarter: int, tempo: int) -> bytes:
    """A pitch is read only where its voice changes."""
    parts, notes = [], []
    for voice, name in enumerate(VOICES[: pitches.shape[1]]):
        starts = np.flatnonzero(changes[:, voice])
        runs = np.array([starts, np.append(starts, len(pitches))[1:], pitches[starts, voice]])
        parts.append(Part(voice, 0, voice, 0, False, name))
        notes.append(runs[:, runs[2] != SILENCE])
    return _write(parts, notes, steps_per_quarter, tempo)


def _write(parts: list[Part], notes: list[Longs], steps_per_quarter: int, tempo: int) -> bytes:
    """A part's notes are three rows: first steps, stops and pitches."""
    if not MIN_TEMPO <= tempo <= MAX_TEMPO:
        raise CorpusError(f"a tempo is {MIN_TEMPO} to {MAX_TEMPO:,}, not {tempo}")
    starts, stops, pitches = np.concatenate(notes, axis=1)
    played = Notes(
        np.cumsum([0] + [each.shape[1] for each in notes], dtype=np.int32),
        starts * _TICKS_PER_STEP,
        pitches.astype(np.int32),
        np.full(len(starts), VELOCITY, np.int32),
        (stops - starts) * _TICKS_PER_STEP,
    )
    zero, four = np.zeros(1, np.int64), np.array([4], np.int32)
    tempos = Tempos(zero, np.array([round(MICROSECONDS_PER_MINUTE / int(tempo))]))
    resolution = steps_per_quarter * _TICKS_PER_STEP
    return write_midi(
        Performance(resolution, tuple(parts), played, tempos, Meters(zero, four, four))
    )
