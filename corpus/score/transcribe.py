"""A performance as a score."""

import numpy as np

from corpus.midi.model import Performance
from corpus.score.build import build_score
from corpus.score.clock import prevailing_tempo
from corpus.score.measures import lay_measures
from corpus.score.model import (
    BASS,
    CHORDS,
    DRUMS,
    ChannelOrigin,
    Onsets,
    Traits,
    Transcription,
)

_GRID = np.array([0, 3, 4, 6, 8, 9, 12])


def transcribe(performance: Performance) -> Transcription:
    """Quantize a performance, and lay it out in measures and channels."""
    notes, parts, resolution = performance.notes, performance.parts, performance.ticks_per_quarter
    last_tick = int(notes.ticks.max())
    measures = lay_measures(performance.meters, resolution, last_tick)
    eighths, rest = np.divmod(notes.ticks * 24, 12 * resolution)
    times = 12 * eighths + _GRID[np.abs(rest[:, None] - _GRID * resolution).argmin(axis=1)]
    measures = measures.through(int(times.max()))
    sizes = np.diff(notes.part_starts)
    means = np.add.reduceat(notes.pitches, notes.part_starts[:-1]) / sizes
    drums = [index for index, part in enumerate(parts) if part.is_drum][:1]
    pitched = [index for index in means.argsort(kind="stable") if not parts[index].is_drum]
    roles = [DRUMS] * len(drums) + [CHORDS] * len(pitched)
    if pitched and means[pitched[0]] < 52:
        roles[len(drums)] = BASS
    part_channels = np.zeros(len(parts), np.int32)
    part_channels[drums + pitched] = range(len(roles))
    firsts = [parts[index] for index in drums + pitched]
    places = (measures.barlines.searchsorted(times, "right") - 1).astype(np.int32)
    steps = times - measures.barlines[places]
    score = build_score(
        prevailing_tempo(*performance.tempos, last_tick),
        roles,
        [part.program for part in firsts],
        measures.numerators,
        measures.denominators,
        np.diff(measures.barlines),
        Onsets(places, np.repeat(part_channels, sizes), steps, notes.pitches),
    )
    origins = tuple(ChannelOrigin(*part[:3], part.name, 0.0) for part in firsts)
    meter = f"{measures.numerators[-1]}/{measures.denominators[-1]}"
    fit = float(np.mean(times * resolution == notes.ticks * 24))
    traits = Traits(meter, None, fit, bool(drums), BASS in roles, False, False, 0.0)
    return Transcription(score, origins, part_channels, traits)
