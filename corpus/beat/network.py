"""A network that listens along a row of supposed beats, and says what they really are."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corpus.beat.features import SLOTS, describe_beats
from corpus.beat.timeline import Sounds
from corpus.kernel import lean_kernel
from corpus.score.network import WEIGHT_SCALE, Singles

WEIGHTS_PATH = Path(__file__).with_name("network.json")
WIDTH = 40
DILATIONS = (1, 2, 4, 8, 3, 12)
BAR_LENGTHS = (4, 3, 6)
RATIOS = (1, 2, 1 / 2, 3 / 2, 2 / 3, 4 / 3, 3 / 4)
HEAD_SIZES = (sum(BAR_LENGTHS), SLOTS, len(RATIOS))
_SUREST = 6.0  # log odds; no one beat may count for more


class Opinion(NamedTuple):
    """Answers by beats, in log odds against each beat's best answer."""

    places: Singles  # which beat of a bar it is, in each of BAR_LENGTHS
    slots: Singles  # on which of its 16ths the true beat falls
    ratios: Singles  # by which of RATIOS the true beat is longer


def listen(sounds: Sounds, count: int, seconds_per_beat: float) -> Opinion:
    """The sounds are timed in beats."""
    outputs = evaluate(_layers(), describe_beats(sounds, count, seconds_per_beat))
    heads = np.split(outputs, np.cumsum(HEAD_SIZES[:-1]))
    return Opinion(*(np.maximum(head - head.max(axis=0), -_SUREST) for head in heads))


def favourite(odds: Singles) -> int:
    """The best answer over all beats. Whole numbers add up alike in any order."""
    return int((100 * odds).astype(np.int64).sum(axis=1).argmax())


def evaluate(layers: list[tuple[Singles, Singles]], features: Singles) -> Singles:
    """Each layer is weights (outputs by inputs by taps) and biases."""
    first, *middle, last = layers
    state = _convolved(features, *first, 0)
    for layer, dilation in zip(middle, DILATIONS, strict=True):
        state += _convolved(np.maximum(state, 0), *layer, dilation)
    return _convolved(np.maximum(state, 0), *last, 0)


@cache
def _layers() -> list[tuple[Singles, Singles]]:
    return [
        (np.divide(weights, WEIGHT_SCALE, dtype="f4"), np.divide(biases, WEIGHT_SCALE, dtype="f4"))
        for weights, biases in json.loads(WEIGHTS_PATH.read_bytes())
    ]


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
