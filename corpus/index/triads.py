"""Stored chords without their sevenths and inversions, as progressions are usually compared."""

import numpy as np

from corpus.arrays import Bytes, Longs
from corpus.harmony.model import CHORD_TONES, NO_CHORD, OCTAVE, numeral
from corpus.store.chords import KEY, ROOT

# A triad's code is 4 times its root, or its degree in the key, plus its place here.
TRIADS = ("maj", "min", "dim", "aug")
REST = 4 * OCTAVE
_SUSPENDED = 4 * (OCTAVE + 1)
_MINOR_DEGREES = ((2, 4, 9, 11), (0, 2, 5))  # in major and minor keys


def triad_of(quality: str) -> int | None:
    """A suspended chord has no third, and so no triad of its own."""
    tones = [CHORD_TONES[name] for name in TRIADS]
    return tones.index(lowest) if (lowest := CHORD_TONES[quality][:3]) in tones else None


def triad_numeral(code: int) -> str:
    return numeral(code // 4, TRIADS[code % 4])


_CODES = np.full((NO_CHORD + 1, 256), REST, np.uint8)  # by quality and root
for _place, _triad in enumerate(map(triad_of, CHORD_TONES)):
    _CODES[_place, :OCTAVE] = _SUSPENDED if _triad is None else 4 * np.arange(OCTAVE) + _triad
_IS_MINOR = np.array([np.isin(np.arange(OCTAVE), degrees) for degrees in _MINOR_DEGREES])
_IN_KEY = np.full((2 * OCTAVE, 256), REST, np.uint8)  # by key and code
_IN_KEY[:, :REST] = (np.arange(REST) - 4 * np.arange(2 * OCTAVE)[:, None]) % REST


def triads(chords: Bytes) -> Bytes:
    """For the rows of one song or many. A suspension takes a neighbour's third, or the key's."""
    codes: Bytes = _CODES.take(chords.view("<u2")[:, 0])
    suspended = np.flatnonzero(codes == _SUSPENDED)
    roots, keys = chords[suspended, ROOT], chords[suspended, KEY].astype(int)
    resolved = 4 * roots + _IS_MINOR[keys // OCTAVE, (roots - keys) % OCTAVE]
    for neighbours in (codes[suspended - 1], codes[suspended + 1]):
        resolved = np.where(neighbours >> 2 == roots, neighbours, resolved)
    codes[suspended] = resolved
    return codes


def in_keys(codes: Bytes, keys: Bytes) -> Bytes:
    """The same triads by their degrees."""
    return _IN_KEY.take(keys.astype(np.uint16) << 8 | codes)


def changes(*columns: np.ndarray) -> Longs:
    """The first row, and those that differ from the one before."""
    differs = np.zeros(len(columns[0]), bool)
    differs[:1] = True
    for column in columns:
        differs[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(differs)
