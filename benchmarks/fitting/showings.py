"""Songs whose beats are known, shown to a network against those beats or wrong ones."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from benchmarks.fitting.played import read_played
from benchmarks.fitting.songs import read_songs
from corpus.beat.features import describe_beats
from corpus.beat.network import BAR_LENGTHS
from corpus.beat.timeline import Sounds, sounds_in_quarters, sounds_in_seconds
from corpus.score.model import STEPS_PER_QUARTER
from corpus.score.transcribe import transcribe

SPAN = 129  # beats in a showing; the steps between them are a power of two


class Song(NamedTuple):
    sounds: Sounds  # in beats
    places: np.ndarray  # each beat's state in `corpus.beat.bars`, to a span past the end
    seconds_per_beat: float
    showings: int  # more for the rarer kinds of song


class Showing(NamedTuple):
    features: torch.Tensor
    places: np.ndarray
    heard: slice  # the beats that have music


def _places(lengths: np.ndarray) -> np.ndarray:
    """Given the beats in each bar. A long bar counts on as if it were two."""
    usual = 4 if np.median(lengths) % 3 else 3
    beats = np.concatenate([np.arange(length) for length in (*lengths, SPAN)])
    return sum(BAR_LENGTHS[: BAR_LENGTHS.index(usual)]) + beats % usual


def sequenced_songs(folder: Path) -> Iterator[Song]:
    for _, performance in read_songs(folder, held_out=False):
        score, *_, traits = transcribe(performance)
        lengths, rests = divmod(score.measure_steps, STEPS_PER_QUARTER)
        is_sound = traits.grid_fit >= 0.7 and not traits.barline_shift and not rests.any()
        is_regular = (lengths == np.median(lengths)).mean() > 0.85
        if is_sound and is_regular and traits.meter in ("4/4", "3/4", "6/4"):
            showings = 12 if traits.meter != "4/4" else 4 if score.tempo < 95 else 3
            yield Song(
                sounds_in_quarters(performance), _places(lengths), 60 / score.tempo, showings
            )


def played_songs(table: Path) -> Iterator[Song]:
    for performance, beats, is_downbeat in read_played(table, held_out=False):
        downbeats = np.flatnonzero(is_downbeat)
        sounds = sounds_in_seconds(performance).in_beats(beats[downbeats[0] :])
        yield Song(sounds, _places(np.diff(downbeats)), float(np.median(np.diff(beats))), 6)


def show(song: Song, random: np.random.Generator, ratio: float = 1, offset: float = 0) -> Showing:
    """A stretch, loosely timed and maybe with fewer parts.

    A true beat lasts `ratio` of those that are shown, and begins `offset` after one.
    """
    span, sounds = SPAN / ratio, song.sounds
    first = max(int(random.uniform(-24, max(len(song.places) - SPAN - span + 32, 0))), 0)
    first = min(first, len(song.places) - SPAN)
    kept = (first - 1 < sounds.starts) & (sounds.starts < first + span)
    if random.random() < 0.3:
        kept &= ~sounds.is_drum
    if random.random() < 0.15:
        kept &= (random.random(sounds.parts[-1] + 1) < random.uniform(0.3, 0.9))[sounds.parts]
    kept = np.flatnonzero(kept)
    if random.random() < 0.1:  # as a transcription of audio, which has no parts
        sounds = sounds._replace(parts=sounds.is_drum.astype(np.int64))
        kept = kept[np.lexsort((sounds.starts[kept], sounds.parts[kept]))]
    starts, ends, *others = (column[kept] for column in sounds)
    scatter = random.normal(0, random.uniform(0, 0.03), len(starts))
    starts, ends = ((t + scatter - first) * ratio + offset for t in (starts, ends))
    pace = song.seconds_per_beat * random.uniform(0.9, 1.1) / ratio
    features = describe_beats(Sounds(starts, ends, *others), SPAN, pace)
    is_heard = len(starts) > SPAN // 2
    heard = slice(max(int(starts.min()), 0), int(starts.max()) + 1) if is_heard else slice(0)
    places = song.places[first : first + SPAN]
    return Showing(torch.tensor(features, dtype=torch.half), places, heard)
