"""A performance as a score."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.kernel import kernel
from corpus.midi.model import Notes, Performance, Tempos
from corpus.score.barlines import LEAST_GRID_FIT, find_pickup, with_pickup
from corpus.score.build import fill_cells
from corpus.score.clock import prevailing_tempo
from corpus.score.habits import count_habits
from corpus.score.measures import Measures, check_measure_count, lay_measures
from corpus.score.model import ChannelOrigin, Score, Transcription
from corpus.score.quantize import Quantized, quantize
from corpus.score.roles import assign_roles
from corpus.score.traits import find_traits
from corpus.score.voices import Voices, merge_drums


class Hearing(NamedTuple):
    """A performance on the grid of its file, before any judgement of roles and barlines."""

    voices: Voices
    measures: Measures
    quantized: Quantized
    habits: Longs
    tempo: int


def transcribe(performance: Performance) -> Transcription:
    """Quantize a performance, and lay it out in measures and channels.

    Raises RejectedFile if it has too many measures.
    """
    hearing = hear(performance)
    voices, measures, quantized, habits, _ = hearing
    channel_voices, roles = assign_roles(voices, habits)
    score = lay_out(hearing, measures, channel_voices, roles)
    if pickup := find_pickup(score) if quantized.grid_fit >= LEAST_GRID_FIT else 0:
        score = lay_out(hearing, with_pickup(measures, pickup), channel_voices, roles)
    shifts = quantized.shifts.tolist()
    origins = tuple(
        ChannelOrigin(part.track, part.port, part.midi_channel, part.name, shifts[voice])
        for voice in channel_voices.tolist()
        for part in [voices.parts[voice]]
    )
    part_channels = channel_voices.argsort().astype(np.int32).take(voices.part_voices)
    traits = find_traits(score, habits.take(channel_voices, axis=0), quantized.grid_fit, pickup)
    return Transcription(score, origins, part_channels, traits)


def hear(performance: Performance) -> Hearing:
    resolution, voices = performance.ticks_per_quarter, merge_drums(performance)
    last_tick = int(voices.notes.ticks.max())
    measures = lay_measures(performance.meters, resolution, last_tick)
    timing = resolution, measures.barlines, performance.tempos, last_tick
    return Hearing(voices, measures, *_hear(voices.notes, voices.kit, *timing))


@kernel
def _hear(
    notes: Notes, kit: int, resolution: int, barlines: Ints, tempos: Tempos, last_tick: int
) -> tuple[Quantized, Longs, int]:
    quantized = quantize(notes, resolution, barlines)
    habits = count_habits(notes, kit, quantized.times, resolution)
    return quantized, habits, prevailing_tempo(tempos, last_tick)


def lay_out(hearing: Hearing, measures: Measures, channel_voices: Ints, roles: Ints) -> Score:
    parts, notes, times = hearing.voices.parts, hearing.voices.notes, hearing.quantized.times
    programs = np.array([parts[voice].program for voice in channel_voices.tolist()], np.int32)
    lengths, starts, steps, pitches = _cells(
        notes.part_starts, times, notes.pitches, channel_voices, measures.barlines
    )
    check_measure_count(count := len(lengths))
    meters = measures.numerators[:count], measures.denominators[:count]
    return Score(hearing.tempo, roles, programs, *meters, lengths, starts, steps, pitches)


@kernel
def _cells(
    voice_starts: Ints, times: Ints, pitches: Ints, channel_voices: Ints, barlines: Ints
) -> tuple[Ints, Ints, Ints, Ints]:
    """The lengths of the measures up to the last onset, and their cells."""
    firsts, stops = np.empty(len(channel_voices), np.int32), np.empty(len(channel_voices), np.int32)
    count = 0
    for channel, voice in enumerate(channel_voices):
        firsts[channel], stops[channel] = voice_starts[voice], voice_starts[voice + 1]
        while count < len(barlines) - 1 and barlines[count] <= times[stops[channel] - 1]:
            count += 1
    lengths = np.empty(count, np.int32)
    for measure in range(count):
        lengths[measure] = barlines[measure + 1] - barlines[measure]
    cell_starts, steps, kept = fill_cells(firsts, stops, times, pitches, barlines[: count + 1])
    return lengths, cell_starts, steps, kept
