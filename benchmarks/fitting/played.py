"""Music that is off its file's grid, and whose beats are known."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corpus.arrays import Bools, Floats
from corpus.beat.timeline import sounds_in_seconds
from corpus.midi.model import Meters, Notes, Performance, Tempos
from corpus.midi.reader import read_midi

_TICKS_PER_SECOND = 960


class Played(NamedTuple):
    performance: Performance
    beats: Floats  # in seconds
    is_downbeat: Bools


def read_played(table: Path, held_out: bool) -> Iterator[Played]:
    """The files of a table of `path,seconds,is_downbeat`. Every fourth number is held out."""
    rows = defaultdict(list)
    with table.open() as file:
        for row in csv.DictReader(file):
            rows[row["path"]].append((float(row["seconds"]), int(row["is_downbeat"])))
    for path, beats in rows.items():
        if (int(Path(path).stem) % 4 == 0) == held_out:
            seconds, flags = np.array(beats).T
            performance = read_midi((table.parent / path).read_bytes(), voicing=True)
            yield Played(performance, seconds, flags > 0)


def replay(
    performance: Performance, marks: Floats, random: np.random.Generator
) -> tuple[Performance, Floats]:
    """As a band would play it into a file that says 4/4 at 120, and where the marks then fall.

    The tempo is 0.9 to 1.1 times the original. It drifts by 3% (one standard deviation), turning
    every 5 to 15 seconds, and each onset is scattered by 8 ms. Marks are in seconds.
    """
    sounds, notes = sounds_in_seconds(performance), performance.notes
    clock = np.arange(0, sounds.starts.max() + 60, 0.1)
    turns = np.cumsum(random.uniform(5, 15, len(clock) // 50 + 2)) - 15
    drift = np.interp(clock, turns, random.normal(size=len(turns)))
    speed = random.uniform(0.9, 1.1) * (1 + 0.03 * (drift - drift.mean()) / drift.std())
    played = random.uniform(0, 1) + np.cumsum(0.1 / speed)
    starts, ends, marks = (np.interp(t, clock, played) for t in (sounds.starts, sounds.ends, marks))
    ticks = np.rint(_TICKS_PER_SECOND * (starts + random.normal(0, 0.008, len(starts))))
    ticks = ticks.clip(0).astype(np.int64)
    durations = np.rint(_TICKS_PER_SECOND * (ends - starts)).astype(np.int64)
    order = np.lexsort(
        (ticks, np.repeat(range(len(performance.parts)), np.diff(notes.part_starts)))
    )
    columns = (column[order] for column in (ticks, notes.pitches, notes.velocities, durations))
    zero, four = np.zeros(1, np.int64), np.full(1, 4, np.int32)
    tempos, meters = Tempos(zero, zero + 500_000), Meters(zero, four, four)
    notes = Notes(notes.part_starts, *columns)
    return Performance(_TICKS_PER_SECOND // 2, performance.parts, notes, tempos, meters), marks
