"""Fit the network that names chords.

    python -m benchmarks.fitting.chords LABELLED

LABELLED holds chords.csv and the piano arrangements of POP909-CL that it names.
"""

from pathlib import Path

import click
import numpy as np
import torch

from benchmarks.fitting.annotations import Heard, Rows, hear, is_kept_for_testing, read_labels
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
    """The arrangement twice, once on its file's grid even if wrong, and for two bands."""

    def example(song: Heard, tones: Tones, played: list[Span]) -> Example:
        places = song.rows_at(rows, (song.beats.bounds[:-1] + song.beats.bounds[1:]) / 2)
        labels = np.array([*map(_label, played), _UNKNOWN])[places]
        return chord_inputs(beat_chromas(tones, song.beats), song.beats).astype(np.uint8), labels

    song, unmended = hear(path), hear(path, keep_grid=True)
    chords = _spans(song, rows)
    bands = [example(song, *for_band(song.tones, chords, random)) for _ in range(2)]
    return [example(each, each.tones, chords) for each in (song, song, unmended)] + bands


def _spans(song: Heard, rows: Rows) -> list[Span]:
    quarters = song.on_grid([(float(row["start"]), float(row["end"])) for row in rows])
    steps = np.rint(STEPS_PER_QUARTER * quarters).astype(int).tolist()
    return [
        Span(start, stop, int(row["root"]), row["quality"], int(row["bass"]))
        for (start, stop), row in zip(steps, rows, strict=True)
    ]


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

    schedule = Schedule(steps, 12, rate=0.015, decay=0.05, seed=seed)
    train(make_model, examples, loss_of, schedule).save(out)


if __name__ == "__main__":
    main()
