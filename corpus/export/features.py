"""The `features` kind: which registers and instruments sound in each stretch of seconds."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

import numpy as np
from sqlalchemy import Connection, select

from corpus.arrays import Floats, Ints, Longs
from corpus.errors import CorpusError
from corpus.export import sounding
from corpus.export.kind import Batch, Column, Converter, Facts, Files, Kind, Row, Skipped
from corpus.export.manifest import checksum
from corpus.ingest.labels import Labels, labels_by_song, read_labels
from corpus.midi.model import Performance
from corpus.score.model import PITCH_COUNT
from corpus.store.bulk import rows_where_in
from corpus.store.schema import paths

_BLOCK_SEMITONES, _FAMILY_PROGRAMS = 4, 8
_BLOCKS, _FAMILIES = PITCH_COUNT // _BLOCK_SEMITONES, 128 // _FAMILY_PROGRAMS
_MIN_SECONDS, _MAX_SECONDS = 1, 3_600
_MAX_HOURS = 12
_MICROSECONDS = 1_000_000


@dataclass(frozen=True)
class Features(Kind):
    seconds: float = 10.0
    label_folders: Collection[str] = ()  # or names with commas between
    label_file: str | None = None
    # In the manifest, so that an export is not taken for current once the labels have changed.
    label_file_sha256: str | None = field(default=None, init=False)
    _listed: ClassVar[Labels]  # that file's content. As a field, it would be in the manifest

    def __post_init__(self) -> None:
        if not _MIN_SECONDS <= self.seconds <= _MAX_SECONDS:
            raise CorpusError(f"a window lasts {_MIN_SECONDS} to {_MAX_SECONDS:,} seconds")
        if self.label_folders and self.label_file:
            raise CorpusError("labels come from folders or from a file; give only one")
        given = self.label_folders
        names = {
            name.strip(" /") for name in (given.split(",") if isinstance(given, str) else given)
        }
        object.__setattr__(self, "label_folders", sorted(names - {""}))
        object.__setattr__(self, "seconds", float(self.seconds))
        if self.label_file:
            file = Path(self.label_file).expanduser()
            object.__setattr__(self, "_listed", read_labels(file))
            object.__setattr__(self, "label_file", os.fspath(file))
            object.__setattr__(self, "label_file_sha256", checksum(file))

    def columns(self) -> dict[str, Column]:
        return {
            "label": Column("str"),
            "start_seconds": Column("float32"),
            "pitch_blocks": Column("float32", (_BLOCKS,)),
            "instrument_families": Column("float32", (_FAMILIES,)),
            "percussion": Column("int32"),
            "pitch_classes": Column("float32", (12,)),
        }

    def look_up(self, connection: Connection, song_ids: Sequence[int]) -> Facts:
        """Each song's labels."""
        if self.label_file:
            return labels_by_song(connection, self._listed)[0]
        return self._folder_labels(connection, song_ids)

    def converter(self, files: Files) -> Converter:
        sounding.warm_up()

        def convert(batch: Batch) -> Iterator[list[Row] | Skipped]:
            for song, heard in zip(batch.songs, sounding.songs(batch), strict=True):
                found = batch.facts.get(song.id, set())
                if len(found) == 1:
                    yield self._rows(heard.performance, *found)
                else:
                    yield Skipped("several labels" if found else "no label")

        return convert

    def _folder_labels(self, connection: Connection, song_ids: Sequence[int]) -> Facts:
        """Of each of a song's paths, the innermost folder, or the innermost that was named."""
        named = {name.casefold(): name for name in self.label_folders}
        labels: dict[int, set[str]] = {song_id: set() for song_id in song_ids}
        query = select(paths.c.source_id, paths.c.path)
        for song_id, path in rows_where_in(connection, query, paths.c.source_id, song_ids):
            folders = path.replace("!/", "/").split("/")[1:-1]
            if named:
                folders = [named[f.casefold()] for f in folders if f.casefold() in named]
            labels[song_id].update(folders[-1:])
        return labels

    def _rows(self, performance: Performance, label: str) -> list[Row] | Skipped:
        notes, length = performance.notes, round(self.seconds * _MICROSECONDS)
        exact = _microseconds(
            performance, np.array([notes.ticks, notes.ticks + notes.duration_ticks])
        )
        first = exact.min()
        if exact.max() - first > _MAX_HOURS * 3_600 * _MICROSECONDS:
            return Skipped(f"longer than {_MAX_HOURS} hours")
        times = np.rint(exact - first).astype(np.int64)
        count = int(times.max()) // length
        sizes = np.diff(notes.part_starts)
        is_drum = np.repeat([part.is_drum for part in performance.parts], sizes)
        programs = np.repeat([part.program for part in performance.parts], sizes)
        weigh = _Weigher(times, np.where(is_drum, 0, notes.velocities), length, count)
        blocks = weigh(notes.pitches // _BLOCK_SEMITONES, _BLOCKS)
        families = weigh(programs // _FAMILY_PROGRAMS, _FAMILIES)
        classes = weigh(notes.pitches % 12, 12)
        hits = np.bincount(times[0, is_drum] // length, minlength=count)[:count]
        rows = [
            {
                "label": label,
                "start_seconds": (first + window * length) / _MICROSECONDS,
                "pitch_blocks": blocks[window],
                "instrument_families": families[window],
                "percussion": hits[window],
                "pitch_classes": classes[window],
            }
            for window in np.flatnonzero(blocks.any(axis=1) | (hits > 0)).tolist()
        ]
        return rows or Skipped("shorter than a window")


def _microseconds(performance: Performance, ticks: Longs) -> Floats:
    changes, tempos = performance.tempos
    per_tick = tempos / performance.ticks_per_quarter
    origins = np.append(0, np.cumsum(np.diff(changes) * per_tick[:-1]))
    tempo = changes.searchsorted(ticks, "right") - 1
    times: Floats = origins[tempo] + (ticks - changes[tempo]) * per_tick[tempo]
    return times


class _Weigher:
    """Shares of duration times velocity, at a cost that does not grow with a note's length.

    A note's start adds its velocity for the rest of its window and all later ones, and its end
    takes that away. The sums are whole numbers, so silence comes out as exactly 0.
    """

    def __init__(self, times: Longs, velocities: Ints, length: int, count: int) -> None:
        self._windows, into_window = np.divmod(times, length)
        self._rates = np.array([velocities, -velocities], np.int64)
        self._missed = self._rates * into_window
        self._length, self._count = length, count

    def __call__(self, bins: Ints, bin_count: int) -> Floats:
        places = (self._windows * bin_count + bins).ravel()
        rates, missed = np.zeros((2, self._count + 1, bin_count), np.int64)
        np.add.at(rates.ravel(), places, self._rates.ravel())
        np.add.at(missed.ravel(), places, self._missed.ravel())
        amounts = (rates.cumsum(axis=0) * self._length - missed)[:-1]
        shares: Floats = amounts / amounts.sum(axis=1, keepdims=True).clip(1)
        return shares
