"""Fit the network that finds the bass and the melody.

    python -m benchmarks.fitting.roles LAKH CHORALES

The labels are the names that the files' authors gave their tracks, and a chorale's outer voices.
"""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import click
import numpy as np

from benchmarks.fitting.choices import Choice, fit, save
from benchmarks.fitting.songs import (
    keep_notes,
    note_parts,
    read_songs,
    some_chorales,
    some_quarters,
    transposed,
    with_notes,
    with_parts,
)
from benchmarks.fitting.training import FOLDER, Schedule, training_options
from corpus.arrays import Bools
from corpus.midi.model import Performance
from corpus.score.instruments import NO_ROLE, named_role
from corpus.score.network import weights_path
from corpus.score.role_features import MIDI_CHANNELS
from corpus.score.roles import RATED_ROLES
from corpus.score.transcribe import role_inputs


def labels_of(performance: Performance) -> Bools:
    """For each pitched part and each of the network's outputs, whether its name speaks for it."""
    named = [named_role(part.name) for part in performance.parts if not part.is_drum]
    return np.equal.outer(named, RATED_ROLES)


def choice_of(performance: Performance, known: np.ndarray, channels: bool = True) -> Choice | None:
    rows, labels = role_inputs(performance), labels_of(performance)
    if not len(rows):
        return None
    if not channels:
        rows[:, MIDI_CHANNELS:] = 0
    answers = labels / np.maximum(labels.sum(axis=0), 1)
    return Choice(rows, answers.astype(np.float32), known.astype(np.float32))


def reduced(performance: Performance, random: np.random.Generator) -> Performance:
    """A plainer song, like a sketch: fewer parts or bars, one sound, one velocity."""
    parts = performance.parts
    named = np.array([named_role(part.name) != NO_ROLE for part in parts])
    share = random.choice([0.0, 0.3, 0.6, 1.0])
    wanted = (random.random(len(parts)) < np.where(named, 0.8, share))[note_parts(performance)]
    if random.random() < 0.5:
        start = random.choice(performance.notes.ticks) // performance.ticks_per_quarter // 4 * 4
        wanted &= some_quarters(performance, start, random.choice([8, 16, 32, 64]))
    if wanted.any():
        performance = keep_notes(performance, wanted)
    if random.random() < 0.5:
        performance = with_parts(performance, program=0)
    if random.random() < 0.5:
        velocities = np.full_like(performance.notes.velocities, random.integers(60, 111))
        performance = with_notes(performance, velocities=velocities)
    return performance


def choices_of(performance: Performance, random: np.random.Generator) -> Iterator[Choice | None]:
    """A song whose melody is named is shown four times, since those are few."""
    labels = labels_of(performance)
    counts = labels.sum(axis=0)
    known = (counts > 0) & (counts <= 2) & (counts < len(labels))
    knows_bass, knows_melody = known
    for _ in range(4 if knows_melody else int(knows_bass)):
        moved = transposed(performance, random.integers(-5, 6))
        yield choice_of(moved, known, random.random() < 0.7)
        yield choice_of(reduced(moved, random), known / 2, channels=False)


def named_chorales(folder: Path) -> Iterator[Performance]:
    """Pop songs alone do not teach that among equal voices the highest has the tune."""
    for chorale in some_chorales(folder):
        if len(chorale.parts) == 4:
            totals = np.bincount(note_parts(chorale), chorale.notes.pitches)
            ranks = (totals / np.diff(chorale.notes.part_starts)).argsort().argsort()
            names = np.array(["bass", "", "", "melody"])[ranks]
            parts = zip(chorale.parts, names, strict=True)
            yield chorale._replace(parts=tuple(part._replace(name=name) for part, name in parts))


@click.command(help=__doc__)
@click.argument("lakh", type=FOLDER)
@click.argument("chorales", type=FOLDER)
@training_options(weights_path("roles"), steps=6_000, seed=1)
def main(lakh: Path, chorales: Path, out: Path, steps: int, seed: int) -> None:
    random = np.random.default_rng(seed)
    songs = (performance for _, performance in read_songs(lakh, held_out=False))
    choices = [
        choice
        for performance in chain(songs, named_chorales(chorales))
        for choice in choices_of(performance, random)
        if choice
    ]
    save(fit(choices, units=32, noise=0.15, schedule=Schedule(steps, decay=1.0, seed=seed)), out)


if __name__ == "__main__":
    main()
