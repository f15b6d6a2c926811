"""How much of some music is found in other music, in any key, channel or place."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from recipes.remi import DRUMS

LENGTH, LEAST_PITCHES = 12, 4
Phrases = NDArray[np.int64]
_WEIGHTS = np.random.default_rng(0).integers(2**63, size=LENGTH - 1)


def pitched_onsets(score: Any) -> NDArray[np.int64]:
    """The channel, time and pitch of each note."""
    measures, channels, steps, pitches = score.onsets()
    notes = np.column_stack([channels, score.measure_starts()[measures] + steps, pitches])
    return np.asarray(notes[score.roles[channels] != DRUMS], np.int64)


def phrases(onsets: ArrayLike) -> Phrases:
    """Hashes of the gaps and intervals of each distinct run of LENGTH onsets in one channel.

    A chord counts as its top note. Runs on under LEAST_PITCHES pitches belong to nobody.
    """
    notes = np.reshape(onsets, (-1, 3)).astype(np.int64)
    notes = notes[np.lexsort(notes.T[::-1])]
    channels, times, pitches = notes[np.diff(notes[:, :2], axis=0, append=-1).any(axis=1)].T
    if len(times) < LENGTH:
        return np.zeros(0, np.int64)
    moves = 256 * np.diff(times) + np.diff(pitches)
    hashes = sliding_window_view(moves, LENGTH - 1) @ _WEIGHTS
    variety = 1 + np.count_nonzero(np.diff(np.sort(sliding_window_view(pitches, LENGTH))), axis=1)
    in_one_channel = channels[: len(hashes)] == channels[LENGTH - 1 :]
    return np.unique(hashes[in_one_channel & (variety >= LEAST_PITCHES)])


def count_copies(pieces: Iterable[ArrayLike], known: Phrases) -> tuple[int, int]:
    """How many of the pieces' phrases are among the known ones, which are sorted, of how many."""
    found = np.concatenate([phrases(piece) for piece in pieces])
    copies = known.searchsorted(found, "right") > known.searchsorted(found)
    return int(copies.sum()), len(found)
