"""A performance in the ticks of another grid, with the same times in seconds."""

from collections.abc import Callable

import numpy as np

from corpus.arrays import Floats, Longs
from corpus.beat.bars import Bars
from corpus.beat.timeline import interpolate, nearest, seconds_at
from corpus.midi.model import Marker, Meters, Performance, Tempos

_TRACKED_RESOLUTION = 960
_UNHEARD_SECONDS = 0.03  # a first beat with less of it in the file is left out


def on_beats(performance: Performance, beats: Floats, bars: Bars) -> Performance:
    """The beats are in seconds, and the first is at or before 0."""
    knots = _TRACKED_RESOLUTION * np.arange(len(beats), dtype=np.float64)

    def place(ticks: Longs) -> Longs:
        seconds = seconds_at(performance, ticks / performance.ticks_per_quarter)
        return nearest(interpolate(seconds, beats, knots))

    return _rewritten(performance, _TRACKED_RESOLUTION, place, knots, beats, bars)


def delayed(performance: Performance, delay: int, bars: Bars) -> Performance:
    """The first beat is `delay` ticks before the file's start."""
    resolution, changes = performance.ticks_per_quarter, performance.tempos.ticks
    knots = np.append(changes, changes[-1] + 1000 * resolution)
    seconds = seconds_at(performance, knots / resolution)
    knots = (knots + delay).astype(np.float64)
    return _rewritten(performance, resolution, lambda ticks: ticks + delay, knots, seconds, bars)


def _rewritten(
    performance: Performance,
    resolution: int,
    place: Callable[[Longs], Longs],
    knots: Floats,
    seconds: Floats,
    bars: Bars,
) -> Performance:
    """`place` gives new ticks for old. `knots` are the new ticks where the tempo may change."""
    notes, voicing = performance.notes, performance.voicing
    ticks = place(notes.ticks)
    durations = place(notes.ticks + notes.duration_ticks) - ticks
    if voicing:
        voicing = voicing._replace(held_ticks=place(notes.ticks + voicing.held_ticks) - ticks)
    start, second_beat = interpolate(np.array([0.0, resolution]), knots, seconds)
    skipped = int(start < 0 and second_beat < _UNHEARD_SECONDS)
    ticks = np.maximum(ticks - skipped * resolution, 0)
    marked = place(np.array([marker.tick for marker in performance.markers], np.int64))
    marked = np.maximum(marked - skipped * resolution, 0)
    markers = (Marker(int(t), old.text) for t, old in zip(marked, performance.markers, strict=True))
    anchor = min(int(ticks.min()) or resolution, resolution)
    return performance._replace(
        ticks_per_quarter=resolution,
        notes=notes._replace(ticks=ticks, duration_ticks=durations),
        tempos=_tempos(knots - skipped * resolution, seconds, anchor, resolution),
        meters=_meters(bars, skipped, resolution),
        voicing=voicing,
        markers=tuple(markers),
    )


def _tempos(knots: Floats, seconds: Floats, anchor: int, resolution: int) -> Tempos:
    """Time starts at 0, so the silence before the anchor is hurried to be on time from there.

    A tempo is stated again even if unchanged, since expression only catches up at a statement.
    """
    ticks = np.concatenate([[0.0, anchor], knots[knots > anchor]])
    times = interpolate(ticks, knots, seconds)
    times[0] = 0
    microseconds = nearest(1e6 * resolution * np.diff(times) / np.diff(ticks))
    return Tempos(nearest(ticks[:-1]), microseconds.clip(1, 2**24 - 1))  # what a file can state


def _meters(bars: Bars, skipped: int, resolution: int) -> Meters:
    """A signature ends the bar before it, and so is stated again after a pickup."""
    lengths, numerators = bars.lengths.copy(), bars.numerators
    lengths[0] -= skipped
    lengths, numerators = lengths[lengths > 0], numerators[lengths > 0]
    is_stated = np.append(True, (numerators[1:] != numerators[:-1]) | (lengths != numerators)[:-1])
    ticks = resolution * (np.cumsum(lengths) - lengths)[is_stated]
    return Meters(ticks, numerators[is_stated].astype(np.int32), np.full(len(ticks), 4, np.int32))
