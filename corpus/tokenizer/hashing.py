"""Content hashes, the same on every machine. They are positive, so 0 can stand for silence."""

import numpy as np

from corpus.arrays import Ints
from corpus.kernel import lean_kernel, subkernel

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_FOLD = np.uint64(32)
_SIGN = np.uint64(1)
SEED = 0x243F6A8885A308D3


@subkernel
def mix(key: int, value: int) -> int:
    product = (np.uint64(key) ^ np.uint64(value)) * _MULTIPLIER
    product = (product ^ (product >> _FOLD)) * _MULTIPLIER
    return np.int64(product >> _SIGN)  # type: ignore[return-value]


@subkernel
def hash_words(words: Ints, start: int, stop: int) -> int:
    key = np.uint64(SEED)
    for packed in words[start:stop]:
        key = _absorb(key, packed)
    return mix(np.int64(key), stop - start)  # type: ignore[arg-type]


@subkernel
def hash_notes(steps: Ints, pitches: Ints, start: int, stop: int, salt: int) -> int:
    key = np.uint64(mix(SEED, salt))
    for onset in range(start, stop):
        key = _absorb(key, steps[onset] << 8 | pitches[onset])
    return mix(np.int64(key), stop - start)  # type: ignore[arg-type]


@subkernel
def _absorb(key: np.uint64, value: int) -> np.uint64:
    return ((key << _FOLD | key >> _FOLD) ^ np.uint64(value)) * _MULTIPLIER


@lean_kernel
def ir_id(words: Ints) -> int:
    """The id of the pattern or bag with these words."""
    return hash_words(words, 0, len(words))
