"""The fixed vocabulary.

A word is a family and a value, such as `rel` and -5. Each family has ids for its common values.
A value beyond them is spelt with `more` ids in front, each adding the family's stride.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from corpus.arrays import Ids, Ints
from corpus.kernel import lean_kernel, subkernel
from corpus.score.model import MIN_TEMPO, ROLES, STEPS_PER_QUARTER

MAX_DISTANCE = 128
MAX_LENGTH = 64
SINGLE_CELL_REACH = 32  # how far back a reference of length 1 may point
MIN_TRANSPOSED_LENGTH = 4
DENOMINATOR_COUNT = 7


class Family(NamedTuple):
    name: str
    lowest: int = 0  # the values that have an id of their own
    highest: int = 0
    format: Callable[[int], str] | None = None


def _signed(value: int) -> str:
    return f"{value:+d}"


def _quarters(steps: int) -> str:
    return f"{steps / STEPS_PER_QUARTER:.2f}"


def _meter(value: int) -> str:
    numerator, denominator = split_meter(value)
    return f"{numerator}/{denominator}"


FAMILIES: list[Family] = []


def _family(
    name: str, lowest: int = 0, highest: int = 0, format: Callable[[int], str] | None = None
) -> int:
    FAMILIES.append(Family(name, lowest, highest, format))
    return len(FAMILIES) - 1


# The order fixes every token id and pattern id.
PAD = _family("pad")
START = _family("start")
END = _family("end")
BAR = _family("bar")
MORE = _family("more")
TEMPO = _family("tempo", MIN_TEMPO, 195, str)
ROLE = _family("role", 0, len(ROLES) - 1, ROLES.__getitem__)
PROGRAM = _family("program", 0, 127, str)
PITCH = _family("pitch", 0, 127, str)
METER = _family("meter", 0, 16 * DENOMINATOR_COUNT - 1, _meter)
CUT = _family("cut", 1, 48, _quarters)
CHANNEL = _family("ch", 0, 31, str)
OCT = _family("oct", -11, 11, str)
ROOT = _family("root", -24, 24, _signed)
REL = _family("rel", -36, 36, str)
FIRST_NOTE = _family("s", 0, 15, str)
NOTE = _family("n", -16, 16, _signed)
BASS_NOTE = _family("bass", -24, 24, _signed)
DRUM = _family("drum", 0, 127, str)
TIME = _family("t", 0, 95, _quarters)
TIME_SHIFT = _family("ts", 1, 96, _quarters)
MEASURE = _family("measure", 1, MAX_DISTANCE, str)
REPEAT = _family("repeat", 1, MAX_DISTANCE, str)
DOUBLE = _family("double", 0, 31, str)
RIFF = _family("riff", 1, MAX_LENGTH, str)
TRANSPOSE = _family("transpose", MIN_TRANSPOSED_LENGTH, 64, str)
PATTERN = _family("pattern", 1, MAX_DISTANCE, str)
HARMONY = _family("harmony", 1, MAX_DISTANCE, str)
LENGTH = _family("len", 2, MAX_LENGTH, str)
SEMITONES = _family("semitones", -24, 24, _signed)
OCTAVES = _family("octaves", -10, 10, _signed)
FAMILY_COUNT = len(FAMILIES)

LOWEST = np.array([family.lowest for family in FAMILIES])
HIGHEST = np.array([family.highest for family in FAMILIES])
_SIZES = HIGHEST - LOWEST + 1
STRIDES = np.where(LOWEST < 0, HIGHEST, _SIZES)
FIRST_IDS = np.cumsum(_SIZES) - _SIZES
SIZE = int(_SIZES.sum())
FAMILY_OF_ID = np.repeat(np.arange(FAMILY_COUNT), _SIZES)

PAD_ID, START_ID, END_ID, BAR_ID, MORE_ID = FIRST_IDS[[PAD, START, END, BAR, MORE]].tolist()

_VALUE_BITS = 16
_VALUE_OFFSET = 256
MIN_VALUE = -_VALUE_OFFSET
MAX_VALUE = 2**15 - _VALUE_OFFSET - 1
WORD_COUNT = FAMILY_COUNT << _VALUE_BITS


@subkernel
def word(family: int, value: int) -> int:
    return (family << _VALUE_BITS) + value + _VALUE_OFFSET


@subkernel
def split_word(packed: int) -> tuple[int, int]:
    return packed >> _VALUE_BITS, (packed & ((1 << _VALUE_BITS) - 1)) - _VALUE_OFFSET


@subkernel
def meter_value(numerator: int, denominator: int) -> int:
    exponent = 0
    while 1 << exponent < denominator:
        exponent += 1
    return (numerator - 1) * DENOMINATOR_COUNT + exponent


@subkernel
def split_meter(value: int) -> tuple[int, int]:
    return value // DENOMINATOR_COUNT + 1, 1 << value % DENOMINATOR_COUNT


@subkernel
def read_id(token: int, more_count: int) -> tuple[int, int]:
    """The family and value of an id that follows so many `more` ids."""
    family = FAMILY_OF_ID[token]
    value = token - FIRST_IDS[family] + LOWEST[family]
    extension = more_count * STRIDES[family]
    return family, value - extension if value < 0 else value + extension


@subkernel
def _spelling(packed: int) -> tuple[int, int]:
    """How many `more` ids a word needs, and the id after them."""
    family, value = split_word(packed)
    more_count = 0
    while value > HIGHEST[family]:
        value -= STRIDES[family]
        more_count += 1
    while value < LOWEST[family]:
        value += STRIDES[family]
        more_count += 1
    return more_count, FIRST_IDS[family] + value - LOWEST[family]


@lean_kernel
def _spell(words: Ints, ids: Ids) -> int:
    """Write as many ids as fit, and return how many there are in all."""
    count = 0
    for packed in words:
        more_count, token = _spelling(packed)
        for remaining in range(more_count, -1, -1):
            if count < len(ids):
                ids[count] = MORE_ID if remaining else token
            count += 1
    return count


def spell(words: Ints) -> Ids:
    ids = np.empty(len(words) + 256, np.uint16)
    count = _spell(words, ids)
    if count > len(ids):
        ids = np.empty(count, np.uint16)
        _spell(words, ids)
    return ids[:count]


def word_text(family: int, value: int) -> str:
    name, _, _, format = FAMILIES[family]
    return f"{name}_{format(value)}" if format else name


def token_names() -> list[str]:
    """The name of every id, in order."""
    return [
        word_text(number, value)
        for number, family in enumerate(FAMILIES)
        for value in range(family.lowest, family.highest + 1)
    ]
