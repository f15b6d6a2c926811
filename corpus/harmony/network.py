"""Small convolutional networks, run in whole numbers so that all machines agree to the bit.

The numbers are held as single floats, for BLAS to multiply. With the limits below no sum reaches
2**24, so each is exact in whatever order it is added.
"""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpus.arrays import Ints
from corpus.harmony.model import OCTAVE
from corpus.kernel import lean_kernel

Singles = NDArray[np.float32]

ONE = 64  # what stands for 1 in inputs, weights, units and outputs
MAX_UNIT, MAX_WEIGHT, MAX_INPUTS = 8, 4, 120


class Layer(NamedTuple):
    weights: Singles  # tap by input by unit
    biases: Singles
    reach: int  # the frames between its taps, of which it has one or three


class Network(NamedTuple):
    """With chromas, it is run once for each pitch class, on the inputs as seen from there."""

    first: Layer
    middle: tuple[Layer, ...]  # each adds to the units before it
    last: Layer

    def __call__(self, inputs: Singles) -> Ints:
        """From frame by input, to frame by pitch class (or 1) by output."""
        count, width = len(inputs), self.last.weights.shape[1]
        by_frame = np.zeros((count, len(self.first.biases)), np.float32)
        _add_units(inputs @ self.first.weights[0], self.first.biases, by_frame)
        units = by_frame.reshape(-1, width)
        views = len(units) // count
        for layer in self.middle:
            before, now, after = layer.weights
            sums, shift = units @ now, layer.reach * views
            sums[shift:] += units[:-shift] @ before
            sums[:-shift] += units[shift:] @ after
            _add_units(sums.reshape(count, -1), layer.biases, by_frame)
        sums = (units @ self.last.weights[0]).reshape(count, -1)
        sums *= np.float32(1 / ONE)
        np.rint(sums, out=sums)
        sums += self.last.biases
        outputs: Ints = sums.astype(np.int32).reshape(count, views, -1)
        return outputs


@lean_kernel
def _add_units(sums: Singles, biases: Singles, units: Singles) -> None:
    scale, least, most = np.float32(1 / ONE), np.float32(0), np.float32(MAX_UNIT * ONE)
    for frame in range(len(sums)):
        for unit in range(len(biases)):
            total = units[frame, unit] + np.rint(sums[frame, unit] * scale) + biases[unit]
            units[frame, unit] = min(max(total, least), most)


def weights_path(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.json")


@cache
def load_network(name: str) -> Network:
    return read_network(weights_path(name))


def read_network(path: Path) -> Network:
    stored = json.loads(path.read_bytes())
    turns = rotations(len(stored["layers"][0]["weights"][0]), stored["chromas"])
    first, *middle, last = (
        Layer(
            np.array(layer["weights"], np.float32),
            np.tile(np.array(layer["biases"], np.float32), len(turns)),
            layer["reach"],
        )
        for layer in stored["layers"]
    )
    turned = np.concatenate([first.weights[:, turn] for turn in turns], axis=2)
    return Network(first._replace(weights=turned), tuple(middle), last)


def rotations(input_count: int, chroma_count: int) -> NDArray[np.int64]:
    """For each pitch class, the weight that meets each input. The chromas are the first inputs."""
    places = np.arange(input_count)
    turns = np.arange(OCTAVE if chroma_count else 1)[:, None]
    turned = places - places % OCTAVE + (places - turns) % OCTAVE
    return np.where(places < chroma_count * OCTAVE, turned, places)
