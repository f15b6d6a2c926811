"""Tables of distinct patterns or bags, kept as words until their text is needed."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from corpus.arrays import Bytes, Ints, Longs, Strings
from corpus.kernel import allocating, kernel, lean_kernel
from corpus.kernel.hash_table import find_slot, new_table
from corpus.tokenizer.model import IrTable
from corpus.tokenizer.spelling import MIN_VALUE, split_word
from corpus.tokenizer.vocabulary import FAMILY_COUNT, word_text

_LETTERS_AT_ONCE = 8


@allocating
def distinct(ids: Longs, starts: Ints, stops: Ints, words: Ints) -> IrTable:
    """The first entry with each id, where entry i is `words[starts[i]:stops[i]]`."""
    return _gather(ids, starts, stops, words, _first_rows(ids))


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
    return _gather(
        np.require(table.ids, np.int64, ["C", "W"]), starts[:-1], starts[1:], words, rows
    )


def texts(table: IrTable, respell: Callable[[str], str] = str) -> Strings:
    """Each entry as its words. `respell` may rewrite each word with the space before it."""
    span = split_word(int(np.bitwise_or.reduce(table.words)))[1] - MIN_VALUE + 1
    counts = np.zeros((FAMILY_COUNT, span), np.int64)
    _count_words(table.words, counts)
    used = np.nonzero(counts)
    names = [
        _name(family, value + MIN_VALUE, respell) for family, value in np.transpose(used).tolist()
    ]
    name_starts, name_sizes = np.zeros((2, *counts.shape), np.int32)
    name_sizes[used] = [len(name) for name in names]
    name_starts[used] = np.cumsum(name_sizes[used]) - name_sizes[used]
    # Names are copied eight letters at a time, so both arrays have room for some too many.
    text = np.empty(counts[used] @ name_sizes[used] + _LETTERS_AT_ONCE, np.uint8)
    letters = np.frombuffer(bytearray().join([*names, bytes(_LETTERS_AT_ONCE)]), np.uint8)
    starts = np.zeros(len(table.starts), np.int64)
    _render(table.starts, table.words, letters, name_starts, name_sizes, text, starts)
    return Strings(text[: starts[-1]], starts, is_text=True)


@cache
def _name(family: int, value: int, respell: Callable[[str], str]) -> bytes:
    return respell(f" {word_text(family, value)}").encode()


@lean_kernel
def _count_words(words: Ints, counts: Longs) -> None:
    for packed in words:
        family, value = split_word(packed)
        counts[family, value - MIN_VALUE] += 1


@kernel
def _first_rows(ids: Longs) -> Longs:
    seen, rows, count = new_table(len(ids)), np.empty(len(ids), np.int64), 0
    for row in range(len(ids)):
        slot = find_slot(seen, ids[row])
        rows[count] = row
        count += seen[slot] == 0
        seen[slot] = ids[row]
    return rows[:count]


@kernel
def _gather(ids: Longs, starts: Ints, stops: Ints, words: Ints, rows: Longs) -> IrTable:
    new_ids, new_starts = np.empty(len(rows), np.int64), np.empty(len(rows) + 1, np.int64)
    new_starts[0] = end = 0
    for entry, row in enumerate(rows):
        end += stops[row] - starts[row]
        new_ids[entry], new_starts[entry + 1] = ids[row], end
    gathered, end = np.empty(end, np.int32), 0
    for row in rows:
        for packed in words[starts[row] : stops[row]]:
            gathered[end] = packed
            end += 1
    return IrTable(new_ids, new_starts, gathered)


@lean_kernel
def _render(
    starts: Longs,
    words: Ints,
    letters: Bytes,
    name_starts: Ints,
    name_sizes: Ints,
    text: Bytes,
    text_starts: Longs,
) -> None:
    """Each entry goes without its first space."""
    end = 0
    for entry in range(len(starts) - 1):
        for place in range(starts[entry], starts[entry + 1]):
            family, value = split_word(words[place])
            first = name_starts[family, value - MIN_VALUE]
            stop = first + name_sizes[family, value - MIN_VALUE]
            first += (place == starts[entry]) & (letters[first] == ord(" "))
            for done in range(0, stop - first, _LETTERS_AT_ONCE):
                for letter in range(done, done + _LETTERS_AT_ONCE):
                    text[end + letter] = letters[first + letter]
            end += stop - first
        text_starts[entry + 1] = end
