"""Tempos, meters, and files that count their time in frames."""

import numpy as np

from corpus.arrays import Floats, Longs
from corpus.errors import RejectedFile
from corpus.kernel import allocating, subkernel
from corpus.midi.model import Marker, Meters, Notes, Performance, Tempos
from corpus.midi.records import METER, TEMPO, Rows

DEFAULT_MICROSECONDS_PER_QUARTER = 500_000
_FOUR_FOUR = 0x0402  # as a file spells it: the numerator, then the denominator's exponent
_SMPTE_FLAG = 0x8000
_LAST_TICK = 2**52  # far past any limit, and exact as a float


def frame_ticks_per_second(division: int) -> float | None:
    """The tick rate of an SMPTE division. None if the file counts in quarter notes."""
    if not division & _SMPTE_FLAG:
        return None
    frames = 256 - (division >> 8)
    return (30_000 / 1_001 if frames == 29 else frames) * (division & 0xFF)


def nominal_ticks_per_quarter(division: int) -> int:
    """The length of a quarter note. Where that depends on the tempo, at the default tempo."""
    rate = frame_ticks_per_second(division)
    if not (division if rate is None else rate):
        raise RejectedFile("time division is 0")
    return division if rate is None else max(1, round(rate / 2))


@allocating
def find_tempos(events: Rows, order: Longs) -> Tempos:
    return Tempos(*_find_changes(events, order, TEMPO, DEFAULT_MICROSECONDS_PER_QUARTER))


@allocating
def find_meters(events: Rows, order: Longs) -> Meters:
    ticks, values = _find_changes(events, order, METER, _FOUR_FOUR)
    numerators, denominators = np.empty(len(ticks), np.int32), np.empty(len(ticks), np.int32)
    for place, spelt in enumerate(values):
        numerators[place], denominators[place] = spelt >> 8, 1 << (spelt & 0xFF)
    return Meters(ticks, numerators, denominators)


@allocating
def _find_changes(events: Rows, order: Longs, kind: int, default: int) -> tuple[Longs, Longs]:
    ticks, values = np.empty(len(events) + 1, np.int64), np.empty(len(events) + 1, np.int64)
    ticks[0], values[0] = 0, default
    count = _keep_last_per_tick(events, order, kind, ticks, values)
    return ticks[:count], values[:count]


@subkernel
def _keep_last_per_tick(events: Rows, order: Longs, kind: int, ticks: Longs, values: Longs) -> int:
    last = 0
    for place in range(len(order)):
        event = events[order[place]]
        if event.kind == kind:
            if event.tick > ticks[last]:
                last += 1
            ticks[last] = event.tick
            values[last] = event.value
    return last + 1


def to_seconds(performance: Performance, ticks: Longs) -> Floats:
    starts, microseconds = performance.tempos
    rates = microseconds / (1e6 * performance.ticks_per_quarter)
    origins = np.append(0, np.cumsum(np.diff(starts) * rates[:-1]))
    tempo = starts.searchsorted(ticks, "right") - 1
    seconds: Floats = origins[tempo] + (ticks - starts[tempo]) * rates[tempo]
    return seconds


def from_frames(performance: Performance, ticks_per_second: float) -> Performance:
    """Turn ticks of clock time into ticks of musical time, through the tempos."""
    notes, tempos, meters = performance.notes, performance.tempos, performance.meters
    ticks_per_quarter = round(ticks_per_second)  # loses no precision down to 60 quarters a minute
    scales = 1e6 * ticks_per_quarter / ticks_per_second / tempos.microseconds_per_quarter
    origins = np.concatenate([[0], np.cumsum(np.diff(tempos.ticks) * scales[:-1])])

    def convert(ticks: Longs) -> Longs:
        tempo = np.searchsorted(tempos.ticks, ticks, side="right") - 1
        exact = origins[tempo] + (ticks - tempos.ticks[tempo]) * scales[tempo]
        return np.rint(exact.clip(max=_LAST_TICK)).astype(np.int64)  # type: ignore[no-any-return]

    def convert_changes(ticks: Longs) -> tuple[Longs, Longs]:
        converted = convert(ticks)
        last_per_tick = np.flatnonzero(np.diff(converted, append=_LAST_TICK + 1))
        return converted[last_per_tick], last_per_tick

    onsets = convert(notes.ticks)
    durations = convert(notes.ticks + notes.duration_ticks) - onsets
    tempo_ticks, kept_tempos = convert_changes(tempos.ticks)
    meter_ticks, kept_meters = convert_changes(meters.ticks)
    if voicing := performance.voicing:
        voicing = voicing._replace(held_ticks=convert(notes.ticks + voicing.held_ticks) - onsets)
    marked = convert(np.array([marker.tick for marker in performance.markers], np.int64))
    texts = (marker.text for marker in performance.markers)
    return performance._replace(
        voicing=voicing,
        markers=tuple(map(Marker, marked.tolist(), texts, strict=True)),
        ticks_per_quarter=ticks_per_quarter,
        notes=Notes(notes.part_starts, onsets, notes.pitches, notes.velocities, durations),
        tempos=Tempos(tempo_ticks, tempos.microseconds_per_quarter[kept_tempos]),
        meters=Meters(
            meter_ticks, meters.numerators[kept_meters], meters.denominators[kept_meters]
        ),
    )
