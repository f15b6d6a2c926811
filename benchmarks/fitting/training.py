"""Fit a network to pick the right row out of each group of rows."""

import json
from typing import NamedTuple

import numpy as np

from corpus.score.network import WEIGHT_SCALE, Network, Singles, weights_path

BATCH = 64


class Choice(NamedTuple):
    rows: Singles  # candidate by feature
    answers: Singles  # candidate by output: the right ones share 1; all 0 if none is right
    weights: Singles  # per output; 0 where the answer is unknown


def fit(choices: list[Choice], units: int, epochs: int, decay: float, noise: float) -> Network:
    """AdamW on the cross-entropy of a softmax, in which "none of them" has odds 0."""
    random = np.random.default_rng(0)
    centre = np.concatenate([choice.rows for choice in choices[::10]]).mean(axis=0)
    inputs, outputs = len(centre), len(choices[0].weights)
    layers = [
        random.standard_normal(shape, np.float32) * scale
        for shape, scale in (((inputs, units), 0.05), (units, 0.0), ((outputs, units), 0.1))
    ]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    steps = epochs * (len(choices) // BATCH)
    for step in range(steps):
        batch = [choices[index] for index in random.integers(len(choices), size=BATCH)]
        rows, answers, weights = (np.concatenate(column) for column in zip(*batch, strict=True))
        rows = (rows - centre) * (random.random(rows.shape, np.float32) > noise) / (1 - noise)
        sizes = np.array([len(choice.rows) for choice in batch])
        slopes = _slopes(Network(*layers), rows, answers, weights.reshape(BATCH, -1), sizes)
        rate = 0.004 * min(step / 100, 1 - step / steps)
        for layer, slope, mean, square in zip(layers, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            layer -= rate * (mean / (np.sqrt(square) + 1e-6) + decay * layer)
    return Network(layers[0], layers[1] - centre @ layers[0], layers[2])


def _slopes(
    network: Network, rows: Singles, answers: Singles, weights: Singles, sizes: np.ndarray
) -> list[Singles]:
    units = np.maximum(rows @ network.hidden + network.biases, 0)
    odds = np.exp(np.minimum(units @ network.outputs.T, 40))
    totals = 1 + np.add.reduceat(odds, sizes.cumsum() - sizes)
    errors = (odds / totals.repeat(sizes, axis=0) - answers) * weights.repeat(sizes, axis=0) / BATCH
    unit_errors = errors @ network.outputs * (units > 0)
    return [rows.T @ unit_errors, unit_errors.sum(axis=0), errors.T @ units]


def save(network: Network, name: str) -> None:
    layers = {
        key: np.rint(layer * WEIGHT_SCALE).astype(int).tolist()
        for key, layer in network._asdict().items()
    }
    text = json.dumps(layers, separators=(",", ":")).replace("],", "],\n")
    weights_path(name).write_text(text + "\n")
