"""Loops: chord progressions that go round at least twice in a row, in one key.

A loop's id has six bits for each triad of its lowest rotation, which starts on the tonic if it has
one. A song stores a number for each of its loops: the id, then a byte for the times it goes round.
"""

import re
from collections import Counter
from functools import lru_cache

import numpy as np

from corpus.arrays import Bytes, Longs
from corpus.index.triads import REST, changes, in_keys, triad_numeral

LONGEST = 8
_BITS, _ROUND_BITS = 6, 8
_MOST_ROUNDS = 2**_ROUND_BITS - 1
_CHORD = f"[^{re.escape(chr(REST))}]"
_LOOPS = [re.compile(rf"({_CHORD}{{{size}}})\1+".encode()) for size in range(2, LONGEST + 1)]


def find_loops(codes: Bytes, keys: Bytes) -> bytes:
    """From a song's triads and the key of each."""
    firsts = changes(codes, keys)
    degrees = np.insert(in_keys(codes, keys)[firsts], changes(keys[firsts]), REST).tobytes()
    rounds: Counter[int] = Counter()
    for loop in _LOOPS:
        for found in loop.finditer(degrees):
            if id_ := _id_of(found[1]):
                rounds[id_] += len(found[0]) // len(found[1])
    numbers = [id_ << _ROUND_BITS | min(count, _MOST_ROUNDS) for id_, count in rounds.items()]
    return np.array(numbers, "<i8").tobytes()


def unpack_loops(blob: bytes) -> tuple[Longs, Longs]:
    """Their ids and rounds."""
    numbers = np.frombuffer(blob, "<i8")
    return numbers >> _ROUND_BITS, numbers & _MOST_ROUNDS


def loop_sizes(ids: Longs) -> Longs:
    """The distinct chords of each."""
    used = np.bitwise_or.reduce(1 << _digits(ids), axis=1)
    return np.asarray(np.bitwise_count(used >> 1), np.int64)


def loop_text(id_: int) -> str:
    return " ".join(triad_numeral(digit - 1) for digit in _digits(np.array([id_]))[0] if digit)


def _digits(ids: Longs) -> Longs:
    return ids[:, None] >> _BITS * np.arange(LONGEST) & (1 << _BITS) - 1


@lru_cache(4_096)
def _id_of(loop: bytes) -> int:
    """0 if it is only a shorter loop several times."""
    rotations = {loop[start:] + loop[:start] for start in range(len(loop))}
    digits = (code + 1 << _BITS * place for place, code in enumerate(min(rotations)))
    return sum(digits) if len(rotations) == len(loop) else 0
