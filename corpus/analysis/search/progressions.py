"""Where songs have a chord progression. It scans every song's chords, without Numba."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
from sqlalchemy import select

from corpus.analysis.chord_batches import Batch, chord_batches
from corpus.analysis.search.blues import BLUES, find_blues
from corpus.analysis.search.chord_text import Progression, Step, read_progression
from corpus.analysis.search.model import Place
from corpus.analysis.search.scope import Scope
from corpus.analysis.spelling import chord_name
from corpus.arrays import Bytes, Longs
from corpus.harmony.model import MODES, OCTAVE, QUALITIES
from corpus.index.triads import REST, changes, triads
from corpus.store.bulk import rows_where_in
from corpus.store.chords import BASS, KEY, QUALITY
from corpus.store.database import Database
from corpus.store.schema import packed_measures

_SLACK = 1 / 3  # of a typed chord's time


class Matches(NamedTuple):
    steps: list[Step]
    bounds: Longs  # for each, the rows where its steps begin, and the row after it
    shifts: Longs  # semitones from the typed roots up to the song's

    def where(self, kept: np.ndarray) -> Matches:
        return Matches(self.steps, self.bounds[kept], self.shifts[kept])


def find_progression(
    database: Database, text: str, scope: Scope
) -> tuple[list[tuple[int, Place]], Longs]:
    """The songs to list, and all that have it: first at the typed pitch, then the most often."""
    if BLUES.fullmatch(text):
        return find_blues(database, scope)
    progression = read_progression(text)
    counts, as_typed = np.zeros((2, len(scope.families)), np.int64)
    for batch in chord_batches(database, scope.song_ids, progression.is_timed):
        for _, bounds, shifts in _matches(batch, progression):
            owners = batch.owners(bounds[:, 0])
            np.add.at(counts, owners, 1)
            if not progression.in_key:
                as_typed[owners[shifts == 0]] = 1
    found = np.flatnonzero(counts)
    listed = scope.listed(found[np.lexsort([-counts[found], -as_typed[found]])].tolist())
    places = dict(_places(database, sorted(listed), progression))
    return [(id_, places[id_]) for id_ in listed if id_ in places], found


def _matches(batch: Batch, progression: Progression) -> Iterator[Matches]:
    codes = triads(batch.chords)
    firsts = changes(codes)
    runs = codes[firsts]
    moves = np.diff(runs >> 2) + np.uint8(OCTAVE)
    moves = np.minimum(moves, moves - np.uint8(OCTAVE))  # as % OCTAVE, but far quicker
    moves[(runs[:-1] == REST) | (runs[1:] == REST)] = OCTAVE
    for steps in progression.readings:
        places = _places_of(steps, runs, moves)
        bounds = firsts[places[:, None] + np.arange(len(steps) + 1)]
        found = Matches(steps, bounds, ((runs[places] >> 2).astype(int) - steps[0].root) % OCTAVE)
        if progression.in_key:
            for rows in (bounds[:, 1] - 1, bounds[:, -2]):
                found.shifts[batch.chords[rows, KEY] % OCTAVE != found.shifts] = -1
            found = found.where(found.shifts >= 0)
        if progression.is_timed and len(steps) > 2:
            found = found.where(_is_in_time(batch.steps_at(found.bounds), steps))
        for number, step in enumerate(steps):
            if any(chord.quality or chord.bass is not None for chord in step.chords):
                found = found.where(_is_as_stated(batch.chords, found, number, step))
        yield found


def _places_of(steps: list[Step], runs: Bytes, moves: Bytes) -> Longs:
    """The runs from which roots move as typed, with the typed thirds."""
    count = max(len(runs) - len(steps), 0)
    fits = runs[:count] != REST
    for n, step in enumerate(steps):
        if step.triad is not None:
            fits &= runs[n : n + count] & 3 == step.triad
        if n:
            fits &= moves[n - 1 : n - 1 + count] == (step.root - steps[n - 1].root) % OCTAVE
    return np.flatnonzero(fits)


def _units(times: Longs, steps: list[Step]) -> np.ndarray:
    """The time of one typed chord in each match."""
    return (times[:, -2] - times[:, 1]) / sum(len(step.chords) for step in steps[1:-1])


def _is_in_time(times: Longs, steps: list[Step]) -> np.ndarray:
    """The first and the last chord may last longer than typed."""
    typed = np.array([len(step.chords) for step in steps])
    units = _units(times, steps)
    excess = np.diff(times) / units[:, None] - typed
    excess[:, 1:-1] = -abs(excess[:, 1:-1])
    return np.asarray(excess.min(axis=1) >= -_SLACK)


def _is_as_stated(chords: Bytes, found: Matches, number: int, step: Step) -> np.ndarray:
    """Whether the step's run has its sevenths and inversions, in their order."""
    rows, ends = found.bounds[:, number].copy(), found.bounds[:, number + 1]
    for chord, _ in groupby(step.chords):
        seeking = np.flatnonzero(rows < ends)
        rows[rows == ends] += 1
        while len(seeking):
            here = chords[rows[seeking]]
            fits = np.ones(len(seeking), bool)
            if chord.quality:
                fits &= here[:, QUALITY] == QUALITIES.index(chord.quality)
            if chord.bass is not None:
                fits &= here[:, BASS] == (chord.bass + found.shifts[seeking]) % OCTAVE
            rows[seeking] += 1
            seeking = seeking[~fits]
            is_over = rows[seeking] == ends[seeking]
            rows[seeking[is_over]] += 1
            seeking = seeking[~is_over]
    return rows <= ends


def _places(
    database: Database, song_ids: list[int], progression: Progression
) -> Iterator[tuple[int, Place]]:
    for batch in chord_batches(database, song_ids, with_starts=True):
        barlines = _barlines(database, batch.song_ids.tolist())
        found = sorted(
            (id_, not progression.in_key and shift != 0, times, bounds, shift)
            for each in _matches(batch, progression)
            for id_, times, bounds, shift in zip(
                batch.owners(each.bounds[:, 0]).tolist(),
                _extents(batch, each, progression).tolist(),
                each.bounds.tolist(),
                each.shifts.tolist(),
                strict=True,
            )
        )
        for id_, group in groupby(found, lambda match: match[0]):
            _, _, times, bounds, shifts = zip(*group, strict=True)
            spans = np.searchsorted(barlines.get(id_, []), np.array(times), "right") - 1
            names = (
                chord_name(root, QUALITIES[quality], bass, key % OCTAVE, MODES[key // OCTAVE])
                for root, quality, bass, key in batch.chords[bounds[0][:-1]].tolist()
            )
            semitones = None if progression.in_key else (shifts[0] + 5) % OCTAVE - 5
            pairs = [(first, last) for first, last in spans.tolist()]
            yield id_, Place(1.0, semitones, None, None, pairs, " ".join(names))


def _extents(batch: Batch, found: Matches, progression: Progression) -> Longs:
    """The first and last step of each match, without what outlasts a timed query."""
    times = batch.steps_at(found.bounds)
    if progression.is_timed and len(found.steps) > 2:
        units = _units(times, found.steps)
        first, last = (len(found.steps[end].chords) * units.astype(int) for end in (0, -1))
        times[:, 0] = np.maximum(times[:, 0], times[:, 1] - first)
        times[:, -1] = np.minimum(times[:, -1], times[:, -2] + last)
    return np.column_stack([times[:, 0], times[:, -1] - 1])


def _barlines(database: Database, song_ids: list[int]) -> dict[int, list[int]]:
    song_id, measure, start = packed_measures.c["song_id", "measure", "start_step"]
    query = select(song_id, start).order_by(song_id, measure)
    with database.read() as connection:
        rows = groupby(rows_where_in(connection, query, song_id, song_ids), lambda row: row[0])
        return {id_: [row[1] for row in group] for id_, group in rows}
