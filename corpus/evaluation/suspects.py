"""The stored songs that each piece may have copied from, in one pass over their landmarks.

Every few measures choose their own, so that a short quotation is not outvoted by the rest.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from corpus.arrays import Longs
from corpus.evaluation.landmarks import Landmarks, StoredLandmarks
from corpus.kernel import lean_kernel

_BLOCK_MEASURES = 4
_SUSPECTS_PER_BLOCK = 3
_LEAST_VOTES = 2
_KEYS = 12


class _Table(NamedTuple):
    """The distinct landmarks of each block, by figure."""

    figures: Longs
    pitch_classes: Longs
    blocks: Longs


class _Poll(NamedTuple):
    votes: Longs  # by block and transposition
    leaders: Longs  # by block and seat
    leaders_votes: Longs


def find_suspects(
    pieces: Sequence[Landmarks], stored: Iterable[StoredLandmarks]
) -> dict[int, list[int]]:
    """By song id, the places of the pieces that are worth laying over it."""
    sizes = [each.measures.max(initial=0) // _BLOCK_MEASURES + 1 for each in pieces]
    owners = np.repeat(np.arange(len(pieces)), sizes)
    table = _table(pieces, np.cumsum(sizes) - sizes)
    seats = (len(owners), _SUSPECTS_PER_BLOCK)
    votes = np.zeros((len(owners), _KEYS), np.int64)
    poll = _Poll(votes, np.zeros(seats, np.int64), np.full(seats, _LEAST_VOTES - 1))
    for songs in stored:
        _vote(table, songs, np.searchsorted(table.figures, songs.figures), poll)
    blocks, taken = np.nonzero(poll.leaders)
    suspects = defaultdict(list)
    pairs = zip(poll.leaders[blocks, taken].tolist(), owners[blocks].tolist(), strict=True)
    for song_id, piece in sorted(set(pairs)):
        suspects[song_id].append(piece)
    return suspects


def _table(pieces: Sequence[Landmarks], first_blocks: Longs) -> _Table:
    parts = []
    for piece, first in zip(pieces, first_blocks, strict=True):
        places = (first + piece.measures // _BLOCK_MEASURES) * _KEYS + piece.pitches % _KEYS
        parts.append(piece.figures << 31 | places)
    rows = np.sort(np.concatenate(parts))
    figures, places = np.divmod(rows[np.diff(rows, prepend=-1) != 0], 1 << 31)
    return _Table(figures, places % _KEYS, places // _KEYS)


@lean_kernel
def _vote(table: _Table, songs: StoredLandmarks, first_rows: Longs, poll: _Poll) -> None:
    for song, song_id in enumerate(songs.song_ids):
        zero = song_id << 32  # above the votes of all earlier songs, so that none are cleared
        for own in range(songs.starts[song], songs.starts[song + 1]):
            row = first_rows[own]
            while row < len(table.figures) and table.figures[row] == songs.figures[own]:
                block = table.blocks[row]
                key = (table.pitch_classes[row] - songs.pitch_classes[own]) % _KEYS
                poll.votes[block, key] = max(poll.votes[block, key], zero) + 1
                votes, seat = poll.votes[block, key] - zero, 0
                row += 1
                if votes < _LEAST_VOTES:
                    continue
                # Its own seat, or else the weakest.
                for other in range(_SUSPECTS_PER_BLOCK):
                    if poll.leaders[block, other] == song_id:
                        seat = other
                        break
                    if poll.leaders_votes[block, other] < poll.leaders_votes[block, seat]:
                        seat = other
                if votes > poll.leaders_votes[block, seat]:
                    poll.leaders[block, seat], poll.leaders_votes[block, seat] = song_id, votes
