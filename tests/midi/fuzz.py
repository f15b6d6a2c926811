"""Read damaged copies of files: `python -m tests.midi.fuzz COUNT FILE...`.

Run it with NUMBA_BOUNDSCHECK=1, so that a kernel that leaves its array raises an error.
"""

import random
import sys
from pathlib import Path

import numpy as np

from corpus.errors import RejectedFile
from corpus.midi.reader import read_midi

SNIPPETS = [
    b"MTrk",
    b"MThd\0\0\0\6",
    b"\xff" * 9,
    b"\0\xff\x2f\0",
    b"\0\xff\x21\1\xff",
    b"\0\xff\x51\3\0\0\1",
    b"\0\xff\x03\3\xff\xfe\xed",
    b"\0\xf0\x0a\x41\x10\x42\x12\x40\x11\x15\1\0\xf7",
    b"\0\xf0\x08\x43\x10\x4c\0\0\x7e\0\xf7",
]


def mutate(original, rng):
    data = bytearray(original)
    for _ in range(rng.choice([1, 1, 2, 5, 30])):
        # The header and the ends of the file are where a slip costs most.
        size = len(data)
        at = max(
            0, rng.choice([rng.randint(8, 24), size - rng.randint(0, 8), rng.randint(0, size)])
        )
        match rng.randrange(8):
            case 0 | 1 | 2:
                data[at : at + 1] = rng.randbytes(1)
            case 3:
                data[at:at] = rng.randbytes(rng.randint(1, 4))
            case 4 | 5:
                data[at:at] = rng.choice(SNIPPETS)
            case 6:
                del data[at : at + rng.randint(1, 4)]
            case 7:
                del data[rng.randint(0, size) :]
    return bytes(data)


def check_promises(performance):
    """What the model's types promise to the later stages."""
    notes, tempos, meters = performance.notes, performance.tempos, performance.meters
    assert performance.ticks_per_quarter > 0
    assert len(notes.part_starts) == len(performance.parts) + 1
    assert (np.diff(notes.part_starts) > 0).all()
    assert notes.part_starts[-1] == len(notes.ticks)
    assert np.isin(np.flatnonzero(np.diff(notes.ticks) < 0) + 1, notes.part_starts).all()
    assert notes.ticks.min() >= 0 and notes.duration_ticks.min() >= 0
    assert notes.pitches.min() >= 0 and notes.pitches.max() <= 127
    assert notes.velocities.min() >= 1 and notes.velocities.max() <= 127
    for ticks in (tempos.ticks, meters.ticks):
        assert ticks[0] == 0 and (np.diff(ticks) > 0).all()
    assert tempos.microseconds_per_quarter.min() > 0 and meters.numerators.min() > 0
    assert set(meters.denominators.tolist()) <= {1, 2, 4, 8, 16, 32, 64}
    for part in performance.parts:
        assert 0 <= part.program <= 127 and b"\0" not in part.name.encode()


def main(count, paths):
    originals = [Path(path).read_bytes() for path in paths]
    read = 0
    for seed in range(count):
        try:
            check_promises(read_midi(mutate(originals[seed % len(paths)], random.Random(seed))))
            read += 1
        except RejectedFile:
            pass
        except Exception as error:
            error.add_note(f"seed {seed}, {paths[seed % len(paths)]}")
            raise
    print(read)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
