"""Array functions for kernels. They compile in a fraction of the time that NumPy's take."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from corpus.arrays import Ints, Longs
from corpus.kernel import allocating, subkernel

Scalar = TypeVar("Scalar", bound=np.generic)


@subkernel
def fill(array: Any, value: int) -> None:
    flat = array.flat
    for place in range(array.size):
        flat[place] = value


@allocating
def zeros(shape: int | tuple[int, ...], dtype: type[Scalar]) -> NDArray[Scalar]:
    array = np.empty(shape, dtype)
    fill(array, 0)
    return array


@allocating
def copy_of(values: Ints) -> Ints:
    copy = np.empty(len(values), np.int32)
    for place, value in enumerate(values):
        copy[place] = value
    return copy


@allocating
def short_argsort(keys: Any) -> Longs:
    """A stable insertion sort, for few keys or ones that are nearly in order."""
    order = np.empty(len(keys), np.int64)
    for row in range(len(keys)):
        place = row
        while place and keys[order[place - 1]] > keys[row]:
            order[place], place = order[place - 1], place - 1
        order[place] = row
    return order
