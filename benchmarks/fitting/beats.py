"""Fit the network that finds beats and downbeats.

    python -m benchmarks.fitting.beats lakh/ labelled/beats.csv

It learns from the grids of sequenced songs, and from POP909's labels. A song is also shown against
wrong beats, which are out of phase or of another length, and with fewer parts.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import torch
from torch.nn.functional import cross_entropy, relu

from benchmarks.fitting.played import read_played
from benchmarks.fitting.songs import read_songs
from benchmarks.fitting.training import FOLDER, Schedule, train, training_options
from corpus.beat.features import FEATURE_COUNT, SLOTS, describe_beats
from corpus.beat.network import BAR_LENGTHS, DILATIONS, HEAD_SIZES, RATIOS, WEIGHTS_PATH, WIDTH
from corpus.beat.timeline import Sounds, sounds_in_quarters, sounds_in_seconds
from corpus.score.model import STEPS_PER_QUARTER
from corpus.score.network import WEIGHT_SCALE
from corpus.score.transcribe import transcribe

_SPAN = 80  # beats in an example
_DROPOUT = 0.1  # of the features, each for a whole example
_UNKNOWN = -100  # a label that the loss skips
# Among wrong beats. The first have the right length, and are out of phase.
_RATIO_SHARES = (0.4, 0.2, 0.2, 0.05, 0.05, 0.05, 0.05)
_OFFSETS = (1 / 4, 1 / 3, 1 / 2, 1 / 2, 2 / 3, 3 / 4)


class Song(NamedTuple):
    sounds: Sounds  # in beats
    places: np.ndarray  # per beat
    seconds_per_beat: float
    showings: int
    wrong_share: float  # of the showings


class Example(NamedTuple):
    features: torch.Tensor
    labels: torch.Tensor  # heads by beats


class Listener(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        middle = (torch.nn.Conv1d(WIDTH, WIDTH, 3, padding=d, dilation=d) for d in DILATIONS)
        first = torch.nn.Conv1d(FEATURE_COUNT, WIDTH, 1)
        last = torch.nn.Conv1d(WIDTH, sum(HEAD_SIZES), 1)
        self.layers = torch.nn.ModuleList([first, *middle, last])

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        first, *middle, last = self.layers
        state = first(features)
        for layer in middle:
            state = state + layer(relu(state))
        return last(relu(state))


def _places(lengths: np.ndarray) -> np.ndarray:
    """Each beat's label, given the beats in each bar. A long bar counts on as if it were two."""
    usual = int(np.median(lengths)) if np.median(lengths) in BAR_LENGTHS else 4
    beats = np.concatenate([np.arange(length) for length in lengths])
    return sum(BAR_LENGTHS[: BAR_LENGTHS.index(usual)]) + beats % usual


def sequenced_songs(folder: Path) -> Iterator[Song]:
    for _, performance in read_songs(folder, held_out=False):
        written = transcribe(performance)
        traits, (lengths, rests) = (
            written.traits,
            divmod(written.score.measure_steps, STEPS_PER_QUARTER),
        )
        is_sound = traits.grid_fit >= 0.7 and not traits.barline_shift and not rests.any()
        if is_sound and traits.meter in ("4/4", "3/4", "6/4"):
            sounds, pace = sounds_in_quarters(performance), 60 / written.score.tempo
            showings = 20 if traits.meter != "4/4" else 8 if written.score.tempo < 95 else 5
            yield Song(sounds, _places(lengths), pace, showings, 0.45)


def played_songs(table: Path) -> Iterator[Song]:
    for performance, beats, is_downbeat in read_played(table, held_out=False):
        downbeats = np.flatnonzero(is_downbeat)
        sounds = sounds_in_seconds(performance).in_beats(beats[downbeats[0] :])
        pace = float(np.median(np.diff(beats)))
        yield Song(sounds, _places(np.diff(downbeats)), pace, 40, 0.2)


def show(song: Song, random: np.random.Generator) -> Example:
    is_wrong = random.random() < song.wrong_share
    ratio = random.choice(len(RATIOS), p=_RATIO_SHARES) if is_wrong else 0
    offset = random.choice(_OFFSETS) if is_wrong and (ratio == 0 or random.random() < 0.25) else 0
    span = _SPAN / RATIOS[ratio]
    first = max(int(random.uniform(-16, max(len(song.places) - span + 24, 0))), 0)
    sounds = song.sounds
    kept = (first - 1 < sounds.starts) & (sounds.starts < first + span)
    if random.random() < 0.3:
        kept &= ~sounds.is_drum
    if random.random() < 0.2:
        kept &= (random.random(sounds.parts[-1] + 1) < random.uniform(0.2, 0.9))[sounds.parts]
    kept = np.flatnonzero(kept)
    if random.random() < 0.1:  # as a transcription of audio, which has no parts
        sounds = sounds._replace(parts=sounds.is_drum.astype(np.int64))
        kept = kept[np.lexsort((sounds.starts[kept], sounds.parts[kept]))]
    starts, ends, *others = (column[kept] for column in sounds)
    scatter = random.normal(0, random.uniform(0, 0.03), len(starts))
    starts, ends = ((t + scatter - first) * RATIOS[ratio] + offset for t in (starts, ends))
    pace = song.seconds_per_beat * random.uniform(0.9, 1.1) / RATIOS[ratio]
    features = describe_beats(Sounds(starts, ends, *others), _SPAN, pace)
    labels = np.full((len(HEAD_SIZES), _SPAN), _UNKNOWN)
    places = song.places[first : first + _SPAN]
    if len(starts) > _SPAN // 2:
        heard = slice(max(int(starts.min()), 0), int(starts.max()) + 1)
        labels[2, heard] = ratio
        if ratio == 0:
            labels[1, heard] = round(SLOTS * offset)
        if ratio == 0 and not offset:
            labels[0, : len(places)] = places
    return Example(torch.tensor(features, dtype=torch.half), torch.tensor(labels, dtype=torch.int8))


def loss_of(model: Listener, batch: list[Example]) -> torch.Tensor:
    features, labels = map(torch.stack, zip(*batch, strict=True))
    heads = model(
        features.float() * (torch.rand(*features.shape[:2], 1) > _DROPOUT) / (1 - _DROPOUT)
    ).split(HEAD_SIZES, dim=1)
    losses = (
        weight * cross_entropy(head, labels[:, place].long(), reduction="sum")
        for place, (head, weight) in enumerate(zip(heads, (1, 0.4, 0.6), strict=True))
    )
    return sum(losses) / labels[:, 0].numel()


def whole_numbers(model: Listener) -> list:
    return [
        [(WEIGHT_SCALE * each).round().int().tolist() for each in (layer.weight, layer.bias)]
        for layer in model.layers
    ]


@click.command(help=__doc__)
@click.argument("lakh", type=FOLDER)
@click.argument("table", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@training_options(WEIGHTS_PATH, steps=11_000)
def main(lakh: Path, table: Path, out: Path, steps: int, seed: int) -> None:
    random = np.random.default_rng(seed)
    examples = [
        show(song, random)
        for songs in (sequenced_songs(lakh), played_songs(table))
        for song in songs
        for _ in range(song.showings)
    ]
    model = train(Listener, examples, loss_of, Schedule(steps, 32, 0.006, 0.05, seed))
    out.write_text(json.dumps(whole_numbers(model), separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
