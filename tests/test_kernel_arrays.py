import numba
import numpy as np
import pytest

from corpus.kernel.arrays import stable_order


@numba.njit
def compiled_order(keys):
    return stable_order(keys)


@pytest.mark.parametrize("size", [0, 1, 2, 3, 50, 1_000])
def test_stable_order_agrees_with_numpy(size):
    keys = np.random.default_rng(size).integers(-9, 9, size)
    rising = np.sort(keys)
    for case in (keys, rising, rising[::-1].copy(), np.tile(rising, 3)):
        assert compiled_order(case).tolist() == np.argsort(case, kind="stable").tolist()
