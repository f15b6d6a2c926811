"""Fit the network that names chords.

    python -m benchmarks.fitting.chords LABELLED

LABELLED holds chords.csv and the piano arrangements of POP909-CL that it names.
"""

from pathlib import Path

import click
import numpy as np
import torch

from benchmarks.fitting.annotations import Rows, hear, is_kept_for_testing, read_labels, rows_at
from benchmarks.fitting.bands import Span, for_band
from benchmarks.fitting.convolution import Convolution, crops
from benchmarks.fitting.training import FOLDER, Schedule, train, training_options
from corpus.harmony.chords import INPUT_CHROMAS, SHAPES, chord_inputs
from corpus.harmony.chromas import Tones, beat_chromas
from corpus.harmony.model import OCTAVE
from corpus.harmony.network import weights_path
from corpus.score.model import STEPS_PER_QUARTER

Example = tuple[np.ndarray, np.ndarray]
_UNKNOWN = -1
_CROP_BEATS = 32


def examples_of(path: Path, rows: Rows, random: np.random.Generator) -> list[Example]:
    """The arrangement three times as it is, and for two bands."""
    song = hear(path)
    middles = (song.beats.bounds[:-1] + song.beats.bounds[1:]) / (2 * STEPS_PER_QUARTER)
    places, chords = rows_at(rows, middles), [_span(row) for row in rows]

    def example(tones: Tones, played: list[Span]) -> Example:
        labels = np.array([*map(_label, played), _UNKNOWN])[places]
        return chord_inputs(beat_chromas(tones, song.beats), song.beats).astype(np.uint8), labels

    bands = [example(*for_band(song.tones, chords, random)) for _ in range(2)]
    return 3 * [example(song.tones, chords)] + bands


def _span(row: dict[str, str]) -> Span:
    start, stop = (round(float(row[name])) * STEPS_PER_QUARTER for name in ("start", "end"))
    return Span(start, stop, int(row["root"]), row["quality"], int(row["bass"]))


def _label(chord: Span) -> int:
    shape = chord.quality, (chord.bass - chord.root) % OCTAVE
    return chord.root * len(SHAPES) + SHAPES.index(shape) if shape in SHAPES else _UNKNOWN


def loss_of(model: Convolution, batch: list[Example]) -> torch.Tensor:
    inputs, labels = crops(batch, _CROP_BEATS, (0, _UNKNOWN))
    scores = model(inputs).flatten(2).flatten(0, 1)
    return torch.nn.functional.cross_entropy(scores, labels.flatten(), ignore_index=_UNKNOWN)


@click.command(help=__doc__)
@click.argument("labelled", type=FOLDER)
@training_options(weights_path("chords"), steps=7_000)
def main(labelled: Path, out: Path, steps: int, seed: int) -> None:
    random = np.random.default_rng(seed)
    examples = [
        example
        for name, rows in read_labels(labelled / "chords.csv").items()
        if not is_kept_for_testing(name)
        for example in examples_of(labelled / name, rows, random)
    ]

    def make_model() -> Convolution:
        return Convolution(examples[0][0].shape[1], INPUT_CHROMAS, 32, (1, 2), len(SHAPES))

    train(make_model, examples, loss_of, Schedule(steps, 12, rate=0.015, seed=seed)).save(out)


if __name__ == "__main__":
    main()
