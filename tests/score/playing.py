"""Small performances. A note is (quarter, pitch) or (quarter, pitch, length in quarters)."""

import numpy as np

from corpus.midi.model import Meters, Notes, Part, Performance, Tempos

PROGRESSION = [(48, (60, 64, 67)), (45, (60, 64, 69)), (41, (60, 65, 69)), (43, (59, 62, 67))]
TUNE = [
    [(0, 72, 1), (1, 74, 0.5), (1.5, 76, 0.5), (2, 79, 1.5)],
    [(0, 81, 1), (1, 79, 1), (2, 76, 1.5), (3.5, 74, 0.5)],
    [(0, 72, 1.5), (1.5, 74, 0.5), (2, 77, 1), (3, 76, 1)],
    [(0, 74, 3)],
]


def part(notes, program=0, name="", drums=False):
    return sorted((*note, 0.2)[:3] for note in notes), program, name, drums


def play(*parts, meters=((0, 4, 4),), tempos=((0, 120),), resolution=480):
    def ticks(quarters):
        return np.rint(np.multiply(quarters, resolution)).astype(np.int64)

    times, pitches, lengths = np.array([note for notes, *_ in parts for note in notes]).T
    meters, tempos = np.array(meters).T, np.array(tempos).T
    return Performance(
        resolution,
        tuple(
            Part(track, 0, 9 if drums else track % 9, program, drums, name)
            for track, (_, program, name, drums) in enumerate(parts)
        ),
        Notes(
            np.cumsum([0] + [len(notes) for notes, *_ in parts], dtype=np.int32),
            ticks(times).clip(0),
            pitches.astype(np.int32),
            np.full(len(times), 90, np.int32),
            ticks(lengths),
        ),
        Tempos(ticks(tempos[0]), np.rint(60e6 / tempos[1]).astype(np.int64)),
        Meters(ticks(meters[0]), meters[1].astype(np.int32), meters[2].astype(np.int32)),
    )


def looped(bars, count, start=0):
    return [
        (start + 4 * bar + time, *rest)
        for bar in range(count)
        for time, *rest in bars[bar % len(bars)]
    ]


def melody(count=8, start=0, **options):
    return part(looped(TUNE, count, start), **options)


def bass(count=8, start=0, **options):
    bars = [[(beat, root - 12, 0.9) for beat in range(4)] for root, _ in PROGRESSION]
    return part(looped(bars, count, start), **options)


def chords(count=8, start=0, **options):
    bars = [[(beat, pitch, 2) for beat in (0, 2) for pitch in chord] for _, chord in PROGRESSION]
    return part(looped(bars, count, start), **options)


def drums(count=8, start=0):
    bar = [(0, 36), (1, 38), (2, 36), (3, 38), *((eighth / 2, 42) for eighth in range(8))]
    return part(looped([bar], count, start), drums=True)


def band(count=8, start=0):
    return [each(count, start) for each in (melody, chords, bass, drums)]


def times_of(score, channel=0):
    """A channel's onsets, in steps from the start of the song."""
    measures, channels, steps, _ = score.onsets()
    return (score.measure_starts()[measures] + steps)[channels == channel].tolist()
