"""The networks of `corpus.harmony` in PyTorch, and saving them as whole numbers."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn

from corpus.harmony.network import MAX_INPUTS, MAX_UNIT, MAX_WEIGHT, ONE, rotations


class Convolution(nn.Module):
    def __init__(
        self,
        inputs: int,
        chromas: int,
        units: int,
        reaches: Sequence[int],
        outputs: int,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        assert max(inputs / MAX_UNIT, 3 * units) <= MAX_INPUTS
        self.chromas, self.reaches = chromas, reaches
        self.turns = torch.from_numpy(rotations(inputs, chromas))
        self.first, self.last = nn.Linear(inputs, units), nn.Linear(units, outputs)
        self.middle = nn.ModuleList(nn.Linear(3 * units, units) for _ in reaches)
        self.dropout = nn.Dropout(dropout)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        """From example by frame by input, to example by frame by pitch class (or 1) by output."""
        with torch.no_grad():
            for parameter in self.parameters():
                parameter.clamp_(-MAX_WEIGHT, MAX_WEIGHT)
        weights = self.first.weight.T[self.turns].transpose(0, 1)
        sums = (self.dropout(inputs / ONE) @ weights.flatten(1)).unflatten(2, weights.shape[1:])
        units = nn.functional.hardtanh(sums + self.first.bias, 0, MAX_UNIT)
        for layer, reach in zip(self.middle, self.reaches, strict=True):
            padded = nn.functional.pad(self.dropout(units), (0, 0, 0, 0, reach, reach))
            taps = [padded[:, tap * reach :][:, : units.shape[1]] for tap in range(3)]
            units = nn.functional.hardtanh(units + layer(torch.cat(taps, 3)), 0, MAX_UNIT)
        return self.last(units)

    def save(self, path: Path) -> None:
        layers = [
            {
                "reach": reach,
                "biases": _whole(layer.bias),
                "weights": _whole(layer.weight.T.unflatten(0, (3 if reach else 1, -1))),
            }
            for layer, reach in zip(
                (self.first, *self.middle, self.last), (0, *self.reaches, 0), strict=True
            )
        ]
        text = json.dumps({"chromas": self.chromas, "layers": layers}, separators=(",", ":"))
        path.write_text(text.replace("],", "],\n") + "\n")


def _whole(weights: torch.Tensor) -> list:
    return (weights.clamp(-MAX_WEIGHT, MAX_WEIGHT) * ONE).round().int().tolist()


def crops(
    batch: Sequence[Sequence[np.ndarray]], length: int, padding: Sequence[int]
) -> list[torch.Tensor]:
    """A random stretch of each example's parallel arrays, stacked. Short ones are padded."""
    stacks = [
        np.full((len(batch), length, *array.shape[1:]), value, array.dtype)
        for array, value in zip(batch[0], padding, strict=True)
    ]
    for place, arrays in enumerate(batch):
        start = int(torch.randint(max(len(arrays[0]) - length, 0) + 1, ()))
        for stack, array in zip(stacks, arrays, strict=True):
            stack[place, : len(array)] = array[start : start + length]
    return [torch.from_numpy(stack) for stack in stacks]
