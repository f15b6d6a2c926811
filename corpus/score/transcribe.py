"""A performance as a score."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.midi.model import Performance
from corpus.score.barlines import LEAST_GRID_FIT, find_pickup, with_pickup
from corpus.score.build import fill_cells
from corpus.score.clock import prevailing_tempo
from corpus.score.habits import count_habits
from corpus.score.measures import Measures, lay_measures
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
    resolution = performance.ticks_per_quarter
    last_tick = int(performance.notes.ticks.max())
    measures = lay_measures(performance.meters, resolution, last_tick)
    voices = merge_drums(performance)
    quantized = quantize(voices.notes, resolution, measures.barlines)
    habits = count_habits(voices.notes, voices.kit, quantized.times, resolution)
    tempo = prevailing_tempo(*performance.tempos, last_tick)
    return Hearing(voices, measures, quantized, habits, tempo)


def lay_out(hearing: Hearing, measures: Measures, channel_voices: Ints, roles: Ints) -> Score:
    parts, notes, times = hearing.voices.parts, hearing.voices.notes, hearing.quantized.times
    barlines, numerators, denominators = measures.through(times.max())
    programs = np.array([parts[voice].program for voice in channel_voices.tolist()], np.int32)
    firsts, stops = (
        notes.part_starts.take(channel_voices),
        notes.part_starts[1:].take(channel_voices),
    )
    cells = fill_cells(firsts, stops, times, notes.pitches, barlines)
    lengths = barlines[1:] - barlines[:-1]
    return Score(hearing.tempo, roles, programs, numerators, denominators, lengths, *cells)
