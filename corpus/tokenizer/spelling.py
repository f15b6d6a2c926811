"""Words packed into integers, and spelt as ids."""

import numpy as np

from corpus.arrays import Ids, Ints
from corpus.kernel import kernel, subkernel
from corpus.tokenizer import notation
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.model import ABSENT

VALUE_BITS = 16
_VALUE_OFFSET = 256
MIN_VALUE = -_VALUE_OFFSET
MAX_VALUE = 2**15 - _VALUE_OFFSET - 1

meter_value, split_meter = subkernel(notation.meter_value), subkernel(notation.split_meter)


@subkernel
def word(family: int, value: int) -> int:
    return (family << VALUE_BITS) + value + _VALUE_OFFSET


@subkernel
def split_word(packed: int) -> tuple[int, int]:
    return packed >> VALUE_BITS, (packed & ((1 << VALUE_BITS) - 1)) - _VALUE_OFFSET


@subkernel
def time_word(step: int, previous_step: int) -> int:
    if previous_step == ABSENT:
        return word(v.TIME, step)
    return word(v.TIME_SHIFT, step - previous_step)


@subkernel
def read_id(token: int, more_count: int) -> tuple[int, int]:
    """The family and value of an id that follows so many `more` ids."""
    family = v.FAMILY_OF_ID[token]
    value = token - v.FIRST_IDS[family] + v.LOWEST[family]
    extension = more_count * v.STRIDES[family]
    return family, value - extension if value < 0 else value + extension


@subkernel
def _spelling(packed: int) -> tuple[int, int]:
    """How many `more` ids a word needs, and the id after them."""
    family, value = split_word(packed)
    more_count = 0
    while value > v.HIGHEST[family]:
        value -= v.STRIDES[family]
        more_count += 1
    while value < v.LOWEST[family]:
        value += v.STRIDES[family]
        more_count += 1
    return more_count, v.FIRST_IDS[family] + value - v.LOWEST[family]


@kernel
def spell(words: Ints) -> Ids:
    size = len(words)
    for packed in words:
        size += _spelling(packed)[0]
    ids, count = np.empty(size, np.uint16), 0
    for packed in words:
        more_count, token = _spelling(packed)
        for _ in range(more_count):
            ids[count] = v.MORE_ID
            count += 1
        ids[count] = token
        count += 1
    return ids
