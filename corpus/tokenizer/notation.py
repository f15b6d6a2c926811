"""How the value of a word is written in text, and read again."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from corpus.score.model import STEPS_PER_QUARTER

DENOMINATOR_COUNT = 7
_LONGEST_QUARTERS = 2**15


class Notation(NamedTuple):
    write: Callable[[int], str]
    read: Callable[[str], int]  # raises ValueError
    is_closed: bool = False  # every value has an id of its own


def one_of(names: Sequence[str]) -> Notation:
    return Notation(names.__getitem__, names.index, is_closed=True)


def meter_value(numerator: int, denominator: int) -> int:
    exponent = 0
    while 1 << exponent < denominator:
        exponent += 1
    return (numerator - 1) * DENOMINATOR_COUNT + exponent


def split_meter(value: int) -> tuple[int, int]:
    return value // DENOMINATOR_COUNT + 1, 1 << value % DENOMINATOR_COUNT


def _read_meter(text: str) -> int:
    numerator, denominator = map(int, text.split("/"))
    value = meter_value(numerator, denominator)
    if split_meter(value) != (numerator, denominator):
        raise ValueError(text)
    return value


def _read_quarters(text: str) -> int:
    return round(min(max(float(text), -1), _LONGEST_QUARTERS) * STEPS_PER_QUARTER)


NUMBER = Notation(str, int)
SIGNED = Notation("{:+d}".format, int)
QUARTERS = Notation(lambda steps: f"{steps / STEPS_PER_QUARTER:.2f}", _read_quarters)
FRACTION = Notation(lambda value: "{}/{}".format(*split_meter(value)), _read_meter)
