"""Spreading a measure that is too dense for one window over several."""

from collections.abc import Callable, Iterator

import numpy as np

from corpus.arrays import Ids, Longs
from corpus.export.window import Window
from corpus.score.build import build_score
from corpus.score.excerpt import excerpt
from corpus.score.model import STEPS_PER_WHOLE, Onsets
from corpus.score.music import Music

Encode = Callable[[Music], Ids | None]  # None if the ids do not fit

# A time takes an id for each whole note since the barline, and every drum spells its own. Left in
# place, the pieces of a very long measure would come to hold little else.
_LATEST_IN_PLACE = 4 * STEPS_PER_WHOLE


def pieces(music: Music, measure: int, encode: Encode) -> Iterator[Window]:
    """Each takes as many whole channels as fit; failing that chords, and failing that notes."""
    part, channels = music.excerpt(measure, measure + 1)
    onsets = part.score.onsets()
    ends_channel = np.diff(onsets.channels, append=-1) != 0
    ends_chord = ends_channel | (np.diff(onsets.steps, append=-1) != 0)
    channel_stops, chord_stops = np.flatnonzero(ends_channel) + 1, np.flatnonzero(ends_chord) + 1
    first, size, reach = 0, 0, len(onsets.steps)
    while first < len(onsets.steps):
        later_channels = channel_stops[np.searchsorted(channel_stops, first, "right") :]
        own_chords = chord_stops[
            slice(*np.searchsorted(chord_stops, [first, later_channels[0]], "right"))
        ]
        own_notes = np.arange(first, own_chords[0]) + 1
        channels_in_reach = later_channels if later_channels[0] <= reach else later_channels[:0]
        ways = [(channels_in_reach, False)]
        if onsets.steps[first] < _LATEST_IN_PLACE:
            ways += [(own_chords, False), (own_notes, False)]
        ways += [(own_chords, True), (own_notes, True)]
        found = (_longest(part, onsets, first, size, *way, encode) for way in ways)
        stop, window = next(filter(None, found))
        first, size = stop, stop - first
        # Trying all the rest of a long channel for each of its pieces would cost its square.
        reach = len(onsets.steps) if stop in channel_stops else stop + 8 * size
        yield window._replace(first_measure=measure, channels=channels[window.channels])


def _longest(
    part: Music,
    onsets: Onsets,
    first: int,
    guess: int,
    stops: Longs,
    is_moved: bool,
    encode: Encode,
) -> tuple[int, Window] | None:
    """The piece from `first` to the furthest stop that fits, and that stop.

    The search starts at `guess` notes. Doubling its stride before halving keeps the cost in
    proportion to the piece.
    """
    best, low, high = None, 0, len(stops)
    middle, stride = max(int(stops.searchsorted(first + guess, "right")) - 1, 0), 1
    while low < high:
        if not low <= middle < high:
            middle = (low + high) // 2
        stop = int(stops[middle])
        if window := _piece(part, onsets, first, stop, is_moved, encode):
            best, low = (stop, window), middle + 1
        else:
            high = middle
        middle, stride = middle + (stride if window else -stride), 2 * stride
    return best


def _piece(
    part: Music, all_onsets: Onsets, first: int, stop: int, is_moved: bool, encode: Encode
) -> Window | None:
    score, onsets = part.score, Onsets(*(column[first:stop] for column in all_onsets))
    offset = int(onsets.steps[0]) if is_moved else 0
    length = onsets.steps[-1:] - offset + 1 if is_moved else score.measure_steps
    header = score.tempo, score.roles, score.programs, score.numerators, score.denominators
    piece, channels = excerpt(
        build_score(*header, length, onsets._replace(steps=onsets.steps - offset)), 0, 1
    )
    ids = encode(part.as_part(piece, np.arange(first, stop), channels, offset))
    return None if ids is None else Window(ids, 0, 1, channels, offset, is_piece=True)
