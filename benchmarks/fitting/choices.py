"""Fit a network to pick the right row out of each group of rows."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from benchmarks.fitting.training import Schedule, train
from corpus.score.network import WEIGHT_SCALE, Network, Singles


class Choice(NamedTuple):
    rows: Singles  # candidate by feature
    answers: Singles  # candidate by output: the right ones share 1; all 0 if none is right
    weights: Singles  # per output; 0 where the answer is unknown


class Chooser(nn.Module):
    """A `Network` in training. Its inputs are centred, and a share `noise` of them is hidden."""

    def __init__(self, choices: list[Choice], units: int, noise: float) -> None:
        super().__init__()
        rows = np.concatenate([choice.rows for choice in choices[::10]])
        self.centre = torch.from_numpy(rows.mean(axis=0))
        self.noise = nn.Dropout(noise)
        self.hidden = nn.Linear(len(self.centre), units)
        self.outputs = nn.Linear(units, len(choices[0].weights), bias=False)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return self.outputs(self.hidden(self.noise(rows - self.centre)).relu())

    @torch.no_grad()
    def as_network(self) -> Network:
        biases = self.hidden.bias - self.hidden.weight @ self.centre
        layers = self.hidden.weight.T, biases, self.outputs.weight
        return Network(*(layer.detach().numpy().copy() for layer in layers))


def choice_loss(model: Chooser, batch: list[Choice]) -> torch.Tensor:
    """The cross-entropy of a softmax over the rows and "none of them", whose log odds are 0."""
    rows, answers, weights = (
        torch.from_numpy(np.concatenate(column)) for column in zip(*batch, strict=True)
    )
    sizes = torch.tensor([len(choice.rows) for choice in batch])
    is_candidate = (torch.arange(sizes.max()) < sizes[:, None])[..., None]
    weights = weights.view(len(batch), -1)
    odds = model(rows)
    absent = torch.full((len(batch), is_candidate.shape[1], odds.shape[1]), -torch.inf)
    totals = nn.functional.softplus(absent.masked_scatter(is_candidate, odds).logsumexp(dim=1))
    right = odds * answers * weights.repeat_interleave(sizes, dim=0)
    return ((weights * totals).sum() - right.sum()) / len(batch)


def fit(choices: list[Choice], units: int, noise: float, schedule: Schedule) -> Network:
    return train(
        lambda: Chooser(choices, units, noise), choices, choice_loss, schedule
    ).as_network()


def save(network: Network, path: Path) -> None:
    layers = {
        key: np.rint(layer * WEIGHT_SCALE).astype(int).tolist()
        for key, layer in network._asdict().items()
    }
    path.write_text(json.dumps(layers, separators=(",", ":")).replace("],", "],\n") + "\n")
