"""Twelve-bar blues, by how well each bar fits, since real ones are full of passing chords."""

import numpy as np

from corpus.arrays import Bytes, Longs
from corpus.harmony.model import NO_CHORD, QUALITIES
from corpus.index.lines import OCTAVE
from corpus.kernel import lean_kernel
from corpus.score.model import Score
from corpus.store.chords import QUALITY, ROOT
from corpus.store.forms import Chorus

_I, _II, _IV, _V = 0, 2, 5, 7
# The two roots that each bar may have. The twelfth has any turnaround.
_BARS = np.array(
    [
        *((_I, _I), (_I, _IV), (_I, _I), (_I, _I)),
        *((_IV, _IV), (_IV, _IV), (_I, _I), (_I, _I)),
        *((_V, _II), (_IV, _V), (_I, _I)),
    ]
)
_TELLING_BARS = (0, 4, 6, 8)  # each must fit by half, or it is some other music
_SLOTS = 4  # the times in a measure at which its chord is read
_BAR_SLOTS = (_SLOTS, 2 * _SLOTS)  # a file may be written in double time
_WHOLE_FIT, _LEAST_PERCENT = 4, 80

# By quality and interval from the root. A boogie's sixth makes C look like Am7, and C9 like Em7b5.
_FITS = np.zeros((NO_CHORD + 1, OCTAVE), np.int64)
_FITS[:NO_CHORD, 0] = _WHOLE_FIT
for _quality, _interval, _fit in (("min7", 3, 3), ("min", 3, 2), ("hdim7", 8, 3), ("dim", 8, 3)):
    _FITS[QUALITIES.index(_quality), _interval] = _fit


def blues_choruses(score: Score, chords: Bytes, starts: Longs) -> list[Chorus]:
    middles = (np.arange(_SLOTS) + 0.5) / _SLOTS * score.measure_steps[:, None]
    rows = starts.searchsorted((score.measure_starts()[:, None] + middles).ravel(), "right") - 1
    totals = np.zeros((len(rows) + 1, OCTAVE), np.int64)
    percents, sizes = np.zeros((2, len(rows)), np.int64)
    _rate_starts(chords[rows, ROOT], chords[rows, QUALITY], _FITS, _BARS, totals, percents, sizes)
    found = np.flatnonzero(percents >= _LEAST_PERCENT)
    choruses, is_taken = {}, np.zeros(len(rows), bool)
    for start in found[np.argsort(-percents[found], kind="stable")].tolist():
        size = int(sizes[start])
        stop = start + len(_BARS) * size
        if not is_taken[start:stop].any():
            is_taken[start:stop] = True
            choruses[start] = min(stop + size, len(rows))
    # Many songs come near it once by chance.
    if not any(stop in choruses or percents[start] == 100 for start, stop in choruses.items()):
        return []
    spans = sorted(choruses.items())
    return [Chorus(a // _SLOTS, (b - 1) // _SLOTS, int(percents[a])) for a, b in spans]


@lean_kernel
def _rate_starts(
    roots: Bytes,
    qualities: Bytes,
    fits: Longs,
    bars: Longs,
    totals: Longs,
    percents: Longs,
    sizes: Longs,
) -> None:
    """The best fit of a chorus from each slot, and the slots in one of its bars."""
    for slot in range(len(roots)):
        for pitch in range(OCTAVE):
            fit = fits[qualities[slot], (pitch + OCTAVE - roots[slot]) % OCTAVE]
            totals[slot + 1, pitch] = totals[slot, pitch] + fit
    for size in _BAR_SLOTS:
        for start in range(0, len(roots) - len(bars) * size + 1, _SLOTS // 2):
            for tonic in range(OCTAVE):
                total = 0
                for bar in range(len(bars)):
                    first, fit = start + bar * size, 0
                    for choice in range(2):
                        root = (tonic + bars[bar, choice]) % OCTAVE
                        fit = max(fit, totals[first + size, root] - totals[first, root])
                    if bar in _TELLING_BARS and 2 * fit < _WHOLE_FIT * size:
                        total = 0
                        break
                    total += fit
                percent = 100 * total // (_WHOLE_FIT * size * len(bars))
                if percent > percents[start]:
                    percents[start], sizes[start] = percent, size
