"""Where in some ids each measure begins, and where they may be cut."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from corpus.arrays import Ids, Ints
from corpus.kernel import kernel
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.spelling import read_id
from corpus.tokenizer.vocabulary import Group

_NO_LENGTH_ID = v.FIRST_IDS[v.LENGTH] - v.LOWEST[v.LENGTH]


class Spans(NamedTuple):
    """An entry for each `bar` or measure reference, and one for the end."""

    positions: Ints  # of its first id
    measures: Ints  # how many come before it


@kernel
def find_spans(ids: Ids) -> Spans:
    positions, measures = np.empty(len(ids), np.int32), np.empty(len(ids), np.int32)
    count = measure = more_count = 0
    last = v.PAD
    for position, token in enumerate(ids):
        if token == v.MORE_ID:
            more_count += 1
            continue
        family, value = read_id(token, more_count)
        if v.GROUP[family] == Group.BARLINE:
            positions[count], measures[count] = position - more_count, measure
            count, measure = count + 1, measure + 1
        elif family == v.LENGTH and last == v.MEASURE:
            measure += value - 1
        last, more_count = family, 0
    return Spans(positions[:count], measures[:count])


def beginnings(ids: Ids, room: int) -> Iterator[tuple[Ids, int]]:
    """The ids of a song's first measures, and their number, from the most that fit in `room`.

    Each lacks only its ending.
    """
    positions, measures = find_spans(ids)
    last = int(positions.searchsorted(room, "right")) - 1
    if last > 0:
        for shorter, length in _shorter_references(ids[: room + 1], int(positions[last])):
            yield shorter, int(measures[last]) + length
    for kept in range(last, 0, -1):
        yield ids[: positions[kept]], int(measures[kept])


def _shorter_references(ids: Ids, start: int) -> list[tuple[Ids, int]]:
    """With expression, a measure reference may take many ids. It can stop before any `later`."""
    span = ids[start:]
    families = v.FAMILY_OF_ID[span]
    found, length = [], 0
    for position in np.flatnonzero(families == v.LATER).tolist():
        stop = position
        while families[stop - 1] == v.MORE:
            stop -= 1
        length += int(read_id(span[position], position - stop)[1])
        if length >= v.MIN_TRANSPOSED_LENGTH:
            shorter = ids[: start + stop].copy()
            shorter[start + families.tolist().index(v.LENGTH)] = _NO_LENGTH_ID + length
            found.append((shorter, length))
    return found[::-1]
