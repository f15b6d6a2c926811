"""The fixed vocabulary, as plain tables: reading them needs no Numba.

A word is a family and a value, such as `rel` and -5. Each family has ids for its common values.
A value beyond them is spelt with `more` ids in front, each adding the family's stride.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from corpus.score.model import MIN_TEMPO, ROLES, STEPS_PER_QUARTER

MAX_DISTANCE = 128
MAX_LENGTH = 64
SINGLE_CELL_REACH = 64  # how far back a reference of length 1 may point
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
METER = _family("meter", 0, 8 * DENOMINATOR_COUNT - 1, _meter)
CUT = _family("cut", 1, 24, _quarters)
CHANNEL = _family("ch", 0, 15, str)
OCT = _family("oct", -6, 6, str)
ROOT = _family("root", -24, 24, _signed)
REL = _family("rel", -24, 24, str)
FIRST_NOTE = _family("s", 0, 15, str)
NOTE = _family("n", -16, 16, _signed)
BASS_NOTE = _family("bass", -24, 24, _signed)
DRUM = _family("drum", 0, 87, str)
TIME = _family("t", 0, 95, _quarters)
TIME_SHIFT = _family("ts", 1, 96, _quarters)
MEASURE = _family("measure", 1, 32, str)
REPEAT = _family("repeat", 1, 96, str)
DOUBLE = _family("double", 0, 15, str)
RIFF = _family("riff", 1, 32, str)
TRANSPOSE = _family("transpose", MIN_TRANSPOSED_LENGTH, 16, str)
PATTERN = _family("pattern", 1, 64, str)
HARMONY = _family("harmony", 1, 64, str)
LENGTH = _family("len", 2, MAX_LENGTH, str)
SEMITONES = _family("semitones", -12, 12, _signed)
OCTAVES = _family("octaves", -3, 3, _signed)
UP = _family("up", 1, 24, str)
SKIP = _family("skip", 0, 15, str)
NEXT_DRUM = _family("drum_next")
SAME_REPEAT = _family("repeat_same")
SAME_PATTERN = _family("pattern_same")
SAME_HARMONY = _family("harmony_same")

# Ids that stand for a word of another family, given the words before. See `defaults`.
SHORT_FORMS = {
    UP: REL,
    SKIP: CHANNEL,
    NEXT_DRUM: DRUM,
    SAME_REPEAT: REPEAT,
    SAME_PATTERN: PATTERN,
    SAME_HARMONY: HARMONY,
}
FAMILY_COUNT = len(FAMILIES)

LOWEST = np.array([family.lowest for family in FAMILIES])
HIGHEST = np.array([family.highest for family in FAMILIES])
_SIZES = HIGHEST - LOWEST + 1
STRIDES = np.where(LOWEST < 0, HIGHEST, _SIZES)
FIRST_IDS = np.cumsum(_SIZES) - _SIZES
SIZE = int(_SIZES.sum())
FAMILY_OF_ID = np.repeat(np.arange(FAMILY_COUNT), _SIZES)

PAD_ID, START_ID, END_ID, BAR_ID, MORE_ID = FIRST_IDS[[PAD, START, END, BAR, MORE]].tolist()


def split_meter(value: int) -> tuple[int, int]:
    return value // DENOMINATOR_COUNT + 1, 1 << value % DENOMINATOR_COUNT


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
