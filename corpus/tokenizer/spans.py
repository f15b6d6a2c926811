"""Where in some ids each measure begins."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Ids, Ints
from corpus.kernel import kernel
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.spelling import read_id
from corpus.tokenizer.vocabulary import Group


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
