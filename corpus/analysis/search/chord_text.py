"""A progression that is typed as numerals or as chord names."""

import re
from itertools import pairwise
from typing import NamedTuple

from corpus.analysis.spelling import note_fifths
from corpus.errors import CorpusError
from corpus.harmony.model import CHORD_TONES, DEGREES, OCTAVE
from corpus.index.triads import TRIADS, triad_of

_MOST_CHORDS = 64
_SPELLINGS = {
    "maj": "|maj|M|6|add9|add2",
    "min": "m|min|m6|madd9",
    "7": "7|9|11|13|7b9|7#9",
    "maj7": "maj7|M7|Δ|Δ7|maj9",
    "min7": "m7|min7|m9|m11",
    "sus2": "sus2",
    "sus4": "sus4|sus|7sus4",
    "dim": "dim|o|°",
    "dim7": "dim7|o7|°7",
    "hdim7": "hdim7|m7b5|ø|ø7",
    "aug": "aug|+",
}
_QUALITIES = {text: quality for quality, texts in _SPELLINGS.items() for text in texts.split("|")}
# Figured bass: the seventh that it implies, and which tone is lowest.
_FIGURES = {"6": ("", 1), "64": ("", 2), "65": ("7", 1), "43": ("7", 2), "42": ("7", 3)}
_ROMAN = "[b#]?(?:VI{0,2}|IV|I{1,3}|vi{0,2}|iv|i{1,3})"
_NUMERAL = re.compile(rf"({_ROMAN})([^/]*?)(6[45]?|4[23])?(?:/({_ROMAN}))?")
_NAME = re.compile(r"([A-G][b#]?)([^/]*)(?:/([A-G][b#]?))?")
_HINT = (
    "search for a MIDI file, chords such as 'I V vi IV' or 'C G Am F', 'twelve-bar blues', "
    "a pattern's id or text, or a tune with --notes 'E4 D4 C4'"
)


class Typed(NamedTuple):
    """One chord. None stands for what was not stated."""

    root: int
    triad: int | None
    quality: str | None = None
    bass: int | None = None


class Step(NamedTuple):
    """Chords in a row that have one triad, such as "C C C7"."""

    root: int
    triad: int | None
    chords: list[Typed]


class Progression(NamedTuple):
    readings: list[list[Step]]  # any of them is a match
    in_key: bool  # roots count from the tonic, and are otherwise in any transposition
    is_timed: bool  # each typed chord lasts equally long


def read_progression(text: str) -> Progression:
    words = re.findall(r"[^-\s,|\u2013\u2014]+", text.replace("♭", "b").replace("♯", "#"))
    if not 0 < len(words) <= _MOST_CHORDS:
        raise CorpusError(f"a progression has 1 to {_MOST_CHORDS} chords; {_HINT}")
    in_key = bool(_NUMERAL.fullmatch(words[0]))
    chords = [(_numeral if in_key else _name)(word) for word in words]
    if None in chords:
        word = words[chords.index(None)]
        raise CorpusError(f"{text[:60]!r} is no file, and {word[:20]!r} is no chord in it; {_HINT}")
    typed = [chord for chord in chords if chord]
    readings = [_steps(typed)]
    if in_key and not any(word.startswith("b") for word in words):
        readings += _from_the_minor_scale(typed)
    return Progression(readings, in_key, any(a == b for a, b in pairwise(typed)))


def _from_the_minor_scale(chords: list[Typed]) -> list[list[Step]]:
    """Beside a minor tonic, many write III, VI and VII for our bIII, bVI and bVII."""
    major, minor = TRIADS.index("maj"), TRIADS.index("min")
    lowered = [
        chord._replace(root=chord.root - 1, bass=chord.bass and chord.bass - 1)
        if chord.root in (4, 9, 11) and chord.triad == major
        else chord
        for chord in chords
    ]
    is_minor = (0, minor) in (chord[:2] for chord in chords)
    return [_steps(lowered)] if is_minor and lowered != chords else []


def _steps(chords: list[Typed]) -> list[Step]:
    steps: list[Step] = []
    for chord in chords:
        last = steps[-1] if steps else None
        if last and last.root == chord.root and len({last.triad, chord.triad} - {None}) < 2:
            triad = last.triad if chord.triad is None else chord.triad
            steps[-1] = Step(last.root, triad, [*last.chords, chord])
        else:
            steps.append(Step(chord.root, chord.triad, [chord]))
    return steps


def _name(word: str) -> Typed | None:
    if not (name := _NAME.fullmatch(word)) or name[2] not in _QUALITIES:
        return None
    return _typed(_pitch(name[1]), _QUALITIES[name[2]], _pitch(name[3]) if name[3] else None)


def _numeral(word: str) -> Typed | None:
    if not (numeral := _NUMERAL.fullmatch(word)):
        return None
    roman, suffix, figure, target = numeral.groups()
    seventh, lowest = _FIGURES.get(figure, ("", 0))
    suffix += seventh
    if roman.islower() and f"m{suffix}" in _QUALITIES:
        suffix = f"m{suffix}"
    if not (quality := _QUALITIES.get(suffix)) or lowest >= len(CHORD_TONES[quality]):
        return None
    root = _degree(roman) + _degree(target or "I")
    return _typed(root, quality, root + CHORD_TONES[quality][lowest] if lowest else None)


def _typed(root: int, quality: str, bass: int | None) -> Typed:
    return Typed(root % OCTAVE, triad_of(quality), None if quality in TRIADS else quality, bass)


def _pitch(note: str) -> int:
    return 7 * note_fifths(note) % OCTAVE


def _degree(roman: str) -> int:
    return DEGREES.index(roman.lstrip("b#").upper()) + roman.count("#") - roman.count("b")
