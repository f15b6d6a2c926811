"""The patterns, bags, rhythms, bass progressions and grooves that a song uses."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import Table

from corpus.arrays import Ints, Longs
from corpus.errors import CorpusError
from corpus.index import postings as p
from corpus.index.fingerprints import (
    UNSEEN,
    Memo,
    combine,
    new_memo,
    slot_of,
    song_prints,
)
from corpus.index.grooves import FEWEST_PLAYS, find_grooves
from corpus.index.model import EncodedSong
from corpus.index.shards import staged_columns
from corpus.kernel import kernel, subkernel
from corpus.kernel.arrays import fill
from corpus.score.model import BASS, DRUMS, PITCH_COUNT, Score
from corpus.store import staging
from corpus.store.bulk import Columns
from corpus.store.schema import packed_rhythms, staged_ir, staged_uses
from corpus.store.tallies import PHRASE_MEASURES
from corpus.tokenizer.model import ABSENT, Cells, IrTable
from corpus.tokenizer.pitch import ANTICIPATION_STEPS
from corpus.tokenizer.spelling import time_word


def rows(batch: Sequence[EncodedSong]) -> dict[Table, Columns]:
    uses, rhythms = zip(*map(song_uses, batch), strict=True)
    return {
        staged_uses: staged_columns(p.join_uses(uses)),
        staged_ir: staging.staged_columns({packed_rhythms: rhythms}),
    }


def song_uses(song: EncodedSong) -> tuple[p.Uses, IrTable]:
    """A use for each key and role, and the words of the rhythms among them."""
    if song.id > p.MAX_SONG_ID:
        raise CorpusError(f"an index holds {p.MAX_SONG_ID:,} files at most; start another corpus")
    cells, rhythm_ids = song.encoding.cells, song.once(song_prints).rhythms
    uses, rhythms = _uses(song.id, song.score, cells, bass_roots(song), rhythm_ids)
    return p.join_uses([uses, _groove_uses(song)]), rhythms


def bass_roots(song: EncodedSong) -> Ints:
    """Each measure's note in a progression, or ABSENT where the bass rests.

    It is the reference note, unless the bass enters within an eighth note. Then the note before
    the barline is seldom an anticipation: an off-beat line has one there in every measure.
    """
    score, roots = song.score, np.full(song.score.measure_count, ABSENT, np.int32)
    for channel in np.flatnonzero(score.roles == BASS):
        starts, stops = (score.cell_starts[channel + n :: score.channel_count] for n in (0, 1))
        measures = np.flatnonzero(starts[: len(stops)] < stops)
        firsts = starts[measures]
        is_early = score.steps[firsts] <= ANTICIPATION_STEPS
        references = song.encoding.reference_pitches[measures]
        roots[measures] = np.where(is_early, score.pitches[firsts], references)
    return roots


def _groove_uses(song: EncodedSong) -> p.Uses:
    found = find_grooves(song.score)
    ids, firsts, counts = np.unique(found.ids, return_index=True, return_counts=True)
    uses = np.empty(len(ids), p.USE)
    uses["key"], uses["kind"] = ids, p.GROOVES
    uses["posting"] = song.id << p.SONG_SHIFT | DRUMS << p.ROLE_SHIFT | counts
    uses["size"] = np.minimum(found.sizes[firsts], p.LARGEST_SIZE)
    return uses.compress(counts >= FEWEST_PLAYS)


@kernel
def _uses(
    song_id: int, score: Score, cells: Cells, roots: Ints, rhythm_ids: Longs
) -> tuple[p.Uses, IrTable]:
    room = 3 * len(cells.channels) + len(score.measure_steps)
    uses, first_cells = np.empty(room, p.USE), np.empty(room, np.int32)
    count = _find_uses(score, cells, roots, rhythm_ids, new_memo(room), uses, first_cells)
    ids, starts = np.empty(count, np.int64), np.empty(count + 1, np.int64)
    words, marks = np.empty(len(score.steps), np.int32), np.empty(PITCH_COUNT, np.int32)
    rhythms = IrTable(ids, starts, words)
    size = _describe_uses(score, uses[:count], first_cells, rhythms, marks)
    for use in range(count):
        uses[use].posting += song_id << p.SONG_SHIFT
    return uses[:count], IrTable(ids[:size], starts[: size + 1], words[: starts[size]])


@subkernel
def _find_uses(
    score: Score,
    cells: Cells,
    roots: Ints,
    rhythms: Longs,
    memo: Memo,
    uses: p.Uses,
    first_cells: Ints,
) -> int:
    count = 0
    for place in range(len(cells.channels)):
        channel, measure = cells.channels[place], int(cells.measures[place])
        cell, role = measure * len(score.roles) + channel, int(score.roles[channel])
        first = place - PHRASE_MEASURES + 1
        ends_progression = (
            role == BASS
            and first >= 0
            and cells.channels[first] == channel
            and measure - cells.measures[first] == place - first
        )
        for kind in range(2 + (role != DRUMS) + ends_progression):
            if kind == p.PROGRESSIONS:
                key = _progression(roots, measure - PHRASE_MEASURES + 1)
            elif kind == p.RHYTHMS:
                key = rhythms[cell]
            else:
                key = cells.bag_ids[place] if kind == p.BAGS else cells.pattern_ids[place]
            slot = slot_of(memo, combine(key, kind * 8 + role))
            if memo.values[slot] == UNSEEN:
                memo.values[slot] = count
                use, first_cells[count] = uses[count], cell
                use.key, use.posting, use.kind = key, role << p.ROLE_SHIFT, kind
                count += 1
            uses[memo.values[slot]].posting += 1
    return count


@subkernel
def _progression(roots: Ints, first: int) -> int:
    """In base 12, the semitones from the first root up to each later one."""
    key = 0
    for measure in range(first + 1, first + PHRASE_MEASURES):
        key = 12 * key + (roots[measure] - roots[first]) % 12
    return key


@subkernel
def _describe_uses(
    score: Score, uses: p.Uses, first_cells: Ints, rhythms: IrTable, marks: Ints
) -> int:
    """Fill in the sizes, spell the rhythms and count those."""
    fill(marks, UNSEEN)  # the last use to have each pitch
    rhythms.starts[0] = rhythm_count = 0
    for use in range(len(uses)):
        cell, kind, size = first_cells[use], uses[use].kind, 0
        start, stop = score.cell_starts[cell], score.cell_starts[cell + 1]
        if kind == p.PATTERNS:
            size = stop - start
        elif kind == p.BAGS:
            for onset in range(start, stop):
                size += marks[score.pitches[onset]] != use
                marks[score.pitches[onset]] = use
        elif kind == p.PROGRESSIONS:
            for digit in range(PHRASE_MEASURES):
                root = uses[use].key // 12**digit % 12
                size += marks[root] != use
                marks[root] = use
        else:
            end, previous = rhythms.starts[rhythm_count], ABSENT
            for step in score.steps[start:stop]:
                if step != previous:
                    rhythms.words[end + size] = time_word(step, previous)
                    size, previous = size + 1, step
            rhythms.ids[rhythm_count] = uses[use].key
            rhythm_count += 1
            rhythms.starts[rhythm_count] = end + size
        uses[use]["size"] = min(size, p.LARGEST_SIZE)
    return rhythm_count
