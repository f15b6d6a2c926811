"""A performance as a score."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Floats, Ints, Longs
from corpus.kernel import allocating, kernel
from corpus.midi.model import Notes, Performance, Tempos
from corpus.score.barlines import LEAST_GRID_FIT, find_pickup, with_pickup
from corpus.score.build import fill_cells
from corpus.score.clock import last_onset, prevailing_tempo
from corpus.score.habits import count_habits
from corpus.score.measures import Measures, check_measure_count, lay_measures
from corpus.score.model import ChannelOrigin, Score, Transcription
from corpus.score.network import Network, load_network
from corpus.score.quantize import Quantized, quantize
from corpus.score.roles import PROGRAM, assign_roles, list_instruments
from corpus.score.traits import Findings, as_traits, examine
from corpus.score.voices import Voices, merge_drums


class Playing(NamedTuple):
    """What the kernels need of a performance. Its notes are by voice."""

    notes: Notes
    kit: int
    instruments: Ints
    ticks_per_quarter: int
    tempos: Tempos
    measures: Measures  # the file's own


def transcribe(performance: Performance, keep_barlines: bool = False) -> Transcription:
    """Quantize a performance, and lay it out in measures and channels.

    With `keep_barlines` they stay the file's, even if the music is shifted against them.
    Raises RejectedFile if it has too many measures.
    """
    voices = merge_drums(performance)
    networks = load_network("roles"), load_network("barlines")
    score, channel_voices, part_channels, shifts, findings = _transcribe(
        playing_of(performance, voices), voices.part_voices, *networks, keep_barlines
    )
    check_measure_count(score.measure_count)
    voice_shifts = shifts.tolist()
    origins = tuple(
        ChannelOrigin(part.track, part.port, part.midi_channel, part.name, voice_shifts[voice])
        for voice in channel_voices.tolist()
        for part in [voices.parts[voice]]
    )
    return Transcription(score, origins, part_channels, as_traits(findings))


def playing_of(performance: Performance, voices: Voices) -> Playing:
    resolution, instruments = performance.ticks_per_quarter, list_instruments(voices.parts)
    measures = lay_measures(performance.meters, resolution, voices.notes)
    return Playing(voices.notes, voices.kit, instruments, resolution, performance.tempos, measures)


@kernel
def _transcribe(
    playing: Playing,
    part_voices: Ints,
    role_network: Network,
    barline_network: Network,
    keep_barlines: bool,
) -> tuple[Score, Ints, Ints, Floats, Findings]:
    """Also returns each channel's voice, each part's channel, and each voice's shift."""
    quantized, habits = hear(playing)
    channel_voices, roles = assign_roles(role_network, playing.instruments, playing.kit, habits)
    score = _lay_out(playing, playing.measures, quantized.times, channel_voices, roles)
    is_doubted = not keep_barlines and quantized.grid_fit >= LEAST_GRID_FIT
    pickup = find_pickup(barline_network, score) if is_doubted else 0
    if pickup:
        measures = with_pickup(playing.measures, pickup)
        score = _lay_out(playing, measures, quantized.times, channel_voices, roles)
    voice_channels = np.empty(len(roles), np.int32)
    part_channels = np.empty(len(part_voices), np.int32)
    for channel, voice in enumerate(channel_voices):
        voice_channels[voice] = channel
    for part, voice in enumerate(part_voices):
        part_channels[part] = voice_channels[voice]
    findings = examine(score, habits, channel_voices, quantized.grid_fit, pickup)
    return score, channel_voices, part_channels, quantized.shifts, findings


@allocating
def hear(playing: Playing) -> tuple[Quantized, Longs]:
    """The notes on the grid of their file, and each voice's habits."""
    notes, resolution = playing.notes, playing.ticks_per_quarter
    quantized = quantize(notes, resolution, playing.measures.barlines)
    return quantized, count_habits(notes, playing.kit, quantized.times, resolution)


@allocating
def _lay_out(
    playing: Playing, measures: Measures, times: Ints, channel_voices: Ints, roles: Ints
) -> Score:
    """The score ends with the measure of its last onset."""
    notes, barlines, count = playing.notes, measures.barlines, 0
    firsts, stops = np.empty(len(roles), np.int32), np.empty(len(roles), np.int32)
    programs = np.empty(len(roles), np.int32)
    for channel, voice in enumerate(channel_voices):
        firsts[channel], stops[channel] = notes.part_starts[voice], notes.part_starts[voice + 1]
        programs[channel] = playing.instruments[voice, PROGRAM]
        while count < len(barlines) - 1 and barlines[count] <= times[stops[channel] - 1]:
            count += 1
    lengths = np.empty(count, np.int32)
    for measure in range(count):
        lengths[measure] = barlines[measure + 1] - barlines[measure]
    starts, steps, pitches = fill_cells(firsts, stops, times, notes.pitches, barlines[: count + 1])
    tempo = prevailing_tempo(playing.tempos, last_onset(notes))
    numerators, denominators = measures.numerators[:count], measures.denominators[:count]
    return Score(tempo, roles, programs, numerators, denominators, lengths, starts, steps, pitches)
