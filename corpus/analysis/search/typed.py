"""A tune that is typed as note names."""

import re

import numpy as np

from corpus.errors import CorpusError
from corpus.score.model import MELODY, PITCH_COUNT, STEPS_PER_QUARTER, Score

_NOTE = re.compile(r"([A-Ga-g])([#♯]{0,2}|[b♭]{1,2})(-1|[0-9])?")
_PITCH_CLASSES = dict(zip("CDEFGAB", (0, 2, 4, 5, 7, 9, 11), strict=True))
_MIDDLE_OCTAVE = 4
_MOST_NOTES = 200


def typed_tune(text: str) -> Score:
    """From text such as "E4 D4 C#4". Each note lasts a quarter, and has a measure to itself."""
    names = re.findall(r"[^\s,|]+", text)
    if not 2 <= len(names) <= _MOST_NOTES:
        raise CorpusError(f"type 2 to {_MOST_NOTES} notes with spaces between, as in 'E4 D4 C#4'")
    ones = np.ones(len(names), np.int32)
    return Score(
        tempo=120,
        roles=np.array([MELODY], np.int32),
        programs=np.zeros(1, np.int32),
        numerators=ones,
        denominators=4 * ones,
        measure_steps=STEPS_PER_QUARTER * ones,
        cell_starts=np.arange(len(names) + 1, dtype=np.int32),
        steps=0 * ones,
        pitches=np.array([*map(_pitch, names)], np.int32),
    )


def _pitch(name: str) -> int:
    if note := _NOTE.fullmatch(name):
        letter, signs, octave = note.groups()
        pitch = 12 * (int(octave or _MIDDLE_OCTAVE) + 1) + _PITCH_CLASSES[letter.upper()]
        pitch += sum(1 if sign in "#♯" else -1 for sign in signs)
        if 0 <= pitch < PITCH_COUNT:
            return pitch
    raise CorpusError(f"cannot read the note {name[:20]!r}; write notes such as E4, F#4, Bb3 or G")
