"""How a song repeats itself, counted from its cells. docs/statistics.md has the definitions."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import Table

from corpus.arrays import Ints, Longs
from corpus.index.fingerprints import (
    UNSEEN,
    Fingerprints,
    Memo,
    combine,
    exchange,
    new_memo,
    slot_of,
    song_prints,
)
from corpus.index.model import EncodedSong
from corpus.kernel import kernel, subkernel, wrapping
from corpus.kernel.arrays import zeros
from corpus.score.model import DRUMS, Score
from corpus.store import tallies as t
from corpus.store.bulk import Columns
from corpus.store.schema import song_tallies
from corpus.tokenizer.model import KINDS, Cells, References

_SOURCES_TRIED = 16
_LONGEST_SPAN = t.SPAN_FLOORS[-1]
_SPAN_BINS = np.searchsorted(t.SPAN_FLOORS, np.arange(_LONGEST_SPAN + 1), "right") - 1
_DOUBLE_REFERENCE = KINDS.index("double")
_HEARD_BEFORE = 1 << t.REPEAT | 1 << t.DOUBLE | 1 << t.DIAGONAL
_SHARED_BY_CHANNELS = 1 << 20
_CELLS, _COVERED_CELLS, _REFERENCES = t.CELLS.start, t.COVERED_CELLS.start, t.REFERENCES.start
_DISTANCES, _LENGTHS = t.DISTANCES.start, t.LENGTHS.start
_REFERENCE_DISTANCES, _REFERENCE_LENGTHS = t.REFERENCE_DISTANCES.start, t.REFERENCE_LENGTHS.start
_DOUBLED_OCTAVES, _DOUBLED_ROLES = t.DOUBLED_OCTAVES.start, t.DOUBLED_ROLES.start
_RELATION_COUNT, _COVER_COUNT = t.CELLS.shape[0], t.COVERED_CELLS.shape[0]
_UNISON = t.INTERVALS.start + t.WIDEST_INTERVAL


def rows(batch: Sequence[EncodedSong]) -> dict[Table, Columns]:
    counts = np.array([*map(_tally_song, batch)])
    ids = np.array([song.id for song in batch])
    return {song_tallies: {"song_id": ids, **dict(zip(t.COLUMNS, counts.T, strict=True))}}


def _tally_song(song: EncodedSong) -> Longs:
    return _tally(song.score, song.encoding.cells, song.encoding.references, song.once(song_prints))


@kernel
def _tally(score: Score, cells: Cells, references: References, prints: Fingerprints) -> Longs:
    counts, rows = zeros(t.WIDTH, np.int64), zeros((3, len(prints.notes)), np.int32)
    # Per cell: a bit for each relation, a bit for each kind of reference, and its last equal.
    relations, covers, equals = rows[0], rows[1], rows[2]
    size, width = len(cells.channels), len(score.roles)
    _relate_in_channels(score, cells, prints, new_memo(3 * size), relations, equals)
    _relate_across_channels(
        score, prints, new_memo(size + len(relations) // width), relations, counts
    )
    _find_transpositions(score, prints, new_memo(2 * size), relations, counts)
    _find_partial_repeats(score, prints, relations)
    _count_passages(width, prints.notes, equals, counts)
    _count_references(width, references, covers, counts)
    _count_cells(score.roles, cells, relations, _RELATION_COUNT, t.ANY, counts[_CELLS:])
    _count_cells(score.roles, cells, covers, _COVER_COUNT, t.ANY_COVER, counts[_COVERED_CELLS:])
    return counts


@subkernel
def _relate_in_channels(
    score: Score, cells: Cells, prints: Fingerprints, memo: Memo, relations: Ints, equals: Ints
) -> None:
    width = len(score.roles)
    for place in range(len(cells.channels)):
        channel = int(cells.channels[place])
        cell = cells.measures[place] * width + channel
        equal = equals[cell] = exchange(memo, combine(prints.notes[cell], channel), cell)
        pattern = exchange(memo, combine(cells.pattern_ids[place], channel), cell)
        bag = exchange(memo, combine(cells.bag_ids[place], channel), cell)
        relations[cell] = (
            1 << t.ALL
            | (equal != UNSEEN) << t.REPEAT
            | (equal != UNSEEN and equal == cell - width) << t.RIFF
            | (pattern != UNSEEN) << t.PATTERN
            | (bag != UNSEEN and score.roles[channel] != DRUMS) << t.HARMONY
        )


@subkernel
def _relate_across_channels(
    score: Score, prints: Fingerprints, memo: Memo, relations: Ints, counts: Longs
) -> None:
    """Find doublings, diagonal repeats and repeats of whole measures."""
    width = len(score.roles)
    for first in range(0, len(relations), width):
        whole = 0
        for cell in range(first, first + width):
            whole = combine(whole, prints.notes[cell])
            role = score.roles[cell - first]
            if prints.notes[cell] == 0 or role == DRUMS:
                continue
            pitch = score.pitches[score.cell_starts[cell]]
            source = exchange(memo, combine(prints.shapes[cell], pitch % 12), cell)
            if source >= first:
                relations[cell] |= 1 << t.DOUBLE | _SHARED_BY_CHANNELS
                octave = (pitch - score.pitches[score.cell_starts[source]]) // 12
                octave = min(max(octave, t.LOWEST_OCTAVE), t.HIGHEST_OCTAVE) - t.LOWEST_OCTAVE
                counts[_DOUBLED_OCTAVES + role * t.OCTAVE_COUNT + octave] += 1
                counts[_DOUBLED_ROLES + role * t.ROLE_COUNT + score.roles[source - first]] += 1
            elif source != UNSEEN and (
                (cell - source) % width or relations[source] & _SHARED_BY_CHANNELS
            ):
                relations[cell] |= _SHARED_BY_CHANNELS | (~relations[cell] >> t.REPEAT & 1) << (
                    t.DIAGONAL
                )
        if exchange(memo, whole, first) != UNSEEN:
            for cell in range(first, first + width):
                relations[cell] |= 1 << t.MEASURE


@subkernel
def _find_transpositions(
    score: Score, prints: Fingerprints, memo: Memo, relations: Ints, counts: Longs
) -> None:
    """Phrases that a channel has played before, but only at another pitch."""
    width = len(score.roles)
    span = t.PHRASE_MEASURES * width
    channel = -1
    for cell in range(len(relations) - span + width):
        channel = channel + 1 if channel + 1 < width else 0
        if score.roles[channel] == DRUMS:
            continue
        # Phrases are remembered late, so that none is compared with one that it overlaps.
        for start in (cell - span, cell):
            shape = _phrase_shape(score, prints, start, channel) if start >= 0 else 0
            if shape == 0:
                continue
            pitch = score.pitches[score.cell_starts[start]]
            moved, exact = slot_of(memo, shape), slot_of(memo, combine(shape, pitch))
            if start < cell:
                memo.values[moved] = memo.values[exact] = pitch
            elif memo.values[moved] != UNSEEN and memo.values[exact] == UNSEEN:
                interval = pitch - memo.values[moved]
                counts[_UNISON + min(max(interval, -t.WIDEST_INTERVAL), t.WIDEST_INTERVAL)] += 1
                for member in range(cell, cell + span, width):
                    relations[member] |= 1 << t.TRANSPOSE


@subkernel
def _phrase_shape(score: Score, prints: Fingerprints, start: int, channel: int) -> int:
    """A hash that holds in any key, or 0 if one of the phrase's cells is silent."""
    shape, width = channel, len(score.roles)
    for measure in range(t.PHRASE_MEASURES):
        cell = start + measure * width
        if prints.shapes[cell] == 0:
            return 0
        rise = score.pitches[score.cell_starts[cell]] - score.pitches[score.cell_starts[start]]
        shape = combine(shape, wrapping.plus(prints.shapes[cell], rise))
    return shape


@subkernel
def _find_partial_repeats(score: Score, prints: Fingerprints, relations: Ints) -> None:
    width = len(score.roles)
    for cell in range(len(relations)):
        if prints.notes[cell] == 0 or relations[cell] & _HEARD_BEFORE:
            continue
        for source in range(cell - width, max(cell - t.PARTIAL_REACH * width, 0) - 1, -width):
            if _share_most_notes(score, prints, cell, source):
                relations[cell] |= 1 << t.PARTIAL
                break


@subkernel
def _share_most_notes(score: Score, prints: Fingerprints, cell: int, source: int) -> bool:
    """Whether three quarters of each cell's notes are also in the other."""
    ours, our_stop = score.cell_starts[cell], score.cell_starts[cell + 1]
    theirs, their_stop = score.cell_starts[source], score.cell_starts[source + 1]
    needed = (3 * max(our_stop - ours, their_stop - theirs) + 3) // 4
    # Each bit that only our sketch has stands for a note that only we have.
    spare, unmatched = our_stop - ours - needed, prints.sketches[cell] & ~prints.sketches[source]
    while unmatched and spare >= 0:
        spare, unmatched = spare - 1, unmatched & wrapping.plus(unmatched, -1)
    while spare >= 0 and 0 < needed <= min(our_stop - ours, their_stop - theirs):
        gap = 128 * (score.steps[ours] - score.steps[theirs])
        gap += score.pitches[ours] - score.pitches[theirs]
        ours, theirs, needed = ours + (gap <= 0), theirs + (gap >= 0), needed - (gap == 0)
    return bool(needed == 0)


@subkernel
def _count_passages(width: int, notes: Longs, equals: Ints, counts: Longs) -> None:
    """From left to right, cut each channel's repeats into passages as long as can be found."""
    for channel in range(width):
        cell = channel
        while cell < len(notes):
            length, distance = 0, 0
            source = equals[cell] if notes[cell] else UNSEEN
            for _ in range(_SOURCES_TRIED):
                if source == UNSEEN:
                    break
                end, gap = cell, cell - source
                while end < len(notes) and notes[end] and notes[end] == notes[end - gap]:
                    end += width
                if end - cell > length:
                    length, distance = end - cell, gap
                source = equals[source]
            if length:
                counts[_DISTANCES + _span_bin(distance // width)] += 1
                counts[_LENGTHS + _span_bin(length // width)] += 1
            cell += max(length, width)


@subkernel
def _count_references(width: int, references: References, covers: Ints, counts: Longs) -> None:
    for place in range(len(references.kinds)):
        kind, channel = references.kinds[place], references.channels[place]
        measure, length = int(references.measures[place]), int(references.lengths[place])
        counts[_REFERENCES + kind] += 1
        counts[_REFERENCE_LENGTHS + _span_bin(length)] += 1
        if kind != _DOUBLE_REFERENCE:
            distance = measure - references.source_measures[place]
            counts[_REFERENCE_DISTANCES + _span_bin(distance)] += 1
        stop = min((measure + length) * width, len(covers))
        for cell in range(measure * width + max(channel, 0), stop, 1 if channel < 0 else width):
            covers[cell] |= 1 << kind


@subkernel
def _count_cells(
    roles: Ints, cells: Cells, bits: Ints, bit_count: int, any_bit: int, counts: Longs
) -> None:
    """By bit and role. A cell has `any_bit` if it has one below that."""
    for place in range(len(cells.channels)):
        channel = cells.channels[place]
        found = bits[cells.measures[place] * len(roles) + channel]
        found |= (found & (1 << any_bit) - 1 != 0) << any_bit
        for bit in range(bit_count):
            counts[bit * t.ROLE_COUNT + roles[channel]] += found >> bit & 1


@subkernel
def _span_bin(measures: int) -> int:
    return int(_SPAN_BINS[min(measures, _LONGEST_SPAN)])
