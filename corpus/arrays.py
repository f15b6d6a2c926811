"""Short names for array types, and strings kept in one array."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Ids = NDArray[np.uint16]
Words = NDArray[np.uint32]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Strings:
    """String i is `data[starts[i]:starts[i + 1]]`. They are blobs, or else text in ASCII."""

    data: Bytes
    starts: Longs
    is_text: bool = False

    def __len__(self) -> int:
        return len(self.starts) - 1

    def tolist(self) -> list[str | bytes]:
        whole = str(self.data.data, "ascii") if self.is_text else self.data.tobytes()
        return [whole[start:stop] for start, stop in pairwise(self.starts.tolist())]
