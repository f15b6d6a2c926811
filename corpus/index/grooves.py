"""Grooves: measures of the drum kit by piece, whichever General MIDI drums stand for each.

A groove's text has a row for each piece, as in "kick x.|..|x.|.. snare ..|x.|..|x.".
Bars divide the quarter notes, and the marks between two bars divide one evenly.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from corpus.arrays import Longs
from corpus.errors import CorpusError
from corpus.index.postings import run_starts
from corpus.score.model import DRUMS, PITCH_COUNT, STEPS_PER_QUARTER, Score

# Crashes and hand percussion colour a beat without making it another.
PIECES = {
    "kick": (36, 35),
    "snare": (38, 39, 40),
    "side-stick": (37,),
    "toms": (45, 41, 43, 47, 48, 50),
    "hi-hat": (42, 44),
    "open-hat": (46,),
    "ride": (51, 53, 59),
}
FEWEST_PLAYS = 3  # in a song. Count-ins and most fills come once or twice
GROOVE_TEXT = re.compile(rf"\s*({'|'.join(PIECES)})\s+[x.|]+(\s.*)?", re.DOTALL)

_NAMES = tuple(PIECES)
_NO_PIECE, _PIECE_BITS, _HIT_BITS = len(PIECES), 3, 20
_PIECE_OF = np.full(PITCH_COUNT, _NO_PIECE)
for _piece, _drums in enumerate(PIECES.values()):
    _PIECE_OF[list(_drums)] = _piece
_DIVISIONS = (4, 3, 6, 8, 12, STEPS_PER_QUARTER)
_MOST_QUARTERS = 1_024
_TEMPO = 110


class Grooves(NamedTuple):
    """Per measure that has two pieces or more."""

    measures: Longs
    ids: Longs
    sizes: Longs  # in hits


def find_grooves(score: Score) -> Grooves:
    hits = _hits(score)
    starts = run_starts(hits >> _HIT_BITS)
    measures = hits[starts] >> _HIT_BITS
    sums = np.add.reduceat(_mixed(hits & (1 << _HIT_BITS) - 1), starts)
    quarters = np.ceil(score.measure_steps[measures] / STEPS_PER_QUARTER).astype(np.uint64)
    ids = (_mixed(sums + quarters) >> np.uint64(1)).astype(np.int64)
    kept = np.bitwise_count(np.bitwise_or.reduceat(1 << (hits & _NO_PIECE), starts)) > 1
    return Grooves(measures[kept], ids[kept], np.diff(starts, append=len(hits))[kept])


def groove_text(score: Score, measure: int) -> str:
    hits = _hits(score)
    hits = hits[hits >> _HIT_BITS == measure] & (1 << _HIT_BITS) - 1
    steps, pieces = hits >> _PIECE_BITS, hits & _NO_PIECE
    length = int(score.measure_steps[measure])
    return " ".join(
        f"{_NAMES[piece]} {draw_steps(steps[pieces == piece].tolist(), length, steps.tolist())}"
        for piece in np.unique(pieces)
    )


def draw_steps(steps: Iterable[int], length: int, beside: Iterable[int] = ()) -> str:
    """In sixteenths, unless these steps or those drawn `beside` them need another grid."""
    struck = set(steps)
    units = (STEPS_PER_QUARTER // division for division in _DIVISIONS)
    unit = next(unit for unit in units if not any(step % unit for step in {*struck, *beside}))
    return "|".join(
        "".join(".x"[start + step in struck] for step in range(0, STEPS_PER_QUARTER, unit))
        for start in range(0, length, STEPS_PER_QUARTER)
    )


def groove_rows(text: str) -> list[tuple[str, str]]:
    """Each piece, with its steps."""
    words = text.split()
    return list(zip(words[::2], [*words[1::2], ""], strict=False))


def groove_score(text: str) -> Score:
    """One measure, on the usual drum of each piece."""
    rows = [(name, row.strip("|").split("|")) for name, row in groove_rows(text)]
    count = len(rows[0][1])
    if count > _MOST_QUARTERS or not all(
        name in PIECES and len(quarters) == count and all(map(_is_quarter, quarters))
        for name, quarters in rows
    ):
        raise CorpusError(
            "write a groove as in 'kick x.|..|x.|.. snare ..|x.|..|x.', with the same number of "
            f"quarter notes in each row; the pieces are {', '.join(PIECES)}"
        )
    hits = {
        (number * STEPS_PER_QUARTER + place * STEPS_PER_QUARTER // len(marks), PIECES[name][0])
        for name, quarters in rows
        for number, marks in enumerate(quarters)
        for place, mark in enumerate(marks)
        if mark == "x"
    }
    onsets = np.array(sorted(hits)).reshape(-1, 2).T
    columns = [DRUMS], [0], [count], [4], [count * STEPS_PER_QUARTER], [0, len(hits)], *onsets
    return Score(_TEMPO, *(np.array(column, np.int32) for column in columns))


def _is_quarter(marks: str) -> bool:
    return bool(re.fullmatch("[x.]+", marks)) and STEPS_PER_QUARTER % len(marks) == 0


def _hits(score: Score) -> Longs:
    """Rising and distinct, with the measure in the highest bits, then the step, then the piece."""
    if score.roles[0] != DRUMS:
        return np.empty(0, np.int64)
    width = score.channel_count
    firsts = score.cell_starts[:-1:width]
    sizes = score.cell_starts[1::width] - firsts
    onsets = np.arange(sizes.sum()) + np.repeat(firsts - np.cumsum(sizes) + sizes, sizes)
    pieces = _PIECE_OF[score.pitches[onsets]]
    hits = np.repeat(np.arange(len(sizes)) << _HIT_BITS, sizes) | score.steps[onsets] << _PIECE_BITS
    hits = np.sort((hits | pieces)[pieces != _NO_PIECE])
    distinct: Longs = hits[run_starts(hits)]
    return distinct


def _mixed(values: np.ndarray) -> np.ndarray:
    """The ids of stored grooves rest on this hash."""
    mixed = (values.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
    spread: np.ndarray = mixed ^ mixed >> np.uint64(32)
    return spread
