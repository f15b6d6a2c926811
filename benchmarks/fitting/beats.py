"""Fit the networks that find beats and bars.

    python -m benchmarks.fitting.beats lakh/ labelled/beats.csv

They learn from the grids of sequenced songs, and from POP909's labels.
"""

import json
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import torch
from torch.nn.functional import cross_entropy, relu

from benchmarks.fitting.showings import SPAN, Song, played_songs, sequenced_songs, show
from benchmarks.fitting.training import FOLDER, Schedule, train, training_options
from corpus.beat.bars import COSTS
from corpus.beat.features import FEATURE_COUNT, SLOTS
from corpus.beat.network import DILATIONS, RATIOS, WEIGHTS_PATH, WIDTH
from corpus.score.network import WEIGHT_SCALE

_DROPOUT = 0.1  # of the features, each for a whole example
_UNKNOWN = -100  # a label that the loss skips
_RATIO_SHARES = (0.56, 0.14, 0.14, 0.04, 0.04, 0.04, 0.04)
_OFFSETS = (1 / 4, 1 / 3, 1 / 2, 1 / 2, 2 / 3, 3 / 4)
_SHARPNESS = 0.33  # log odds for each unit of a path's worth
_SURPRISE = 20.0  # a loss beyond this counts less and less, since its labels may be wrong
_PLAYED_WEIGHT = 5  # for bars, since sequenced songs hardly ever have an odd one


class Example(NamedTuple):
    features: torch.Tensor
    labels: torch.Tensor


class Listener(torch.nn.Module):
    def __init__(self, depth: int, outputs: int) -> None:
        super().__init__()
        layer = partial(torch.nn.Conv1d, WIDTH)
        middle = (layer(WIDTH, 3, padding=step, dilation=step) for step in DILATIONS[:depth])
        first = torch.nn.Conv1d(FEATURE_COUNT, WIDTH, 1)
        self.layers = torch.nn.ModuleList([first, *middle, layer(outputs, 1)])

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        first, *middle, last = self.layers
        state = first(features)
        for layer in middle:
            state = state + layer(relu(state))
        return last(relu(state))

    def whole_numbers(self) -> list:
        return [
            [(WEIGHT_SCALE * each).round().int().tolist() for each in (layer.weight, layer.bias)]
            for layer in self.layers
        ]


def beat_example(song: Song, random: np.random.Generator) -> Example:
    """The beats that are shown may be out of phase, or of another length."""
    ratio = random.choice(len(RATIOS), p=_RATIO_SHARES)
    offset = random.choice(_OFFSETS) if random.random() < (0.25 if ratio else 0.45) else 0
    features, _, heard = show(song, random, RATIOS[ratio], offset)
    labels = torch.full((2, SPAN), _UNKNOWN)
    labels[0, heard], labels[1, heard] = _UNKNOWN if ratio else round(SLOTS * offset), int(ratio)
    return Example(features, labels)


def bar_example(song: Song, random: np.random.Generator) -> Example:
    features, places, _ = show(song, random)
    return Example(features, torch.tensor(places))


def _answer(model: Listener, batch: list[Example]) -> tuple[torch.Tensor, torch.Tensor]:
    features, labels = map(torch.stack, zip(*batch, strict=True))
    kept = (torch.rand(*features.shape[:2], 1) > _DROPOUT) / (1 - _DROPOUT)
    return model(features.float() * kept), labels


def beat_loss(model: Listener, batch: list[Example]) -> torch.Tensor:
    outputs, labels = _answer(model, batch)
    heads = zip(outputs.tensor_split([SLOTS], dim=1), labels.unbind(1), strict=True)
    return sum(cross_entropy(*head, reduction="sum") for head in heads) / labels.numel()


def bar_loss(model: Listener, batch: list[Example]) -> torch.Tensor:
    """How unlikely the true path through the bars is, among all that `find_bars` may take."""
    outputs, path = _answer(model, batch)
    odds = (_SHARPNESS * outputs.transpose(1, 2)).log_softmax(dim=2)
    moves = -_SHARPNESS * torch.tensor(COSTS, dtype=torch.float)
    true = odds.gather(2, path[..., None]).sum((1, 2)) + moves[path[:, :-1], path[:, 1:]].sum(1)
    return (_SURPRISE * ((sum_over_paths(odds, moves) - true) / _SURPRISE).log1p()).mean()


def sum_over_paths(odds: torch.Tensor, moves: torch.Tensor) -> torch.Tensor:
    """In logarithms. The steps' matrices are multiplied in pairs, which takes few calls."""
    steps, scale = odds[:, 1:, None].exp() * moves.exp(), 0
    while steps.shape[1] > 1:
        steps = steps[:, ::2] @ steps[:, 1::2]
        peaks = steps.detach().amax((2, 3), keepdim=True)
        steps, scale = steps / peaks, scale + peaks.log().sum((1, 2, 3))
    return scale + (odds[:, 0, :, None].exp() * steps[:, 0]).sum((1, 2)).log()


def fit_beats(songs: list[Song], steps: int, seed: int) -> Listener:
    random = np.random.default_rng(seed)
    examples = [beat_example(song, random) for song in songs for _ in range(song.showings)]
    make = partial(Listener, len(DILATIONS), SLOTS + len(RATIOS))
    return train(make, examples, beat_loss, Schedule(steps, 20, 0.008, 0.05, seed))


def fit_bars(songs: list[Song], steps: int, seed: int) -> Listener:
    random = np.random.default_rng(seed)
    examples = [bar_example(song, random) for song in songs for _ in range(song.showings)]
    make = partial(Listener, 3, len(COSTS))
    return train(make, examples, bar_loss, Schedule(steps, 24, 0.006, 0.3, seed))


@click.command(help=__doc__)
@click.argument("lakh", type=FOLDER)
@click.argument("table", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@training_options(WEIGHTS_PATH, steps=5_000)
def main(lakh: Path, table: Path, out: Path, steps: int, seed: int) -> None:
    sequenced, played = list(sequenced_songs(lakh)), list(played_songs(table))
    networks = {
        "bars": fit_bars(sequenced + _PLAYED_WEIGHT * played, (steps + 1) // 2, seed),
        "beats": fit_beats(sequenced + played, steps, seed),
    }
    weights = {name: network.whole_numbers() for name, network in networks.items()}
    out.write_text(json.dumps(weights, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
