"""Fit the network that finds downbeats.

    python -m benchmarks.fitting.barlines LAKH CHORALES

The labels are the files' own barlines, which are right in most files.
"""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import click
import numpy as np

from benchmarks.fitting.choices import Choice, fit, save
from benchmarks.fitting.songs import read_songs, some_chorales
from benchmarks.fitting.training import FOLDER, Schedule, training_options
from corpus.kernel import kernel
from corpus.midi.model import Performance
from corpus.score.barlines import LEAST_GRID_FIT, describe_downbeats, doubtful_meter
from corpus.score.excerpt import excerpt
from corpus.score.model import Score
from corpus.score.network import weights_path
from corpus.score.transcribe import transcribe

_doubtful_meter, _describe_downbeats = map(kernel, (doubtful_meter, describe_downbeats))


def choice_of(score: Score, weight: float) -> Choice | None:
    meter = _doubtful_meter(score) if score.channel_count else -1
    if meter < 0:
        return None
    rows = _describe_downbeats(score, 0, score.measure_count, meter)
    return Choice(rows, np.eye(len(rows), 1, dtype=np.float32), np.array([weight], np.float32))


def choices_of(performance: Performance, random: np.random.Generator) -> Iterator[Choice | None]:
    """The whole song, then parts of it, so that the network learns what thin evidence is worth."""
    score, *_, traits = transcribe(performance, keep_barlines=True)
    if traits.grid_fit < LEAST_GRID_FIT:
        return
    yield choice_of(score, 1.0)
    for length in (score.measure_count, score.measure_count, 16, 6):
        start = random.integers(max(score.measure_count - length, 0) + 1)
        count = random.integers(score.channel_count) + 1
        channels = random.permutation(score.channel_count)[:count].astype(np.int32)
        yield choice_of(excerpt(score, start, start + length, channels)[0], 0.5)


@click.command(help=__doc__)
@click.argument("lakh", type=FOLDER)
@click.argument("chorales", type=FOLDER)
@training_options(weights_path("barlines"), steps=9_000)
def main(lakh: Path, chorales: Path, out: Path, steps: int, seed: int) -> None:
    random = np.random.default_rng(seed)
    songs = (performance for _, performance in read_songs(lakh, held_out=False))
    choices = [
        choice
        for performance in chain(songs, 2 * some_chorales(chorales))
        for choice in choices_of(performance, random)
        if choice
    ]
    save(fit(choices, units=24, noise=0.2, schedule=Schedule(steps, decay=0.5, seed=seed)), out)


if __name__ == "__main__":
    main()
