"""Tables of distinct patterns or bags, kept as words until their text is needed."""

from collections.abc import Callable, Sequence

import numpy as np

from corpus.arrays import Bytes, Ints, Longs
from corpus.kernel import kernel, lean_kernel
from corpus.tokenizer.hashing import hash_slot
from corpus.tokenizer.model import IrTable
from corpus.tokenizer.spelling import WORD_COUNT, split_word
from corpus.tokenizer.vocabulary import word_text


def distinct(ids: Longs, starts: Ints, stops: Ints, words: Ints) -> IrTable:
    """The first entry with each id, where entry i is `words[starts[i]:stops[i]]`."""
    rows = _first_rows(ids)
    return IrTable(ids[rows], *_gather(words, starts, stops, rows))


def merge(tables: Sequence[IrTable]) -> IrTable:
    """Every entry of the tables once, sorted by id."""
    ids = np.concatenate([table.ids for table in tables])
    sizes = np.concatenate([table.starts[1:] - table.starts[:-1] for table in tables])
    starts = np.concatenate([[0], np.cumsum(sizes)])
    joined = IrTable(ids, starts, np.concatenate([table.words for table in tables]))
    rows = _first_rows(ids)
    return select(joined, rows[np.argsort(ids[rows])])


def select(table: IrTable, rows: Longs) -> IrTable:
    starts, rows = table.starts.astype(np.int32), np.array(rows, np.int64)
    words = np.require(table.words, np.int32, ["C", "W"])
    return IrTable(table.ids[rows], *_gather(words, starts[:-1], starts[1:], rows))


def texts(table: IrTable, respell: Callable[[str], str] = str) -> list[str]:
    """Each entry as its words. `respell` may rewrite each word with the space before it."""
    is_used = np.zeros(WORD_COUNT, np.bool_)
    is_used[table.words] = True
    used = np.flatnonzero(is_used)
    names = [respell(f" {word_text(*split_word(packed))}").encode() for packed in used.tolist()]
    name_starts, name_sizes = np.zeros((2, WORD_COUNT), np.int32)
    name_sizes[used] = [len(name) for name in names]
    name_starts[used] = np.cumsum(name_sizes[used]) - name_sizes[used]
    text = np.empty(name_sizes[table.words].sum() + len(table.ids), np.uint8)
    letters = np.frombuffer(bytearray(b"".join(names)), np.uint8)
    size = _render(table.starts, table.words, letters, name_starts, name_sizes, text)
    return str(text[:size].data, "ascii").split("\n")[:-1]


@kernel
def _first_rows(ids: Longs) -> Longs:
    size = 16
    while size < 2 * len(ids):
        size *= 2
    seen, rows, count = np.zeros(size, np.int64), np.empty(len(ids), np.int64), 0
    for row in range(len(ids)):
        slot = hash_slot(ids[row], size)
        while seen[slot] != 0 and seen[slot] != ids[row]:
            slot = (slot + 1) & (size - 1)
        if seen[slot] == 0:
            seen[slot], rows[count] = ids[row], row
            count += 1
    return rows[:count]


@kernel
def _gather(words: Ints, starts: Ints, stops: Ints, rows: Longs) -> tuple[Longs, Ints]:
    new_starts = np.zeros(len(rows) + 1, np.int64)
    for entry in range(len(rows)):
        new_starts[entry + 1] = new_starts[entry] + stops[rows[entry]] - starts[rows[entry]]
    gathered, end = np.empty(new_starts[-1], np.int32), 0
    for row in rows:
        for place in range(starts[row], stops[row]):
            gathered[end] = words[place]
            end += 1
    return new_starts, gathered


@lean_kernel
def _render(
    starts: Longs, words: Ints, letters: Bytes, name_starts: Ints, name_sizes: Ints, text: Bytes
) -> int:
    """One line per entry, with no space in front. Returns the size of the text."""
    end = 0
    for entry in range(len(starts) - 1):
        for place in range(starts[entry], starts[entry + 1]):
            first = name_starts[words[place]]
            stop = first + name_sizes[words[place]]
            first += place == starts[entry] and letters[first] == ord(" ")
            for letter in letters[first:stop]:
                text[end] = letter
                end += 1
        text[end] = ord("\n")
        end += 1
    return end
