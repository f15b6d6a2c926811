"""Fit the network that names sections.

    python -m benchmarks.fitting.names LABELLED LAKH

The labels are the markers that `sections.py` is fitted on, and the words of Lakh's karaoke files.
Those are many more, but only make some names likelier than others.
"""

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
import torch

from benchmarks.fitting.convolution import Convolution, crops
from benchmarks.fitting.lyrics import karaoke_songs
from benchmarks.fitting.sections import Marked, fitted_songs, name_shares
from benchmarks.fitting.training import FOLDER, Schedule, train, training_options
from corpus.harmony.model import SECTION_NAMES, Key
from corpus.harmony.network import weights_path
from corpus.harmony.sections import Block

# Per section: inputs, the chance of its label by name, and its weight.
Example = tuple[np.ndarray, np.ndarray, np.ndarray]
_CROP_SECTIONS, _HEAVIEST_MEASURES = 20, 12
_MARKED_COPIES, _WRONG_LABEL = 3, 0.003


def _example(block: Block, keys: tuple[Key, ...], chances: np.ndarray) -> Example:
    weights = np.diff(block.bounds).clip(max=_HEAVIEST_MEASURES) * chances.sum(axis=1).clip(max=1)
    inputs = block.name_inputs(keys, block.groups(keys))
    return inputs, (chances + _WRONG_LABEL).astype(np.float32), weights.astype(np.float32)


def marked_examples(marked: Marked) -> Iterator[Example]:
    """With the sections that we find, and with those that the file marks."""
    for marks in ({}, marked.names):
        block, keys = marked.song.divided(marks)
        yield _example(block, keys, name_shares(marked, block.bounds))


def karaoke_examples(lakh: Path) -> Iterator[Example]:
    for _, song, lyrics in karaoke_songs(lakh, held_out=False):
        block, keys = song.divided({})
        yield _example(block, keys, lyrics.chances(block.bounds))


def loss_of(model: Convolution, batch: list[Example]) -> torch.Tensor:
    inputs, chances, weights = crops(batch, _CROP_SECTIONS, (0, 1, 0))
    likelihoods = (model(inputs)[:, :, 0].softmax(2) * chances).sum(2)
    return -(likelihoods.log() * weights).sum() / weights.sum()


@click.command(help=__doc__)
@click.argument("labelled", type=FOLDER)
@click.argument("lakh", type=FOLDER)
@training_options(weights_path("names"), steps=800)
def main(labelled: Path, lakh: Path, out: Path, steps: int, seed: int) -> None:
    marked = [each for song in fitted_songs(labelled, lakh) for each in marked_examples(song)]
    sung = list(karaoke_examples(lakh))
    click.echo(f"{len(sung):,} karaoke files", err=True)

    def make_model() -> Convolution:
        return Convolution(marked[0][0].shape[1], 0, 32, (1, 2, 4), len(SECTION_NAMES), dropout=0.3)

    schedule = Schedule(steps, 32, 0.006, decay=0.5, seed=seed)
    train(make_model, _MARKED_COPIES * marked + sung, loss_of, schedule).save(out)


if __name__ == "__main__":
    main()
