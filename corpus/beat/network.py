"""Two networks that listen along a row of supposed beats: are they true, and where are the bars?"""

import json
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corpus.beat.features import SLOTS
from corpus.kernel import lean_kernel
from corpus.score.network import WEIGHT_SCALE, Singles

WEIGHTS_PATH = Path(__file__).with_name("network.json")
WIDTH = 32
DILATIONS = (1, 2, 4, 8)  # of as many middle layers as a network has
BAR_LENGTHS = (4, 3)
RATIOS = (1, 2, 1 / 2, 3 / 2, 2 / 3, 4 / 3, 3 / 4)
_SUREST = 6.0  # log odds; no one beat may count for more

type Layers = list[tuple[Singles, Singles]]  # weights (outputs by inputs by taps) and biases


class Opinion(NamedTuple):
    """Answers by beats, in log odds against each beat's best answer."""

    slots: Singles  # on which of its 16ths the true beat falls
    ratios: Singles  # by which of RATIOS the true beat is longer


def judge_beats(features: Singles) -> Opinion:
    heads = np.split(evaluate(_networks()["beats"], features), [SLOTS])
    return Opinion(*(np.maximum(head - head.max(axis=0), -_SUREST) for head in heads))


def judge_places(features: Singles) -> Singles:
    """What each beat adds to the case for each place in a bar, in each of BAR_LENGTHS."""
    return evaluate(_networks()["bars"], features)


def favourite(odds: Singles) -> int:
    """The best answer over all beats. Whole numbers add up alike in any order."""
    return int((100 * odds).astype(np.int64).sum(axis=1).argmax())


def evaluate(layers: Layers, features: Singles) -> Singles:
    first, *middle, last = layers
    state = _convolved(features, *first, 0)
    for layer, dilation in zip(middle, DILATIONS, strict=False):
        state += _convolved(np.maximum(state, 0), *layer, dilation)
    return _convolved(np.maximum(state, 0), *last, 0)


@cache
def _networks() -> dict[str, Layers]:
    scaled = partial(np.divide, dtype=np.float32)
    return {
        name: [(scaled(w, WEIGHT_SCALE), scaled(b, WEIGHT_SCALE)) for w, b in layers]
        for name, layers in json.loads(WEIGHTS_PATH.read_bytes()).items()
    }


def _convolved(inputs: Singles, weights: Singles, biases: Singles, dilation: int) -> Singles:
    count = inputs.shape[1]
    padded = np.zeros((len(inputs), count + 2 * dilation), np.float32)
    padded[:, dilation : dilation + count] = inputs
    outputs = biases.repeat(count).reshape(-1, count)
    _convolve(padded, weights, dilation, outputs)
    return outputs


@lean_kernel
def _convolve(padded: Singles, weights: Singles, dilation: int, outputs: Singles) -> None:
    """Sums run in a fixed order, unlike those of BLAS, so that all machines agree to the bit."""
    for output in range(len(outputs)):
        sums = outputs[output]
        for row in range(len(padded)):
            taps, before = weights[output, row], padded[row]
            if dilation:
                here, after = before[dilation:], before[2 * dilation :]
                left, middle, right = taps[0], taps[1], taps[2]
                for beat in range(len(sums)):
                    sums[beat] += left * before[beat] + middle * here[beat] + right * after[beat]
            else:
                weight = taps[0]
                for beat in range(len(sums)):
                    sums[beat] += weight * before[beat]
