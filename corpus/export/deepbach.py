"""The `deepbach` kind: four voices in sixteenths, as symbols, with metadata for each step."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from corpus.arrays import Bools, Ints, Longs
from corpus.beat.grid import Gridded, find_grid
from corpus.convert import read_performance
from corpus.errors import CorpusError
from corpus.export import sounding
from corpus.export.kind import Batch, Column, Converter, Files, Kind, Row, Skipped
from corpus.export.playback import (
    END,
    HOLD,
    REST,
    SILENCE,
    SIXTEENTHS,
    START,
    SYMBOLS,
    VOICES,
    ChoraleVocabulary,
)
from corpus.export.selection import Song
from corpus.pool import parallel_map
from corpus.progress import Progress
from corpus.score.model import PITCH_COUNT
from corpus.store.bulk import chunks

_VOCABULARY = "vocabulary.json"
_MOST_LOST = 0.1  # of a voice's notes
_SONGS_PER_TASK = 512
_HALF_NOTE = 2 * SIXTEENTHS


class _Chorale(NamedTuple):
    lines: sounding.VoiceGrid
    ticks: Longs
    key: str
    tempo: int

    def ranges(self) -> Longs:
        """The lowest pitch of each voice, and the highest."""
        pitches = self.lines.pitches
        lowest = pitches.min(axis=0, where=pitches != SILENCE, initial=PITCH_COUNT)
        return np.array([lowest, pitches.max(axis=0)], np.int64)


@dataclass(frozen=True)
class DeepBach(Kind):
    notes_per_shard: ClassVar = 200_000

    def columns(self) -> dict[str, Column]:
        return {
            "tempo": Column("int16"),
            "transposition": Column("int8"),
            "symbols": Column("uint8", (None, len(VOICES))),
            **{name: Column("uint8", (None,)) for name in ("tick", "fermata", "key")},
        }

    @property
    def learns(self) -> bool:
        return True

    def fit(self, train: Batch, jobs: int | None, progress: Progress) -> Files:
        def find_ranges(songs: Sequence[Song]) -> list[Longs]:
            found = map(_four_part, sounding.songs(replace(train, songs=songs)))
            return [each.ranges() for each in found if isinstance(each, _Chorale)]

        sounding.warm_up()
        parts = parallel_map(find_ranges, chunks(train.songs, _SONGS_PER_TASK), jobs)
        ranges = np.array([each for part in parts for each in part])
        if not len(ranges):
            raise CorpusError("no train song is four single lines; ingest some chorales")
        limits = zip(ranges[:, 0].min(axis=0), ranges[:, 1].max(axis=0), strict=True)
        vocabulary = [[*SYMBOLS, *range(low, high + 1)] for low, high in limits]
        return {_VOCABULARY: json.dumps(vocabulary).encode()}

    def converter(self, files: Files) -> Converter:
        sounding.warm_up()
        limits = _limits(json.loads(files[_VOCABULARY]))

        def convert(batch: Batch) -> Iterator[list[Row] | Skipped]:
            for found in map(_four_part, sounding.songs(batch)):
                is_train = batch.split == "train"
                yield found if isinstance(found, Skipped) else _versions(found, limits, is_train)

        return convert


def read_soprano(midi: str | os.PathLike[str] | bytes, vocabulary: ChoraleVocabulary) -> Row:
    """A file's highest voice as a `deepbach` row, with the other three holding, to be harmonised.

    It is transposed only if it must be, by the least that fits it into the soprano's range.
    """
    performance = read_performance(midi)
    chorale = _chorale(find_grid(performance)) if sounding.voice_count(performance) else None
    if chorale is None:
        raise CorpusError(f"a melody needs pitched notes, within {sounding.MAX_STEPS:,} sixteenths")
    pitches, onsets, first_step, lost = chorale.lines
    top = sounding.VoiceGrid(pitches[:, :1], onsets[:, :1], first_step, lost[:1])
    versions = _versions(chorale._replace(lines=top), _limits(vocabulary[:1]), True)
    if isinstance(versions, Skipped):
        raise CorpusError("the melody spans more than the export's sopranos; narrow it")
    row = min(versions, key=lambda each: abs(each["transposition"]))
    row["symbols"] = np.pad(row["symbols"], [(0, 0), (0, len(VOICES) - 1)], constant_values=HOLD)
    row["symbols"][[0, -1]] = [[START], [END]]
    return row


def _limits(vocabulary: ChoraleVocabulary) -> Longs:
    return np.array([(words[len(SYMBOLS)], words[-1]) for words in vocabulary]).T


def _four_part(song: Gridded) -> _Chorale | Skipped:
    count = sounding.voice_count(song.performance)
    if count != len(VOICES):
        return Skipped(f"{'fewer' if count < len(VOICES) else 'more'} than four voices")
    chorale = _chorale(song)
    if chorale is None:
        return sounding.TOO_LONG
    _, onsets, _, lost = chorale.lines
    if (lost > _MOST_LOST * (lost + onsets.sum(axis=0))).any():
        return Skipped("a voice has chords, or moves faster than sixteenths")
    return chorale


def _chorale(song: Gridded) -> _Chorale | None:
    performance, written, _ = song
    spans = sounding.to_spans(performance, written, SIXTEENTHS)
    lines = sounding.to_lines(spans, written.score.roles)
    if lines is None:
        return None
    steps = np.arange(len(lines.pitches)) + lines.first_step
    barlines = sounding.barlines(written, SIXTEENTHS)
    origins = barlines[barlines.searchsorted(steps, "right") - 1]
    if written.traits.barline_shift:  # a pickup counts back from the barline after it
        origins = origins.clip(barlines[1] if len(barlines) > 1 else 0)
    ticks = (steps - origins) % SIXTEENTHS + 1
    return _Chorale(lines, ticks, str(written.traits.key), written.score.tempo)


def _versions(chorale: _Chorale, limits: Longs, transposes: bool) -> list[Row] | Skipped:
    """A row for each transposition that keeps the voices within limits, or the original alone."""
    room = limits - chorale.ranges()
    shifts = [s for s in range(room[0].max(), room[1].min() + 1) if transposes or s == 0]
    if not shifts:
        return Skipped("a voice leaves the range that it has in train")
    pitches, onsets, _, _ = chorale.lines
    falls_silent = (pitches == SILENCE) & (np.diff(pitches, axis=0, prepend=0) != 0)
    symbols = np.where(onsets, pitches - limits[0] + len(SYMBOLS), REST * falls_silent)
    symbols = _framed(symbols, START, END)
    is_note = _framed(onsets, 0, 0)
    ticks = _framed(chorale.ticks, 0, 0)
    fermatas = _framed(_fermatas(pitches[:, 0], onsets[:, 0]), 0, 0)
    return [
        {
            "tempo": chorale.tempo,
            "transposition": shift,
            "symbols": symbols + shift * is_note,
            "tick": ticks,
            "fermata": fermatas,
            "key": (ticks > 0) * _key_number(chorale.key, shift),
        }
        for shift in shifts
    ]


def _key_number(key: str, shift: int) -> int:
    """1 to 12 for C major up to B major, and 13 to 24 for the minors."""
    name, mode = key.split()
    tonic = "C D EF G A B".index(name[0]) + name.count("#") - name.count("b")
    return 1 + (tonic + shift) % 12 + 12 * (mode == "minor")


def _framed(steps: Longs | Bools, first: int, last: int) -> Longs:
    framed = np.empty((len(steps) + 2, *steps.shape[1:]), np.int64)
    framed[0], framed[1:-1], framed[-1] = first, steps, last
    return framed


def _fermatas(pitches: Ints, onsets: Bools) -> Bools:
    """The steps of the soprano notes that seem to end a phrase.

    The other voices have no say, so that a melody alone gets the same, and gives nothing away.
    """
    notes = np.where(pitches == SILENCE, 0, onsets.cumsum())  # from 1, and 0 in a rest
    lengths = np.bincount(notes)[1:]
    rests = np.diff(np.flatnonzero(onsets), append=len(pitches) + SIXTEENTHS) - lengths
    is_long = (lengths >= _HALF_NOTE) & (lengths > np.quantile(lengths, 0.75, method="lower"))
    has_fermata: Bools = np.append(False, is_long | (rests >= SIXTEENTHS))[notes]
    return has_fermata
