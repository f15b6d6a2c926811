"""Fit the network that finds the bass and the melody.

    python -m benchmarks.fitting.roles LAKH CHORALES

The labels are the names that the files' authors gave their tracks, and a chorale's outer voices.
"""

import re
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numba
import numpy as np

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
from benchmarks.fitting.training import Choice, fit, save
from corpus.midi.model import Performance
from corpus.score.measures import lay_measures
from corpus.score.roles import MIDI_CHANNELS, describe_voices
from corpus.score.transcribe import Playing, hear, playing_of

BASS_NAME = re.compile(r"bass(?!s?o?on|\W*(dr|lead))", re.IGNORECASE)
MELODY_NAME = re.compile(
    r"^(?!.*(back|bg|harm|counter|echo|[2-9]))"
    r".*(melod(?!ic)|vocal|^canto( all)?$|lead\W*vo|^vo(ice|x|ce)( line)?$)",
    re.IGNORECASE,
)
NAMES = BASS_NAME, MELODY_NAME


@numba.njit
def _describe(playing: Playing) -> tuple[np.ndarray, np.ndarray]:
    measures = lay_measures(playing.meters, playing.ticks_per_quarter, playing.notes)
    voices, _, habits = hear(playing, measures)
    return voices.first_parts, describe_voices(voices.instruments, voices.kit, habits)


def choice_of(performance: Performance, known: np.ndarray, channels: bool = True) -> Choice | None:
    first_parts, features = _describe(playing_of(performance))
    parts = [performance.parts[place] for place in first_parts]
    pitched = [not part.is_drum for part in parts]
    if not any(pitched):
        return None
    rows = features[pitched]
    if not channels:
        rows[:, MIDI_CHANNELS:] = 0
    named = np.array([[bool(name.search(part.name)) for name in NAMES] for part in parts])[pitched]
    answers = named / np.maximum(named.sum(axis=0), 1)
    return Choice(rows, answers.astype(np.float32), known.astype(np.float32))


def reduced(performance: Performance, random: np.random.Generator) -> Performance:
    """A plainer song, like a sketch: fewer parts or bars, one sound, one velocity."""
    parts = performance.parts
    named = np.array([any(name.search(part.name) for name in NAMES) for part in parts])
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
    pitched = [part for part in performance.parts if not part.is_drum]
    counts = np.array([sum(bool(name.search(part.name)) for part in pitched) for name in NAMES])
    known = (counts > 0) & (counts <= 2) & (counts < len(pitched))
    for _ in range(4 if known[1] else int(known[0])):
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


def main(lakh: str, chorales: str) -> None:
    random = np.random.default_rng(0)
    songs = (performance for _, performance in read_songs(Path(lakh), held_out=False))
    choices = [
        choice
        for performance in chain(songs, named_chorales(Path(chorales)))
        for choice in choices_of(performance, random)
        if choice
    ]
    save(fit(choices, units=32, epochs=25, decay=1.0, noise=0.15), "roles")


if __name__ == "__main__":
    main(*sys.argv[1:])
