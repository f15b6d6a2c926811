"""A performance as a score."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Floats, Ints, Longs
from corpus.errors import RejectedFile
from corpus.kernel import allocating, kernel
from corpus.limits import MAX_MEASURES
from corpus.midi.model import Meters, Notes, Performance, Tempos
from corpus.score.barlines import LEAST_GRID_FIT, find_pickup, least_lead, with_pickup
from corpus.score.build import fill_cells
from corpus.score.clock import last_onset, prevailing_tempo
from corpus.score.habits import count_habits
from corpus.score.instruments import PROGRAM, list_instruments
from corpus.score.measures import CAPACITY, Measures, lay_measures
from corpus.score.model import ChannelOrigin, Score, Transcription
from corpus.score.network import Network, Singles, load_network
from corpus.score.quantize import Quantized, quantize
from corpus.score.role_features import describe_voices
from corpus.score.roles import assign_roles
from corpus.score.traits import Findings, as_traits, examine
from corpus.score.voices import Voices, merge_drums


class Playing(NamedTuple):
    """What the kernels need of a performance."""

    notes: Notes
    instruments: Ints
    ticks_per_quarter: int
    tempos: Tempos
    meters: Meters


class _Hearing(NamedTuple):
    score: Score
    channel_parts: Ints  # each channel's first
    shifts: Floats
    part_channels: Ints
    note_times: Ints
    findings: Findings
    features: Singles  # per voice
    lead: float


def transcribe(performance: Performance, keep_barlines: bool = False) -> Transcription:
    """Quantize a performance, and lay it out in measures and channels.

    With `keep_barlines` they stay the file's, even if the music is shifted against them.
    Raises RejectedFile if it has too many measures.
    """
    return transcribe_and_rate(performance, keep_barlines)[0]


def transcribe_and_rate(
    performance: Performance, keep_barlines: bool = False
) -> tuple[Transcription, float]:
    """With the log odds by which the file's downbeats lead all others, where they lead least."""
    heard = _hearing(performance, keep_barlines)
    parts = map(performance.parts.__getitem__, heard.channel_parts.tolist())
    origins = [
        ChannelOrigin(part.track, part.port, part.midi_channel, part.name, shift)
        for part, shift in zip(parts, heard.shifts.tolist(), strict=True)
    ]
    traits = as_traits(heard.findings)
    placed = heard.part_channels, heard.note_times
    return Transcription(heard.score, tuple(origins), *placed, traits), heard.lead


def role_inputs(performance: Performance) -> Singles:
    """What the network of roles is shown: a row for each pitched part. It is fitted on these."""
    features = _hearing(performance, keep_barlines=True).features
    kit = [place for place, part in enumerate(performance.parts) if part.is_drum][:1]
    return np.delete(features, kit, axis=0)


def _hearing(performance: Performance, keep_barlines: bool) -> _Hearing:
    resolution, parts, notes, tempos, meters, *_ = performance
    playing = Playing(notes, list_instruments(parts), resolution, tempos, meters)
    result = _transcribe(playing, load_network("roles"), load_network("barlines"), keep_barlines)
    if result is None or result.score.measure_count > MAX_MEASURES:
        raise RejectedFile(f"more than {MAX_MEASURES:,} measures")
    return result


@kernel
def _transcribe(
    playing: Playing, role_network: Network, barline_network: Network, keep_barlines: bool
) -> _Hearing | None:
    """None if there are far too many measures."""
    measures = lay_measures(playing.meters, playing.ticks_per_quarter, playing.notes)
    if len(measures.numerators) == CAPACITY:
        return None
    voices, quantized, habits = _hear(playing, measures)
    features = describe_voices(voices.instruments, voices.kit, habits)
    channel_voices, roles = assign_roles(role_network, features, voices, habits)
    tempo = prevailing_tempo(playing.tempos, last_onset(playing.notes))
    score = _lay_out(voices, tempo, measures, quantized.times, channel_voices, roles)
    is_doubted = not keep_barlines and quantized.grid_fit >= LEAST_GRID_FIT
    pickup = find_pickup(barline_network, score) if is_doubted else 0
    lead = least_lead(barline_network, score) if is_doubted else np.inf
    if pickup:
        measures = with_pickup(measures, pickup)
        score = _lay_out(voices, tempo, measures, quantized.times, channel_voices, roles)
    voice_channels, channel_parts = np.empty(len(roles), np.int32), np.empty(len(roles), np.int32)
    shifts, part_channels = np.empty(len(roles)), np.empty(len(voices.part_voices), np.int32)
    for channel, voice in enumerate(channel_voices):
        voice_channels[voice] = channel
        channel_parts[channel], shifts[channel] = voices.first_parts[voice], quantized.shifts[voice]
    for part, voice in enumerate(voices.part_voices):
        part_channels[part] = voice_channels[voice]
    findings = examine(score, habits, channel_voices, quantized, pickup)
    note_times = np.empty(len(voices.rows), np.int32)
    for place, row in enumerate(voices.rows):
        note_times[row] = quantized.times[place]
    return _Hearing(
        score, channel_parts, shifts, part_channels, note_times, findings, features, lead
    )


@allocating
def _hear(playing: Playing, measures: Measures) -> tuple[Voices, Quantized, Longs]:
    """The voices, their notes on the grid of the file's measures, and their habits."""
    voices, resolution = merge_drums(playing.notes, playing.instruments), playing.ticks_per_quarter
    quantized = quantize(voices.notes, resolution, measures.barlines, voices.kit)
    return voices, quantized, count_habits(voices.notes, voices.kit, quantized.times, resolution)


@allocating
def _lay_out(
    voices: Voices, tempo: int, measures: Measures, times: Ints, channel_voices: Ints, roles: Ints
) -> Score:
    """The score ends with the measure of its last onset."""
    notes, barlines, count = voices.notes, measures.barlines, 0
    firsts, stops = np.empty(len(roles), np.int32), np.empty(len(roles), np.int32)
    programs = np.empty(len(roles), np.int32)
    for channel, voice in enumerate(channel_voices):
        firsts[channel], stops[channel] = notes.part_starts[voice], notes.part_starts[voice + 1]
        programs[channel] = voices.instruments[voice, PROGRAM]
        while count < len(barlines) - 1 and barlines[count] <= times[stops[channel] - 1]:
            count += 1
    lengths = np.empty(count, np.int32)
    for measure in range(count):
        lengths[measure] = barlines[measure + 1] - barlines[measure]
    starts, steps, pitches = fill_cells(firsts, stops, times, notes.pitches, barlines[: count + 1])
    numerators, denominators = measures.numerators[:count], measures.denominators[:count]
    return Score(tempo, roles, programs, numerators, denominators, lengths, starts, steps, pitches)
