"""A large collection from a small one: python -m benchmarks.varied FOLDER OUT --files 178000

Exact or transposed copies would add no patterns and no families. Each round instead bends the
scale of every song, which makes new melodies, and silences some places in its bars, which makes
new rhythms. Only note-on bytes change, so files keep their size and their oddities.
"""

import argparse
import re
import zlib
from pathlib import Path

import numba
import numpy as np

from benchmarks.commands import midi_files
from corpus.arrays import Bytes, Longs

DRUM_CHANNEL = 9
# Both are set so that patterns and families grow as `benchmarks.scale` finds in real songs.
SILENCED_SHARE = 0.04
COVER_SHARE = 0.3  # of titles in a round that keep an earlier round's scale, and join its family


@numba.njit
def _quantity(data: Bytes, at: int) -> tuple[int, int]:
    value = 0
    for size in range(4):
        value = value << 7 | data[at + size] & 0x7F
        if data[at + size] < 0x80:
            break
    return value, at + size + 1


@numba.njit
def _find_notes(data: Bytes, at: int, stop: int) -> Longs:
    """A row of place, tick and status for each note-on and note-off of a track."""
    notes, count, tick, status = np.empty((stop - at, 3), np.int64), 0, 0, 0
    while at + 10 < stop:
        delta, at = _quantity(data, at)
        tick += delta
        if data[at] >= 0xF0:
            size, at = _quantity(data, at + (2 if data[at] == 0xFF else 1))
            at += size
            continue
        if data[at] >= 0x80:
            status, at = data[at], at + 1
        if 0x80 <= status < 0xA0:
            notes[count] = at, tick, status
            count += 1
        at += 1 if 0xC0 <= status < 0xE0 else 2
    return notes[:count]


class Original:
    def __init__(self, path: Path) -> None:
        content = path.read_bytes()
        self.data = np.frombuffer(content, np.uint8)
        starts = [match.end() + 4 for match in re.finditer(b"MTrk", content)]
        stops = [*(start - 8 for start in starts[1:]), len(content)]
        tracks = [
            _find_notes(self.data, start, max(start, stop))
            for start, stop in zip(starts, stops, strict=False)
        ]
        self.places, ticks, statuses = np.concatenate([np.empty((0, 3), np.int64), *tracks]).T
        self.channels = statuses & 15
        self.sixteenths = np.rint(4 * ticks / max(1, int.from_bytes(content[12:14]))).astype(int)
        self.title = zlib.crc32(f"{path.parent.name}/{path.name.split('.')[0]}".lower().encode())

    def varied(self, round_: int) -> bytes:
        data = self.data.copy()
        random = np.random.default_rng([self.title, round_])
        scale_round = random.integers(1, round_ + 1) if random.random() < COVER_SHARE else round_
        bends = np.random.default_rng([self.title, scale_round, 1]).integers(-2, 3, 12)
        pitches = data[self.places].astype(int)
        bent = np.clip(pitches + bends[pitches % 12], 0, 127)
        data[self.places] = np.where(self.channels == DRUM_CHANNEL, pitches, bent)
        is_silenced = random.random((16, 16, 12)) < SILENCED_SHARE
        data[self.places[is_silenced[self.channels, self.sixteenths % 16, pitches % 12]] + 1] = 0
        return data.tobytes()


def write_varied(folder: Path, out: Path, file_count: int, first_round: int = 0) -> None:
    """Round 0 is the originals."""
    paths = midi_files(folder)
    for number, path in enumerate(paths[:file_count]):
        original = Original(path)
        for round_ in range(first_round, first_round + len(range(number, file_count, len(paths)))):
            target = out / f"{round_:03}" / f"{path.parent.name} {round_}" / path.name
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(original.varied(round_) if round_ else original.data.tobytes())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--files", type=int, default=178_000)
    arguments = parser.parse_args()
    write_varied(arguments.folder, arguments.out, arguments.files)
