"""Small fitted networks, with weights kept as JSON."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpus.kernel import allocating

Singles = NDArray[np.float32]
WEIGHT_SCALE = 1000  # the files hold whole numbers


class Network(NamedTuple):
    """One hidden layer of rectified units."""

    hidden: Singles  # input by unit
    biases: Singles
    outputs: Singles  # output by unit


def weights_path(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.json")


@cache
def load_network(name: str) -> Network:
    layers = json.loads(weights_path(name).read_bytes())
    return Network(
        *(np.divide(layers[key], WEIGHT_SCALE, dtype=np.float32) for key in Network._fields)
    )


@allocating
def evaluate(network: Network, inputs: Singles) -> Singles:
    """A row of outputs for each row of inputs.

    Sums run in a fixed order, unlike those of BLAS, so that all machines agree to the bit.
    """
    hidden, biases, outputs = network
    units, results = (
        np.empty(len(biases), np.float32),
        np.empty((len(inputs), len(outputs)), np.float32),
    )
    for row in range(len(inputs)):
        for unit in range(len(units)):
            units[unit] = biases[unit]
        for column in range(inputs.shape[1]):
            value = inputs[row, column]
            if value:
                for unit in range(len(units)):
                    units[unit] += value * hidden[column, unit]
        for output in range(len(outputs)):
            total = 0.0
            for unit in range(len(units)):
                total += max(units[unit], 0.0) * outputs[output, unit]
            results[row, output] = total
    return results
