"""Chords by name, spelt for their key. A note is a place on the line of fifths, where C is 0."""

from corpus.harmony.model import CHORD_TONES, OCTAVE, Key

_LETTERS = "FCGDAEB"
_SUFFIXES = {"maj": "", "min": "m", "min7": "m7", "hdim7": "m7b5"}
# The fifths up to each of I bII II bIII III IV #IV V bVI VI bVII VII.
_DEGREES = (0, -5, 2, -3, 4, -1, 6, 1, -4, 3, -2, 5)
_SCALES = {"major": range(-1, 6), "minor": range(-4, 3)}
_FLATTEST, _SHARPEST = -6, 10  # Gb and A#. Only a key or a chord's own tones go beyond


def note_fifths(name: str) -> int:
    """For a name such as "F#" or "Bb"."""
    return _LETTERS.index(name[0]) - 1 + 7 * (name.count("#") - name.count("b"))


def chord_name(root: int, quality: str, bass: int, tonic: int, mode: str) -> str:
    """Such as "Bbm7" or "D/F#", from pitch classes."""
    home, scale = note_fifths(Key(0, 0, tonic, mode).name.split()[0]), _SCALES[mode]

    def in_key(pitch: int, leads_up: bool = False) -> int:
        degree = _DEGREES[(pitch - tonic) % OCTAVE]
        if degree in scale:
            return home + degree
        return _within(home + degree + OCTAVE * (leads_up and degree < 0), _FLATTEST, _SHARPEST)

    tones = CHORD_TONES[quality]
    fifths = in_key(root, leads_up=6 in tones)
    if fifths - home == 6 and 4 in tones:  # a major chord on the tritone is bV
        fifths = _within(home - 6, _FLATTEST, _SHARPEST)
    name = _note_name(fifths) + _SUFFIXES.get(quality, quality)
    if not (interval := (bass - root) % OCTAVE):
        return name
    above = {6: -6, 8: 8, 9: -9}.get(interval, _DEGREES[interval])  # altered fifths and sevenths
    return f"{name}/{_note_name(fifths + above if interval in tones else in_key(bass))}"


def _within(fifths: int, flattest: int, sharpest: int) -> int:
    return fifths + OCTAVE * ((fifths < flattest) - (fifths > sharpest))


def _note_name(fifths: int) -> str:
    """With no double sharps or flats."""
    sharps, letter = divmod(_within(fifths, note_fifths("Fb"), note_fifths("B#")) + 1, 7)
    return _LETTERS[letter] + "#" * sharps + "b" * -sharps
