"""Notes with their lengths on an even grid. Tokens keep no lengths, so these come from sources."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from corpus.arrays import Bools, Ints, Longs
from corpus.beat.grid import Gridded, load_kernels
from corpus.export.kind import Batch, Skipped
from corpus.export.playback import SILENCE, voices_to_midi
from corpus.midi.model import Performance
from corpus.midi.reader import read_midi
from corpus.rereading import reread
from corpus.score.model import DRUMS, STEPS_PER_QUARTER, Transcription

# Arrays grow with a song's length, and a few bytes of MIDI can state any length.
MAX_STEPS = 250_000
TOO_LONG = Skipped(f"longer than {MAX_STEPS:,} steps")


class Spans(NamedTuple):
    """Notes, each from the step `start` up to `stop`. They are equal for a very brief one."""

    channels: Ints
    starts: Longs
    stops: Longs
    pitches: Ints


class VoiceGrid(NamedTuple):
    """Steps by voices, from the first onset to the last release. The highest voice is first."""

    pitches: Ints  # or SILENCE
    onsets: Bools
    first_step: int
    lost_notes: Longs  # per voice: those that had to share a step with another


def songs(batch: Batch) -> Iterator[Gridded]:
    return (song for _, song in reread(batch.database, batch.song_ids))


def warm_up() -> None:
    """Load the kernels of reading and transcribing, for forked workers to inherit."""
    read_midi(voices_to_midi([[12, 0], [16, 4]] * 16, steps_per_quarter=1))
    load_kernels()


def voice_count(performance: Performance) -> int:
    return sum(not part.is_drum for part in performance.parts)


def to_spans(performance: Performance, written: Transcription, steps_per_quarter: int) -> Spans:
    """Round both ends of every note, once its channel's lag is taken off."""
    notes = performance.notes
    channels = written.part_channels.repeat(np.diff(notes.part_starts))
    shifts = np.array([origin.shift for origin in written.origins])[channels]
    ticks = np.array([notes.ticks, notes.ticks + notes.duration_ticks], np.float64)
    exact = ticks * steps_per_quarter / performance.ticks_per_quarter + shifts * steps_per_quarter
    starts, stops = (exact + 0.5).clip(0, 2**52).astype(np.int64)
    return Spans(channels, starts, stops, notes.pitches)


def barlines(written: Transcription, steps_per_quarter: int) -> Longs:
    """The step at which each measure starts."""
    scaled = written.score.measure_starts().astype(np.int64) * steps_per_quarter
    return (scaled + STEPS_PER_QUARTER // 2) // STEPS_PER_QUARTER


def to_lines(spans: Spans, roles: Ints) -> VoiceGrid | None:
    """Each pitched channel as one line, or None if that would take over MAX_STEPS.

    A note ends the one before it. Of those that start on one step, the highest is kept,
    but a note too brief for a step gives way to any that is not.
    """
    is_pitched = roles[spans.channels] != DRUMS
    channels, starts, stops, pitches = (column[is_pitched] for column in spans)
    order = np.lexsort((pitches, stops > starts, starts))
    stops = np.maximum(stops, starts + 1)
    first_step = int(starts.min())
    if stops.max() - first_step > MAX_STEPS:
        return None
    counts = np.bincount(channels, minlength=len(roles))
    means = np.bincount(channels, pitches, len(roles)) / counts.clip(1)
    voices = [channel for channel in np.argsort(-means, kind="stable") if counts[channel]]
    steps = np.arange(first_step, stops.max())[:, None]
    ranks = np.full((len(steps), len(roles)), -1)
    np.maximum.at(ranks, (starts[order] - first_step, channels[order]), np.arange(len(order)))
    ranks = ranks[:, voices]
    onsets = ranks >= 0
    latest = np.maximum.accumulate(ranks)
    notes = order[latest]
    sounding = np.where((latest >= 0) & (steps < stops[notes]), pitches[notes], SILENCE)
    return VoiceGrid(sounding, onsets, first_step, counts[voices] - onsets.sum(axis=0))
