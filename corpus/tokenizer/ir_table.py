"""Tables of distinct patterns or bags, kept as words until their text is needed."""

from collections.abc import Callable, Sequence

import numpy as np

from corpus.arrays import Bytes, Ints, Longs
from corpus.kernel import allocating, kernel, lean_kernel
from corpus.tokenizer.hashing import new_table, slot_of
from corpus.tokenizer.model import IrTable
from corpus.tokenizer.spelling import VALUE_BITS, split_word
from corpus.tokenizer.vocabulary import word_text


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


def texts(table: IrTable, respell: Callable[[str], str] = str) -> list[str]:
    """Each entry as its words. `respell` may rewrite each word with the space before it."""
    # Words are numbered by their families and the values that occur, to keep the tables small.
    families, values = table.words >> VALUE_BITS, table.words & (1 << VALUE_BITS) - 1
    span = int(values.max(initial=0)) + 1
    numbers = families * span + values
    counts = np.bincount(numbers)
    used = np.flatnonzero(counts)
    packed = (used // span << VALUE_BITS) + used % span
    names = [respell(f" {word_text(*split_word(each))}").encode() for each in packed.tolist()]
    name_starts, name_sizes = np.zeros((2, len(counts)), np.int32)
    name_sizes[used] = [len(name) for name in names]
    name_starts[used] = np.cumsum(name_sizes[used]) - name_sizes[used]
    text = np.empty(counts @ name_sizes + len(table.ids), np.uint8)
    letters = np.frombuffer(bytearray(b"".join(names)), np.uint8)
    size = _render(table.starts, numbers, letters, name_starts, name_sizes, text)
    return str(text[:size].data, "ascii").split("\n")[:-1]


@kernel
def _first_rows(ids: Longs) -> Longs:
    seen, rows, count = new_table(len(ids)), np.empty(len(ids), np.int64), 0
    for row in range(len(ids)):
        slot = slot_of(seen, ids[row])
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
