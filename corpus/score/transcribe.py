"""A performance as a score."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.kernel import lean_kernel
from corpus.midi.model import Performance
from corpus.score.barlines import LEAST_GRID_FIT, find_pickup, with_pickup
from corpus.score.build import build_score
from corpus.score.clock import prevailing_tempo
from corpus.score.habits import count_habits
from corpus.score.measures import Measures, lay_measures
from corpus.score.model import ChannelOrigin, Onsets, Score, Transcription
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
    habits = count_habits(voices.notes, quantized.times, resolution)
    tempo = prevailing_tempo(*performance.tempos, last_tick)
    return Hearing(voices, measures, quantized, habits, tempo)


def lay_out(hearing: Hearing, measures: Measures, channel_voices: Ints, roles: Ints) -> Score:
    notes, times = hearing.voices.notes, hearing.quantized.times
    onsets = Onsets(np.empty_like(times), np.empty_like(times), np.empty_like(times), notes.pitches)
    count = _locate(times, notes.part_starts, channel_voices, measures.barlines, *onsets[:3])
    barlines, numerators, denominators = measures.first(count)
    programs = [hearing.voices.parts[voice].program for voice in channel_voices.tolist()]
    lengths = barlines[1:] - barlines[:-1]
    return build_score(hearing.tempo, roles, programs, numerators, denominators, lengths, onsets)


@lean_kernel
def _locate(
    times: Ints,
    starts: Ints,
    channel_voices: Ints,
    barlines: Ints,
    measures: Ints,
    channels: Ints,
    steps: Ints,
) -> int:
    """Find each note's cell and step, and count the measures up to the last onset."""
    last_measure = 0
    for channel, voice in enumerate(channel_voices):
        measure = 0
        for note in range(starts[voice], starts[voice + 1]):
            while times[note] >= barlines[measure + 1]:
                measure += 1
            while times[note] < barlines[measure]:
                measure -= 1
            measures[note], channels[note] = measure, channel
            steps[note] = times[note] - barlines[measure]
            last_measure = max(last_measure, measure)
    return last_measure + 1
