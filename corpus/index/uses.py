"""The patterns, bags, rhythms and bass progressions that a song uses."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.errors import CorpusError
from corpus.index import postings as p
from corpus.index.fingerprints import UNSEEN, Fingerprints, Memo, combine, new_memo, slot_of
from corpus.index.model import EncodedSong
from corpus.index.tallies import PHRASE_MEASURES
from corpus.kernel import lean_kernel, subkernel
from corpus.score.model import BASS, DRUMS, PITCH_COUNT, STEPS_PER_QUARTER, Score
from corpus.tokenizer.model import Cells, IrTable
from corpus.tokenizer.text import parse_ir

_TIME_WORD, _SHIFT_WORD = (parse_ir("t_0 ts_1") - [0, STEPS_PER_QUARTER]).tolist()  # for 0 steps


class _Found(NamedTuple):
    """Per use."""

    keys: Longs
    postings: Longs
    kinds: Longs
    cells: Longs  # the first that has it
    sizes: Longs


def song_uses(song: EncodedSong, prints: Fingerprints) -> tuple[p.Uses, IrTable]:
    """A use for each key and role, and the words of the rhythms among them."""
    if song.id > p.MAX_SONG_ID:
        raise CorpusError(f"an index holds {p.MAX_SONG_ID:,} files at most; start another corpus")
    score, cells, roots = song.score, song.encoding.cells, song.encoding.reference_pitches
    room = 3 * len(cells.channels) + score.measure_count
    table = np.empty((len(_Found._fields), room), np.int64)
    count = _find_uses(score, cells, roots, prints.rhythms, new_memo(room), _Found(*table))
    found = _Found(*table[:, :count])
    rhythm_ids = found.keys[found.kinds == p.RHYTHMS]
    rhythms = IrTable(rhythm_ids, np.zeros(len(rhythm_ids) + 1, np.int64), score.steps.copy())
    marks = np.full(PITCH_COUNT, UNSEEN, np.int32)
    _describe_uses(score, found, rhythms, marks, _TIME_WORD, _SHIFT_WORD)
    uses = np.empty(count, p.USE)
    uses["key"], uses["posting"] = found.keys, found.postings + (song.id << p.SONG_SHIFT)
    uses["size"], uses["kind"] = found.sizes, found.kinds
    return uses, rhythms._replace(words=rhythms.words[: rhythms.starts[-1]])


@lean_kernel
def _find_uses(
    score: Score, cells: Cells, roots: Ints, rhythms: Longs, memo: Memo, found: _Found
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
                found.keys[count], found.postings[count] = key, role << p.ROLE_SHIFT
                found.kinds[count], found.cells[count] = kind, cell
                count += 1
            found.postings[memo.values[slot]] += 1
    return count


@subkernel
def _progression(roots: Ints, first: int) -> int:
    """In base 12, the semitones from the first root up to each later one."""
    key = 0
    for measure in range(first + 1, first + PHRASE_MEASURES):
        key = 12 * key + (roots[measure] - roots[first]) % 12
    return key


@lean_kernel
def _describe_uses(
    score: Score, found: _Found, rhythms: IrTable, marks: Ints, time_word: int, shift_word: int
) -> None:
    """Fill in the sizes, and spell the rhythms. `marks` holds the last use to have each pitch."""
    rhythm_count = 0
    for use in range(len(found.keys)):
        cell, kind, size = found.cells[use], found.kinds[use], 0
        start, stop = score.cell_starts[cell], score.cell_starts[cell + 1]
        if kind == p.PATTERNS:
            size = stop - start
        elif kind == p.BAGS:
            for onset in range(start, stop):
                size += marks[score.pitches[onset]] != use
                marks[score.pitches[onset]] = use
        elif kind == p.PROGRESSIONS:
            for digit in range(PHRASE_MEASURES):
                root = found.keys[use] // 12**digit % 12
                size += marks[root] != use
                marks[root] = use
        else:
            end, previous = rhythms.starts[rhythm_count], 0
            for onset in range(start, stop):
                step = score.steps[onset]
                if size == 0 or step != previous:
                    rhythms.words[end + size] = (
                        (shift_word if size else time_word) + step - previous
                    )
                    size, previous = size + 1, step
            rhythm_count += 1
            rhythms.starts[rhythm_count] = end + size
        found.sizes[use] = min(size, p.LARGEST_SIZE)
