"""Piano arrangements rescored for a band, so that their chord labels teach bands too."""

from typing import NamedTuple

import numpy as np

from corpus.harmony.chromas import Tones
from corpus.harmony.model import CHORD_TONES, OCTAVE
from corpus.score.model import STEPS_PER_QUARTER

_EIGHTH = STEPS_PER_QUARTER // 2
# A sign for each eighth: the bass note, third, fifth, sixth, seventh, a step towards the next
# chord, or a tie.
_BASS_LINES = (
    *("b-------", "b--bb---", "bbbbbbbb", "b-b-b-b-", "b--b--b-", "b--bb-bn", "b-----5n"),
    *("b---5---", "b--55--b", "b-5-b-5-", "b--35---", "b--3--5-", "b-3-5-n-", "b-3-5-6-"),
    *("bb335565", "b--5b-5n", "b-b-57b5", "b--b5-3-"),
)
_STRUMS = ("x-------", "x-x-x-x-", "xxxxxxxx", "x-xx-xxx", "..x...x.", ".x.x.x.x", "x--x--x-")


class Span(NamedTuple):
    """A labelled chord, with times in steps."""

    start: int
    stop: int
    root: int
    quality: str
    bass: int


def for_band(
    piano: Tones, chords: list[Span], random: np.random.Generator
) -> tuple[Tones, list[Span]]:
    """A bass replaces the left hand, and other instruments may strum or hold the chords."""
    style = random.choice(["full", "sevenths", "fifths"], p=[0.65, 0.23, 0.12])
    if style == "sevenths":
        sevenths = {"maj": "7", "min": "min7"}
        roots = np.flatnonzero(random.random(OCTAVE) < 0.5)
        chords = [
            chord._replace(quality=sevenths.get(chord.quality, chord.quality))
            if chord.root in roots
            else chord
            for chord in chords
        ]
    notes = _bass(chords, random)
    for _ in range(random.integers(style != "full", 4)):
        notes += _strum(chords, style == "fifths", random)
    is_alone = len({pitch for *_, pitch in notes if pitch >= 48}) == 0
    kept = piano.pitches >= (
        48 if is_alone else random.integers(60 if style == "fifths" else 48, 74)
    )
    stops = np.minimum(piano.stops, piano.starts + random.choice([1, 2, 8]) * STEPS_PER_QUARTER)
    right_hand = np.column_stack([piano.starts, stops, piano.pitches])[kept]
    starts, stops, pitches = np.vstack([right_hand, notes]).T.copy()
    return Tones(starts, stops, pitches.astype(np.int32)), chords


def _figure(signs: str, chord: Span) -> list[tuple[int, int, str]]:
    """The start, stop and sign of each note, as the figure repeats through the chord."""
    times = range(chord.start, chord.stop, _EIGHTH)
    events = [(t, sign) for t, sign in zip(times, signs * len(times), strict=False) if sign != "-"]
    stops = [time for time, _ in events[1:]] + [chord.stop]
    return [(t, stop, sign) for (t, sign), stop in zip(events, stops, strict=False) if sign != "."]


def _bass(chords: list[Span], random: np.random.Generator) -> list[tuple[int, int, int]]:
    lines, notes = random.choice(_BASS_LINES, 3).tolist(), []
    for chord, following in zip(chords, chords[1:] + chords[:1], strict=True):
        _, third, fifth = (chord.root + tone for tone in CHORD_TONES[chord.quality][:3])
        step = following.bass + (-2, -1, 2)[random.integers(3)]
        classes = {"3": third, "5": fifth, "6": chord.root + 9, "7": chord.root + 10, "n": step}
        line = lines[random.integers(3)] if chord.bass == chord.root else "b--b--bn"
        for start, stop, sign in _figure(line, chord):
            notes.append((start, stop, 28 + (classes.get(sign, chord.bass) - 28) % OCTAVE))
    return notes


def _strum(
    chords: list[Span], only_fifths: bool, random: np.random.Generator
) -> list[tuple[int, int, int]]:
    signs, lowest, notes = str(random.choice(_STRUMS)), int(random.integers(48, 64)), []
    for chord in chords:
        is_bare = only_fifths and chord.quality in ("maj", "min")
        tones = (0, 7) if is_bare else CHORD_TONES[chord.quality]
        pitches = [lowest + (chord.root + tone - lowest) % OCTAVE for tone in tones]
        notes += [(start, stop, p) for start, stop, _ in _figure(signs, chord) for p in pitches]
    return notes
