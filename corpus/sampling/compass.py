"""Keeping each channel within its compass: its role's range, and any notes that it was given.

Pitches are relative, so without this a sampled line drifts over the whole keyboard.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from corpus.errors import CorpusError, choice
from corpus.kernel import lean_kernel, subkernel
from corpus.limits import MAX_CHANNELS
from corpus.sampling.stack import Stack, copy_up
from corpus.score.model import DRUMS, PITCH_COUNT, ROLES
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.ranges import NONE, Range
from corpus.tokenizer.runs import close_cells
from corpus.tokenizer.state import HARMONY_RUNS, NOTE_RUNS, Song, State

type Compass = Any
COMPASS = np.dtype(
    [
        ("role_ranges", np.int64, (len(ROLES), 2)),
        ("heard_ranges", np.int64, (MAX_CHANNELS, 2)),
        ("heard_cells", np.int64),
    ]
)

# As MIDI numbers.
ROLE_RANGES = {"bass": (24, 60), "chords": (36, 88), "melody": (48, 91), "ornament": (36, 96)}
_FEWEST_SEMITONES = 11
ANY = (-(2**20), 2**20)


def fresh_compasses(ranges: Mapping[str, Range]) -> np.ndarray:
    """An array of one, with these ranges in place of the usual ones."""
    compasses = np.zeros(1, COMPASS)
    compasses["heard_ranges"] = PITCH_COUNT, -1
    compasses["role_ranges"] = 0, PITCH_COUNT - 1
    for role, (lowest, highest) in {**ROLE_RANGES, **ranges}.items():
        choice("pitched role", role, ROLE_RANGES)
        if not 0 <= lowest <= highest - _FEWEST_SEMITONES < PITCH_COUNT - _FEWEST_SEMITONES:
            raise CorpusError(f"the {role} needs at least twelve pitches between 0 and 127")
        compasses["role_ranges"][0, ROLES.index(role)] = lowest, highest
    return compasses


@lean_kernel
def widen(compasses: np.ndarray, states: np.ndarray, songs: np.ndarray) -> None:
    """Take in the cells that a reader has closed since the last call."""
    compass, state, song = compasses[0], states[0], songs[0]
    stop = max(state.measure, 0) * state.channel_count + state.closed_channels
    for cell in range(compass.heard_cells, stop):
        heard = compass.heard_ranges[cell % state.channel_count]
        lowest, highest = _extent(song, cell)
        heard[0], heard[1] = min(heard[0], lowest), max(heard[1], highest)
    compass.heard_cells = stop


@subkernel
def _extent(song: Song, cell: int) -> Range:
    """A silent cell's is within any range, however it is moved."""
    lowest, highest = 4 * PITCH_COUNT, -4 * PITCH_COUNT
    for onset in range(song.cell_starts[cell], song.cell_starts[cell + 1]):
        lowest, highest = min(lowest, song.pitches[onset]), max(highest, song.pitches[onset])
    return lowest, highest


@subkernel
def _bounds(compass: Compass, song: Song, channel: int) -> Range:
    role, usual, heard = song.roles[channel], compass.role_ranges, compass.heard_ranges
    return min(usual[role, 0], heard[channel, 0]), max(usual[role, 1], heard[channel, 1])


@subkernel
def _intervals(compass: Compass, song: Song, channel: int, cell: int) -> Range:
    """By how many semitones this channel may move the notes of a cell."""
    floor, ceiling = _bounds(compass, song, channel)
    lowest, highest = _extent(song, cell)
    return floor - lowest, ceiling - highest


@subkernel
def _octaves(compass: Compass, state: State, song: Song) -> Range:
    source = state.measure * state.channel_count + state.run_sources[state.channel]
    lowest, highest = _intervals(compass, song, state.channel, source)
    return -(-lowest // 12), highest // 12


@subkernel
def _semitones(compass: Compass, state: State, song: Song) -> Range:
    lowest, highest, distance = -PITCH_COUNT, PITCH_COUNT, state.run_distances[state.run]
    for channel in range(state.channel_count):
        if song.roles[channel] != DRUMS and (state.last == v.MEASURE or channel == state.channel):
            for measure in range(state.measure - distance, state.run_stops[state.run] - distance):
                down, up = _intervals(
                    compass, song, channel, measure * state.channel_count + channel
                )
                lowest, highest = max(lowest, down), min(highest, up)
    return lowest, highest


@subkernel
def _holds_bag(compass: Compass, state: State, song: Song) -> bool:
    floor, ceiling = _bounds(compass, song, state.channel)
    size = state.bag_size
    return bool(size == 0 or (floor <= state.bag[0] and state.bag[size - 1] <= ceiling))


@subkernel
def values_within(compass: Compass, state: State, song: Song, family: int) -> Range:
    """The values of a word within a cell or reference that keep to the compass."""
    if family == v.SEMITONES:
        return _semitones(compass, state, song)
    if family == v.OCTAVES:
        return _octaves(compass, state, song)
    if family in (v.FIRST_NOTE, v.PATTERN) and state.last == v.CHANNEL:
        return ANY if _holds_bag(compass, state, song) else NONE  # a harmony run's
    if v.GROUP[family] != v.Group.BAG and family != v.BASS_NOTE:
        return ANY
    floor, ceiling = _bounds(compass, song, state.channel)
    if family == v.OCT:
        return -((state.reference + 6 - floor) // 12), (ceiling + 6 - state.reference) // 12
    if family == v.BASS_NOTE:
        origin = state.top if state.open_notes else state.root
    else:
        origin = state.last_reference if family == v.ROOT else state.pivot
    return floor - origin, ceiling - origin


@subkernel
def can_stay_within(compass: Compass, state: State, song: Song) -> bool:
    """For the `harmony` or `double` that was just read."""
    if state.last == v.HARMONY:
        return _holds_bag(compass, state, song)
    lowest, highest = _octaves(compass, state, song)
    return bool(max(lowest, v.LOWEST[v.OCTAVES]) <= min(highest, v.HIGHEST[v.OCTAVES]))


@subkernel
def _follows_others(state: State, channel: int) -> bool:
    """Whether a run may give it pitches that no word has been checked for."""
    if state.run_stops[NOTE_RUNS + channel] > state.measure:
        return bool(state.run_sources[channel] != channel)
    return bool(state.run_stops[HARMONY_RUNS + channel] > state.measure)


@subkernel
def first_stray(compass: Compass, stack: Stack, slot: int, song: Song) -> int:
    """The first channel that runs would take out of its compass, unless its cell is written.

    If there is none, the number of channels. The next slot is overwritten.
    """
    state, trial, is_copied = stack.states[slot], stack.states[slot + 1], False
    for channel in range(state.closed_channels, state.channel_count):
        if _follows_others(state, channel):
            if not is_copied:
                copy_up(stack, slot)
                is_copied = True
            close_cells(trial, song, channel + 1)
            cell = state.measure * state.channel_count + channel
            lowest, highest = _intervals(compass, song, channel, cell)
            if not lowest <= 0 <= highest:
                return channel
    return int(state.channel_count)
