"""The key of each measure."""

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.harmony.beats import Beats
from corpus.harmony.chromas import HIGHEST, LOWEST, SHARE, SOUNDING, profile_around
from corpus.harmony.model import MODES, OCTAVE, Key
from corpus.harmony.network import ONE, Singles, load_network
from corpus.harmony.paths import best_path, run_starts

INPUT_CHROMAS = 10
EVIDENCE_MEASURES = 16  # the network is fitted on the mean of its outputs, times this
_CHANGE_COST, _SECTION_CHANGE_COST = 8 * ONE, 4 * ONE
_SIGNATURE_POINTS = ONE // 4  # per measure: enough to settle a doubt, but not to outweigh the notes
_FIFTHS = (7 * np.arange(OCTAVE)[:, None] - (0, 3)).ravel() % OCTAVE  # the sharps of each key
_EDGE_MEASURES, _REACH_MEASURES = 3, 8


def key_inputs(chromas: Ints, beats: Beats) -> Singles:
    """What sounds in a measure, on its first and last beat and around it; if it opens or ends."""
    whole = np.add.reduceat(chromas[:, [SHARE, LOWEST, HIGHEST]], beats.firsts)
    whole //= beats.counts[:, None, None]
    first, last = (
        chromas[at][:, [SHARE, LOWEST]] for at in (beats.firsts, beats.firsts + beats.counts - 1)
    )
    heard = whole.any(axis=(1, 2)).cumsum()
    edges = ONE * np.stack([heard <= _EDGE_MEASURES, heard > heard[-1] - _EDGE_MEASURES], axis=1)
    stacked = np.hstack([whole, first, last, profile_around(whole, _REACH_MEASURES)])
    return np.hstack([stacked.reshape(len(whole), -1), edges], dtype=np.float32)


def find_keys(
    chromas: Ints, beats: Beats, section_starts: Longs, signatures: frozenset[int] = frozenset()
) -> tuple[Key, ...]:
    """A change of key must be paid for by the measures after it, and costs less with a section."""
    is_heard = np.logical_or.reduceat(chromas[:, SOUNDING].any(axis=1), beats.firsts)
    if not is_heard.any():
        return ()
    scores = load_network("keys")(key_inputs(chromas, beats)).reshape(len(is_heard), -1)
    if any(signatures):  # sequencers write C major unasked
        scores += _SIGNATURE_POINTS * np.isin(_FIFTHS, [sharps % OCTAVE for sharps in signatures])
    scores[~is_heard] = 0
    costs = np.full(len(scores), _CHANGE_COST)
    costs[section_starts] = _SECTION_CHANGE_COST
    path = best_path(scores, costs)
    starts = run_starts(path)
    lengths = np.diff(starts, append=len(path))
    return tuple(
        Key(start, length, key // len(MODES), MODES[key % len(MODES)])
        for start, length, key in np.column_stack([starts, lengths, path[starts]]).tolist()
    )
