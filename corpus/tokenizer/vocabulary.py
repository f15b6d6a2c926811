"""The table that defines the token language. Reading it needs no Numba.

A word is a family and a value, such as `rel` and -5. Each family has ids for its common values.
A value beyond them is spelt with `more` ids in front, each adding the family's stride.
"""

from collections.abc import Callable, Sequence
from enum import IntEnum, auto
from typing import Any, NamedTuple

import numpy as np

from corpus.score.model import MIN_TEMPO, ROLES
from corpus.tokenizer.notation import (
    DENOMINATOR_COUNT,
    FRACTION,
    NUMBER,
    QUARTERS,
    SIGNED,
    Notation,
    one_of,
)

MAX_DISTANCE = 128
MAX_LENGTH = 64
SINGLE_CELL_REACH = 64  # how far back a reference of length 1 may point
MIN_TRANSPOSED_LENGTH = 4
MAX_KEPT = 256

VELOCITIES = (*range(4, 128, 4), 127)
RELATIVE_HOLDS = ("legato", "most", "half", "out")
# Up to a quarter note they are close enough for any groove, and from there five to each doubling.
HELD_STEPS = (
    *(1, 2, 3, 4, 5, 6, 8, 10, 12, 14, 16, 18, 21),
    *(steps << doubling for doubling in range(8) for steps in (24, 28, 32, 36, 42)),
)

KEYS = (
    *"C Db D Eb E F F# G Ab A Bb B".split(),  # noqa: SIM905
    *"Cm C#m Dm Ebm Em Fm F#m Gm G#m Am Bbm Bm".split(),  # noqa: SIM905
)
DENSITIES = (0, 2, 4, 6, 8, 10, 12, 15, 20, 28)  # the least notes per quarter note of each level
SECTIONS = (
    "intro",
    "verse",
    "pre-chorus",
    "chorus",
    "bridge",
    "solo",
    "interlude",
    "outro",
    "other",
)
# On each degree, the major, minor, diminished and augmented triad.
NUMERALS = tuple(
    numeral
    for roman in ("I", "bII", "II", "bIII", "III", "IV", "#IV", "V", "bVI", "VI", "bVII", "VII")
    for numeral in (roman, roman.lower(), f"{roman.lower()}o", f"{roman}+")
)


class Group(IntEnum):
    """A part of speech. `rules` and `effects` each have a branch for it."""

    FILLER = auto()
    HEADER = auto()
    BARLINE = auto()  # ends a measure
    SIGNATURE = auto()
    MARKER = auto()
    BAG = auto()
    NOTE = auto()
    LANE = auto()
    TIME = auto()
    RUN = auto()  # a reference within a cell
    SUFFIX = auto()  # goes on with a reference
    SHORT_FORM = auto()
    TASK = auto()  # joins the parts of a task's row, and is no part of a song
    CONTROL = auto()  # describes the row that follows
    EXPRESSION = auto()


class Family(NamedTuple):
    name: str
    group: Group
    lowest: int = 0  # the values that have an id of their own
    highest: int = 0
    notation: Notation | None = None
    may_be_implied: bool = False  # by the next word; see `defaults`
    stands_for: int | None = None  # the family of which this is a short form
    acts_as: int | None = None  # the family whose rule and effect it has
    is_reference: bool = False  # a kind of row in `refs`
    states_distance: bool = False
    takes_length: bool = False  # as a `len` after it
    fills_cell: bool = False  # with whole cells or lanes, and not only their bags or patterns
    leads_on: bool = False  # of expression: it says where the next word applies
    place_in_cell: int = 0  # of expression: its rank among the words after `on`


class LineFamilies(NamedTuple):
    """The words of a cell's dynamics, or of its articulation."""

    earlier: int
    double: int
    keep: int
    value: int


FAMILIES: list[Family] = []


def _family(*fields: Any, **properties: Any) -> int:
    FAMILIES.append(Family(*fields, **properties))
    return len(FAMILIES) - 1


def _reference(name: str, group: Group, lowest: int, highest: int, **properties: bool) -> int:
    usual = {"is_reference": True, "states_distance": True, "takes_length": True}
    return _family(name, group, lowest, highest, NUMBER, **usual | properties)


def _control(name: str, values: Sequence[object]) -> int:
    return _family(name, Group.CONTROL, 0, len(values) - 1, one_of([*map(str, values)]))


def _expression(
    name: str, lowest: int, highest: int, notation: Notation = NUMBER, **properties: int
) -> int:
    return _family(name, Group.EXPRESSION, lowest, highest, notation, **properties)


def _line(name: str, values: list[str], place: int) -> LineFamilies:
    return LineFamilies(
        _expression(f"{name}_from", 0, 32, place_in_cell=place),
        _expression(f"{name}_double", 0, 15, place_in_cell=place),
        _expression(f"{name}_keep", 1, 16, place_in_cell=place + 1, leads_on=True),
        _expression(name, 0, len(values) - 1, one_of(values), place_in_cell=place + 1),
    )


# The order gives the ids and the pattern hashes, and means nothing else. Add only at the end.
PAD = _family("pad", Group.FILLER)
START = _family("start", Group.HEADER)
END = _family("end", Group.BARLINE)
BAR = _family("bar", Group.BARLINE)
MORE = _family("more", Group.FILLER)
TEMPO = _family("tempo", Group.HEADER, MIN_TEMPO, 195, NUMBER)
ROLE = _family("role", Group.HEADER, 0, len(ROLES) - 1, one_of(ROLES))
PROGRAM = _family("program", Group.HEADER, 0, 127, NUMBER)
PITCH = _family("pitch", Group.HEADER, 0, 127, NUMBER)
METER = _family("meter", Group.SIGNATURE, 0, 8 * DENOMINATOR_COUNT - 1, FRACTION)
CUT = _family("cut", Group.SIGNATURE, 1, 24, QUARTERS)
CHANNEL = _family("ch", Group.MARKER, 0, 15, NUMBER, may_be_implied=True)
OCT = _family("oct", Group.BAG, -6, 6, NUMBER, may_be_implied=True)
ROOT = _family("root", Group.BAG, -24, 24, SIGNED)
REL = _family("rel", Group.BAG, -24, 24, NUMBER)
FIRST_NOTE = _family("s", Group.NOTE, 0, 15, NUMBER, may_be_implied=True)
NOTE = _family("n", Group.NOTE, -16, 16, SIGNED)
BASS_NOTE = _family("bass", Group.NOTE, -24, 24, SIGNED)
DRUM = _family("drum", Group.LANE, 0, 87, NUMBER)
TIME = _family("t", Group.TIME, 0, 95, QUARTERS, may_be_implied=True)
TIME_SHIFT = _family("ts", Group.TIME, 1, 96, QUARTERS)
MEASURE = _reference("measure", Group.BARLINE, 1, 32)
REPEAT = _reference("repeat", Group.RUN, 1, 96, fills_cell=True)
DOUBLE = _reference("double", Group.RUN, 0, 15, fills_cell=True, states_distance=False)
RIFF = _reference(
    "riff", Group.RUN, 1, 32, fills_cell=True, states_distance=False, takes_length=False
)
TRANSPOSE = _reference("transpose", Group.RUN, MIN_TRANSPOSED_LENGTH, 16, fills_cell=True)
PATTERN = _reference("pattern", Group.RUN, 1, 64)
HARMONY = _reference("harmony", Group.RUN, 1, 64)
LENGTH = _family("len", Group.SUFFIX, 2, MAX_LENGTH, NUMBER)
SEMITONES = _family("semitones", Group.SUFFIX, -12, 12, SIGNED)
OCTAVES = _family("octaves", Group.SUFFIX, -3, 3, SIGNED)
UP = _family("up", Group.SHORT_FORM, 1, 24, NUMBER, stands_for=REL)
SKIP = _family("skip", Group.SHORT_FORM, 0, 15, NUMBER, stands_for=CHANNEL)
NEXT_DRUM = _family("drum_next", Group.SHORT_FORM, stands_for=DRUM)
SAME_REPEAT = _family("repeat_same", Group.SHORT_FORM, stands_for=REPEAT)
SAME_PATTERN = _family("pattern_same", Group.SHORT_FORM, stands_for=PATTERN)
SAME_HARMONY = _family("harmony_same", Group.SHORT_FORM, stands_for=HARMONY)

RESUME = _family("resume", Group.HEADER, acts_as=START)
PAUSE = _family("pause", Group.BARLINE, acts_as=END)

GAP = _family("gap", Group.TASK)
ANSWER = _family("answer", Group.TASK)

LABEL = _control("label", range(64))
KEY = _control("key", KEYS)
DENSITY = _control("density", DENSITIES)
SECTION = _control("section", SECTIONS)
CHORD = _control("chord", NUMERALS)
USER = _control("user", range(16))

LATER = _expression("later", 1, 8, leads_on=True)
AT = _expression("at", 1, 96, QUARTERS, leads_on=True)
BPM = _expression("bpm", MIN_TEMPO, 195)
ON = _expression("on", 0, 15, leads_on=True)
VOLUME = _expression("volume", 0, 127, place_in_cell=1)
PAN = _expression("pan", 0, 127, place_in_cell=2)
SOUND = _expression("sound", 0, 127, place_in_cell=3)
DYNAMICS = _line("vel", [*map(str, VELOCITIES)], place=4)
ARTICULATION = _line("hold", [*RELATIVE_HOLDS, *map(QUARTERS.write, HELD_STEPS)], place=6)

FAMILY_COUNT = len(FAMILIES)
KINDS = tuple(family.name for family in FAMILIES if family.is_reference)


def _column(value_of: Callable[[Family], object]) -> Any:
    """A property of every family, as kernels can read it."""
    return np.array([value_of(family) for family in FAMILIES])


GROUP = _column(lambda family: family.group)
LOWEST = _column(lambda family: family.lowest)
HIGHEST = _column(lambda family: family.highest)
MAY_BE_IMPLIED = _column(lambda family: family.may_be_implied)
STATES_DISTANCE = _column(lambda family: family.states_distance)
TAKES_LENGTH = _column(lambda family: family.takes_length)
TAKES_MORE = _column(lambda family: bool(family.notation and not family.notation.is_closed))
FILLS_CELL = _column(lambda family: family.fills_cell)
LEADS_ON = _column(lambda family: family.leads_on)
PLACE_IN_CELL = _column(lambda family: family.place_in_cell)
KIND = _column(lambda family: KINDS.index(family.name) if family.is_reference else -1)
FULL_FAMILY = _column(lambda family: family.stands_for or FAMILIES.index(family))
ACTS_AS = _column(lambda family: family.acts_as or FAMILIES.index(family))
CLOSES_CELL = np.isin(GROUP[FULL_FAMILY], [Group.BARLINE, Group.MARKER])

_SIZES = HIGHEST - LOWEST + 1
STRIDES = np.where(LOWEST < 0, HIGHEST, _SIZES)
FIRST_IDS = np.cumsum(_SIZES) - _SIZES
FAMILY_OF_ID = np.repeat(np.arange(FAMILY_COUNT), _SIZES)
SIZE = len(FAMILY_OF_ID)
# A vocabulary is the families up to some point. The smallest has just those that spell onsets.
VOCABULARY_SIZES = np.cumsum(_SIZES)[SAME_HARMONY:].tolist()
ONSET_SIZE, WINDOW_SIZE, TASK_SIZE, CONTROL_SIZE, EXPRESSION_SIZE = np.cumsum(_SIZES)[
    [SAME_HARMONY, PAUSE, ANSWER, USER, ARTICULATION.value]
].tolist()

PAD_ID, START_ID, END_ID, BAR_ID, MORE_ID = FIRST_IDS[[PAD, START, END, BAR, MORE]].tolist()
RESUME_ID, PAUSE_ID, GAP_ID, ANSWER_ID = FIRST_IDS[[RESUME, PAUSE, GAP, ANSWER]].tolist()


def word_text(family: int, value: int) -> str:
    name, notation = FAMILIES[family].name, FAMILIES[family].notation
    return f"{name}_{notation.write(value)}" if notation else name


def token_names(size: int = SIZE) -> list[str]:
    """The name of every id of a vocabulary, in order."""
    return [
        word_text(number, value)
        for number, family in enumerate(FAMILIES)
        for value in range(family.lowest, family.highest + 1)
    ][:size]
