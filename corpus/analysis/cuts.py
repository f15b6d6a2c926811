"""How much would be reused if cells were cut at chord changes, and not at barlines."""

from collections.abc import Iterator

import numpy as np
from sqlalchemy import select

from corpus.analysis.chord_batches import chord_batches
from corpus.analysis.repetition import share
from corpus.arrays import Longs
from corpus.index.runner import read_current
from corpus.index.triads import changes, triads
from corpus.score.model import DRUMS, PITCH_COUNT, ROLES, Score
from corpus.store.blobs import stream_ids
from corpus.store.database import Database
from corpus.store.filters import SongFilter
from corpus.store.query import Rows
from corpus.store.schema import songs

SAMPLE_SIZE = 100
CUTS = ("barlines", "chords", "both")


def cuts(database: Database, song_filter: SongFilter) -> Rows:
    """The sample is the songs with the lowest MD5s, as for `gains`."""
    from corpus.tokenizer.decoder import decode

    with read_current(database) as connection:
        query = select(songs.c.id).where(song_filter.condition()).order_by(songs.c.md5)
        song_ids = sorted(connection.scalars(query.limit(SAMPLE_SIZE)))
    times = dict(_chord_changes(database, song_ids))
    counts = np.zeros((len(CUTS), 5, len(ROLES)), np.int64)
    for song_id, ids in stream_ids(database, [*times]):
        score = decode(ids)
        barlines = score.measure_starts().astype(np.int64)
        choices = barlines, times[song_id], np.union1d(barlines, times[song_id])
        counts += [count_reuse(score, bounds) for bounds in choices]
    by_role = {role: counts[..., place] for place, role in enumerate(ROLES) if place != DRUMS}
    rows = [
        (role, cut, cells, share(notes, cells), *(share(each, notes) for each in reused))
        for role, table in {"all": counts.sum(axis=-1), **by_role}.items()
        for cut, (cells, notes, *reused) in zip(CUTS, table.tolist(), strict=True)
    ]
    shares = ("pattern_share", "bag_share", "repeat_share")
    return Rows(("role", "cut", "cell_count", "notes_per_cell", *shares), rows)


def count_reuse(score: Score, bounds: Longs) -> Longs:
    """By role: pitched cells, their notes, and the notes of those whose channel had their pattern,
    their pitches, or both at once before. The bounds are the steps at which cells begin."""
    onsets = score.onsets()
    times = score.measure_starts()[onsets.measures] + onsets.steps
    spans = bounds.searchsorted(times, "right") - 1
    kept = score.roles[onsets.channels] != DRUMS
    places = (onsets.channels.astype(np.int64) * len(bounds) + spans)[kept]
    tones, tone_of_note = np.unique(
        places * PITCH_COUNT + onsets.pitches[kept], return_inverse=True
    )
    cells, firsts, cell_of_tone = np.unique(
        tones // PITCH_COUNT, return_index=True, return_inverse=True
    )
    cell_of_note, channels = cell_of_tone[tone_of_note], cells // len(bounds)
    ranks = tone_of_note - firsts[cell_of_note]
    patterns = _digests(cell_of_note, (times - bounds[spans])[kept] * PITCH_COUNT + ranks, channels)
    bags = _digests(cell_of_tone, tones % PITCH_COUNT, channels)
    sizes = np.bincount(cell_of_note)
    reused = (sizes * _is_repeated(each) for each in (patterns, bags, patterns + 3 * bags))
    roles = score.roles[channels]
    return np.array([np.bincount(roles, each, len(ROLES)) for each in (None, sizes, *reused)], int)


def _digests(cells: Longs, values: Longs, channels: Longs) -> np.ndarray:
    """A hash of each cell's channel and set of values."""
    mixed = (values << 10 | channels[cells]).astype(np.uint64) + np.uint64(1)
    for _ in range(3):
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    digests = np.zeros(len(channels), np.uint64)
    np.add.at(digests, cells, mixed)
    return digests


def _is_repeated(values: np.ndarray) -> np.ndarray:
    repeated = np.ones(len(values), bool)
    repeated[np.unique(values, return_index=True)[1]] = False
    return repeated


def _chord_changes(database: Database, song_ids: list[int]) -> Iterator[tuple[int, Longs]]:
    for batch in chord_batches(database, song_ids, with_starts=True):
        rows = changes(triads(batch.chords))
        owners, steps = batch.owners(rows), batch.steps_at(rows)
        for song_id in batch.song_ids.tolist():
            yield song_id, np.union1d([0], steps[owners == song_id])
