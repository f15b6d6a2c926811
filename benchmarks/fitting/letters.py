"""Fit the network that tells whether two sections are the same.

    python -m benchmarks.fitting.letters LABELLED LAKH

The labels are the markers that `sections.py` is fitted on. Two verses are the same, and a verse and
a chorus are not. An intro or a solo may be played over either, so it tells nothing.
"""

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
import torch

from benchmarks.fitting.convolution import Convolution
from benchmarks.fitting.sections import Marked, fitted_songs, name_shares
from benchmarks.fitting.training import FOLDER, Schedule, train, training_options
from corpus.harmony.naming import IS_SUNG
from corpus.harmony.network import weights_path

Example = tuple[np.ndarray, np.ndarray]  # per pair of sections: inputs, and if they are the same
_LEAST_SHARE = 0.7  # of a section's measures that must have one name


def examples_of(marked: Marked) -> Iterator[Example]:
    """With the sections that we find, and with those that the file marks."""
    for marks in ({}, marked.names):
        block, keys = marked.song.divided(marks)
        shares = name_shares(marked, block.bounds)
        names = shares.argmax(axis=1)
        is_known = IS_SUNG[names] & (shares.max(axis=1) > _LEAST_SHARE)
        if (pairs := np.flatnonzero(np.tril(np.outer(is_known, is_known), -1))).size:
            yield block.pair_inputs(keys)[pairs], np.equal.outer(names, names).ravel()[pairs]


def loss_of(model: Convolution, batch: list[Example]) -> torch.Tensor:
    inputs, is_same = (torch.from_numpy(np.concatenate(each)) for each in zip(*batch, strict=True))
    odds = model(inputs[None]).flatten()
    return torch.nn.functional.binary_cross_entropy_with_logits(odds, is_same.float())


@click.command(help=__doc__)
@click.argument("labelled", type=FOLDER)
@click.argument("lakh", type=FOLDER)
@training_options(weights_path("letters"), steps=300)
def main(labelled: Path, lakh: Path, out: Path, steps: int, seed: int) -> None:
    examples = [each for marked in fitted_songs(labelled, lakh) for each in examples_of(marked)]

    def make_model() -> Convolution:
        return Convolution(examples[0][0].shape[1], 0, 12, (), 1)

    train(make_model, examples, loss_of, Schedule(steps, 12, 0.02, decay=0.3, seed=seed)).save(out)


if __name__ == "__main__":
    main()
