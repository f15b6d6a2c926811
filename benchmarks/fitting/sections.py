"""Fit the network that finds where sections start.

    python -m benchmarks.fitting.sections LABELLED LAKH

The labels are the markers of the files' authors: those that SLMS curated, in
LABELLED/sections.csv, and those of the other files of Lakh that name their sections.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import torch

from benchmarks.fitting.annotations import Heard, hear, read_labels
from benchmarks.fitting.convolution import Convolution, crops
from benchmarks.fitting.songs import is_held_out
from benchmarks.fitting.training import FOLDER, Schedule, train, training_options
from corpus.errors import CorpusError
from corpus.harmony.cues import describe_measures, form_inputs, likenesses
from corpus.harmony.markers import marked_sections, nearest_barlines, section_name
from corpus.harmony.model import SECTION_NAMES
from corpus.harmony.network import weights_path
from corpus.harmony.sections import BLOCK_MEASURES
from corpus.score.excerpt import excerpt
from corpus.score.model import (
    CHORDS,
    DRUMS,
    MAX_MEASURE_STEPS,
    PITCH_COUNT,
    STEPS_PER_QUARTER,
    Score,
)

Example = tuple[np.ndarray, np.ndarray, np.ndarray]  # per measure: inputs, a start, and a name
_UNKNOWN = -1
_CROP_MEASURES = 96
# The share of the channels that are muted, and whether the rest are merged.
_VARIANTS = [(0, False)] * 2 + [(0.25, False)] * 3 + [(0.6, False), (0, True), (0.3, True)]


class Marked(NamedTuple):
    path: Path  # as Artist/Title.mid
    song: Heard
    names: dict[int, str | None]  # by first measure


def curated_songs(labelled: Path) -> Iterator[Marked]:
    for name, rows in read_labels(labelled / "sections.csv").items():
        song, names = hear(labelled / name), {}
        steps = (STEPS_PER_QUARTER * song.on_grid([float(row["start"]) for row in rows])).tolist()
        for at, row in zip(nearest_barlines(song.transcription.score, steps), rows, strict=True):
            if at < song.transcription.score.measure_count:
                names[at] = names.get(at) or section_name(row["text"])
        artist, title = Path(name).name.split(" - ", 1)
        yield Marked(Path(re.sub("_$", ".", artist), title), song, names)


def marked_songs(lakh: Path) -> Iterator[Marked]:
    for path in sorted(lakh.rglob("*.mid")):
        with suppress(CorpusError):
            if path.read_bytes().count(b"\xff\x06") >= 3:
                song = hear(path)
                resolution, score = song.performance.ticks_per_quarter, song.transcription.score
                if names := marked_sections(song.performance.markers, resolution, score):
                    yield Marked(path.relative_to(lakh), song, names)


def fitted_songs(labelled: Path, lakh: Path) -> list[Marked]:
    """Copies are known by their artist and their number of notes."""
    songs = [
        marked
        for marked in (*marked_songs(lakh), *curated_songs(labelled))
        if not is_held_out(marked.path) and len(marked.song.beats.firsts) <= BLOCK_MEASURES
    ]
    return list({(m.path.parent, len(m.song.tones.starts)): m for m in songs}.values())


def for_piano(score: Score) -> Score:
    """All pitched notes in one channel."""
    cells = np.arange(len(score.cell_starts) - 1).repeat(np.diff(score.cell_starts))
    measures, channels = np.divmod(cells, score.channel_count)
    shape = score.measure_count, MAX_MEASURE_STEPS, PITCH_COUNT
    onsets = np.ravel_multi_index((measures, score.steps, score.pitches), shape)
    measures, steps, pitches = np.unravel_index(
        np.unique(onsets[score.roles[channels] != DRUMS]), shape
    )
    columns = {
        "roles": [CHORDS],
        "programs": [0],
        "cell_starts": measures.searchsorted(range(score.measure_count + 1)),
        "steps": steps,
        "pitches": pitches,
    }
    return score._replace(**{name: np.array(each, np.int32) for name, each in columns.items()})


def variants(score: Score, random: np.random.Generator) -> Iterator[Score]:
    """The song as it is, with some of its channels muted, and as a pianist might play it."""
    for muted, is_solo in _VARIANTS:
        kept = np.flatnonzero(random.random(score.channel_count) >= muted)
        part = excerpt(score, 0, score.measure_count, kept.astype(np.int32))[0]
        if len(kept) and part.measure_count == score.measure_count:
            yield for_piano(part) if is_solo else part


def _name_places(marked: Marked) -> np.ndarray:
    """For each measure, its name's place in SECTION_NAMES."""
    measures, names = range(marked.song.transcription.score.measure_count), marked.names
    places = [SECTION_NAMES.index(name) if name else _UNKNOWN for name in names.values()]
    return np.array([_UNKNOWN, *places])[np.isin(measures, list(names)).cumsum()]


def name_shares(marked: Marked, bounds: np.ndarray) -> np.ndarray:
    """For each section, the share of its measures that the file gives each name."""
    has_name = _name_places(marked)[:, None] == np.arange(len(SECTION_NAMES))
    return np.add.reduceat(has_name, bounds[:-1]) / np.diff(bounds)[:, None]


def examples_of(marked: Marked, random: np.random.Generator) -> Iterator[Example]:
    _, song, names = marked
    score = song.transcription.score
    starts = np.isin(range(score.measure_count), list(names)).astype(np.int64)
    starts[: min(names)] = _UNKNOWN
    for part in variants(score, random):
        views, levels = describe_measures(part, song.chromas, song.beats)
        yield form_inputs(levels, likenesses(views)), starts, _name_places(marked)


def loss_of(model: Convolution, batch: list[Example]) -> torch.Tensor:
    inputs, starts, names = crops(batch, _CROP_MEASURES, (0, _UNKNOWN, _UNKNOWN))
    outputs, losses = model(inputs)[:, :, 0], torch.nn.functional
    is_known = starts != _UNKNOWN
    placing = losses.binary_cross_entropy_with_logits(
        outputs[..., 0][is_known], starts[is_known].float()
    )
    naming = losses.cross_entropy(outputs[..., 1:].transpose(1, 2), names, ignore_index=_UNKNOWN)
    return placing + 0.06 * naming.nan_to_num()


def fit(examples: list[Example], steps: int, seed: int) -> Convolution:
    def make_model() -> Convolution:
        outputs = 1 + len(SECTION_NAMES)
        return Convolution(examples[0][0].shape[1], 0, 32, (1, 2, 4, 8), outputs, dropout=0.2)

    model = train(make_model, examples, loss_of, Schedule(steps, 16, 0.005, decay=0.5, seed=seed))
    for parameter in model.last.parameters():
        parameter.data = parameter.data[:1]  # the names only help it to learn
    return model


@click.command(help=__doc__)
@click.argument("labelled", type=FOLDER)
@click.argument("lakh", type=FOLDER)
@training_options(weights_path("sections"), steps=1_000)
def main(labelled: Path, lakh: Path, out: Path, steps: int, seed: int) -> None:
    random = np.random.default_rng(seed)
    songs = fitted_songs(labelled, lakh)
    click.echo(f"{len(songs):,} songs", err=True)
    fit([each for song in songs for each in examples_of(song, random)], steps, seed).save(out)


if __name__ == "__main__":
    main()
