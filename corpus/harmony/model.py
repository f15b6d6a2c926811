"""What the analysis of a song returns. Pitch classes count from C as 0."""

from collections import Counter
from typing import NamedTuple

OCTAVE = 12
# Each quality's tones above its root. Stored chords hold places in this order.
CHORD_TONES = {
    "maj": (0, 4, 7),
    "min": (0, 3, 7),
    "7": (0, 4, 7, 10),
    "maj7": (0, 4, 7, 11),
    "min7": (0, 3, 7, 10),
    "sus2": (0, 2, 7),
    "sus4": (0, 5, 7),
    "dim": (0, 3, 6),
    "dim7": (0, 3, 6, 9),
    "hdim7": (0, 3, 6, 10),
    "aug": (0, 4, 8),
}
QUALITIES = tuple(CHORD_TONES)
NO_CHORD = len(QUALITIES)  # stands for a quality where nothing pitched sounds
MODES = ("major", "minor")
SECTION_NAMES = ("intro", "verse", "pre-chorus", "chorus", "bridge", "solo", "interlude", "outro")

# Numerals count from the major scale in both modes, so that each has one meaning.
DEGREES = ("I", "bII", "II", "bIII", "III", "IV", "#IV", "V", "bVI", "VI", "bVII", "VII")
NUMERAL_SUFFIXES = dict(
    zip(QUALITIES, ("", "", "7", "maj7", "7", "sus2", "sus4", "o", "o7", "7b5", "+"), strict=True)
)
_TONICS = {
    "major": ("C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B"),
    "minor": ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "G#", "A", "Bb", "B"),
}


class Chord(NamedTuple):
    """Its `start` and `length` are in quarter notes, and its `numeral` is in the local key."""

    start: float
    length: float
    root: int
    quality: str
    bass: int
    numeral: str


class Key(NamedTuple):
    """The key of `length` measures."""

    measure: int
    length: int
    tonic: int
    mode: str

    @property
    def name(self) -> str:
        """As "Eb major"."""
        return f"{_TONICS[self.mode][self.tonic]} {self.mode}"


class Section(NamedTuple):
    """Returns share a `letter`. It is `marked` if the file's own markers gave it."""

    measure: int
    length: int
    letter: str
    name: str | None
    marked: bool


class Analysis(NamedTuple):
    """A song's harmony and form. Without pitched notes, it has no chords and no keys."""

    chords: tuple[Chord, ...]
    keys: tuple[Key, ...]
    sections: tuple[Section, ...]
    measure_starts: tuple[float, ...]  # in quarter notes

    @property
    def key(self) -> str | None:
        """The name of the key that has the most measures."""
        return longest_key(self.keys)


def longest_key(keys: tuple[Key, ...]) -> str | None:
    lengths: Counter[str] = Counter()
    for key in keys:
        lengths[key.name] += key.length
    return lengths.most_common(1)[0][0] if keys else None


def numeral(degree: int, quality: str) -> str:
    """For a root so many semitones above the tonic. A minor third makes it lower case."""
    roman = DEGREES[degree % OCTAVE]
    return (roman.lower() if 3 in CHORD_TONES[quality] else roman) + NUMERAL_SUFFIXES[quality]
