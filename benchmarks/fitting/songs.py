"""Songs to fit and to test on, and ways to alter them."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from corpus.arrays import Bools
from corpus.errors import CorpusError
from corpus.midi.model import Notes, Performance
from corpus.midi.reader import read_midi
from corpus.score.transcribe import transcribe


def is_held_out(path: Path) -> bool:
    """A quarter of the artists, whose folders hold their songs, are never fitted or tuned on."""
    return zlib.crc32(path.parent.name.encode(errors="replace")) % 4 == 0


def read_songs(folder: Path, held_out: bool | None) -> Iterator[tuple[Path, Performance]]:
    """The files that can be transcribed: of the held-out artists, the others, or (None) all."""
    for path in sorted(folder.rglob("*.mid")):
        if held_out in (None, is_held_out(path)):
            try:
                performance = read_midi(path.read_bytes())
                transcribe(performance)
            except CorpusError:
                continue
            yield path, performance


def some_chorales(folder: Path) -> list[Performance]:
    """Every fourth one, which leaves the rest to test on."""
    return [performance for _, performance in read_songs(folder, held_out=None)][::4]


def parts_named(performance: Performance, pattern: str) -> list[int]:
    return [
        index
        for index, part in enumerate(performance.parts)
        if not part.is_drum and re.search(pattern, part.name, re.IGNORECASE)
    ]


def note_parts(performance: Performance) -> np.ndarray:
    return np.repeat(np.arange(len(performance.parts)), np.diff(performance.notes.part_starts))


def keep_notes(performance: Performance, wanted: Bools) -> Performance:
    """Drop the other notes, and the parts that are left with none."""
    kept, sizes = np.unique(note_parts(performance)[wanted], return_counts=True)
    starts = np.append(0, sizes.cumsum()).astype(np.int32)
    return performance._replace(
        parts=tuple(performance.parts[part] for part in kept),
        notes=Notes(starts, *(column[wanted] for column in performance.notes[1:])),
    )


def with_notes(performance: Performance, **columns: np.ndarray) -> Performance:
    return performance._replace(notes=performance.notes._replace(**columns))


def with_parts(performance: Performance, **fields: int | str) -> Performance:
    parts = tuple(part._replace(**fields) for part in performance.parts)  # type: ignore[arg-type]
    return performance._replace(parts=parts)


def transposed(performance: Performance, semitones: int) -> Performance:
    pitched = np.array([not part.is_drum for part in performance.parts])[note_parts(performance)]
    pitches = np.clip(performance.notes.pitches + semitones * pitched, 0, 127)
    return with_notes(performance, pitches=pitches.astype(np.int32))


def some_quarters(performance: Performance, start: int, count: int) -> Bools:
    quarters = performance.notes.ticks / performance.ticks_per_quarter + 1 / 8
    return (start <= quarters) & (quarters < start + count)


def delayed(performance: Performance, beats: int) -> Performance:
    """The notes come later, while the time signatures stay."""
    ticks = performance.notes.ticks + beats * performance.ticks_per_quarter
    return with_notes(performance, ticks=ticks)


def jittered(performance: Performance, quarters: float, random: np.random.Generator) -> Performance:
    """Each onset moves by itself, uniformly by up to so much, at ten times the resolution."""
    notes, tempos, meters = performance.notes, performance.tempos, performance.meters
    resolution = 10 * performance.ticks_per_quarter
    reach = int(quarters * resolution)
    ticks = np.maximum(10 * notes.ticks + random.integers(-reach, reach + 1, len(notes.ticks)), 0)
    order = np.lexsort((ticks, note_parts(performance)))
    columns = ticks, notes.pitches, notes.velocities, 10 * notes.duration_ticks
    return performance._replace(
        ticks_per_quarter=resolution,
        notes=Notes(notes.part_starts, *(column[order] for column in columns)),
        tempos=tempos._replace(ticks=10 * tempos.ticks),
        meters=meters._replace(ticks=10 * meters.ticks),
    )
