"""Arithmetic that wraps around at 64 bits. A kernel's own + and * must never overflow."""

import numpy as np

from corpus.kernel import subkernel


@subkernel
def plus(left: int, right: int) -> int:
    return np.int64(np.uint64(left) + np.uint64(right))  # type: ignore[return-value]


@subkernel
def times(left: int, right: int) -> int:
    return np.int64(np.uint64(left) * np.uint64(right))  # type: ignore[return-value]
