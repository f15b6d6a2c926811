"""How well beats and barlines are found, on songs that nothing was fitted or tuned on.

python -m benchmarks.beat lakh/ labelled/beats.csv
"""

import time
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import click
import numpy as np

from benchmarks.fitting.played import Played, read_played, replay
from benchmarks.fitting.songs import is_held_out
from benchmarks.fitting.training import FOLDER
from corpus.arrays import Floats
from corpus.beat.grid import FILE, MENDED, TRACKED, Gridded, find_grid
from corpus.beat.timeline import seconds_at, sounds_in_seconds
from corpus.errors import RejectedFile
from corpus.midi.model import Performance
from corpus.midi.reader import read_midi
from corpus.score.model import STEPS_PER_QUARTER
from corpus.score.perform import perform
from corpus.score.transcribe import transcribe
from corpus.tokenizer.decoder import decode_music
from corpus.tokenizer.encoder import encode_ids, encode_music

TOLERANCE_SECONDS = 0.07

# Each figure is a sum of numerators over a sum of denominators, which songs add to.
Figures = dict[str, list[tuple[float, float]]]


def f_measure(found: Floats, true: Floats) -> float:
    """Barlines are too far apart for one to match two."""
    hits = (abs(found[:, None] - true).min(axis=0) <= TOLERANCE_SECONDS).sum()
    return float(2 * hits / (len(found) + len(true)))


def on_time(performance: Performance, song: Gridded) -> tuple[int, int]:
    """How many onsets have one of their pitch in time with them after decoding, and of how many."""
    music = decode_music(encode_music(song.music()))
    played, wanted = (
        np.sort(10_000 * sounds.pitches + sounds.starts)
        for sounds in map(sounds_in_seconds, (perform(*music), performance))
    )
    after = played.searchsorted(wanted)
    errors = np.minimum(*(abs(played.take(after - n, mode="clip") - wanted) for n in (0, 1)))
    return int((errors <= TOLERANCE_SECONDS).sum()), len(errors)


def measure_played(songs: Iterable[Played], figures: Figures) -> None:
    for performance, beats, is_downbeat in songs:
        for name, keep_grid in (("", False), (", on the files' grids", True)):
            found = find_grid(performance, keep_grid).measure_seconds()
            figures[f"POP909: downbeat F{name}"].append((f_measure(found, beats[is_downbeat]), 1))


def timed(performance: Performance) -> tuple[Gridded, float]:
    started = time.process_time()
    return find_grid(performance), 1000 * (time.process_time() - started)


def measure_song(performance: Performance, figures: Figures) -> None:
    plain, (song, milliseconds) = transcribe(performance), timed(performance)
    traits, score = plain.traits, song.transcription.score
    ids = len(encode_ids(score)), len(performance.notes.ticks)
    figures["all: ids per note"].append(ids)
    figures["all: ms per song"].append((milliseconds, 1))
    for grid in (FILE, MENDED, TRACKED):
        figures[f"all: share {grid}"].append((song.grid == grid, 1))
    if traits.grid_fit < 0.3:
        figures["off the grid: ids per note"].append(ids)
        figures["off the grid: the same before"].append((len(encode_ids(plain.score)), ids[1]))
        figures["off the grid: share tracked"].append((song.grid == TRACKED, 1))
    if traits.grid_fit >= 0.9 and traits.meter == "4/4":
        figures["sequenced 4/4: share rebarred"].append((not score.same_as(plain.score), 1))
    if song.grid == TRACKED:
        figures["tracked: ms per song"].append((milliseconds, 1))
        figures["tracked: onsets on time"].append(on_time(performance, song))


def measure_replay(performance: Performance, figures: Figures) -> None:
    """The truth is the original's barlines, from the measure of its first onset."""
    score, *_, traits = transcribe(performance)
    if not traits.has_drums or traits.grid_fit < 0.9:
        return
    starts = score.measure_starts()[score.onsets().measures.min() :]
    barlines = seconds_at(performance, starts / STEPS_PER_QUARTER)
    played, barlines = replay(performance, barlines, np.random.default_rng(len(score.steps)))
    song, milliseconds = timed(played)
    found = song.transcription.score
    figures["replayed: downbeat F"].append((f_measure(song.measure_seconds(), barlines), 1))
    figures["replayed: ids against the original's"].append(
        (len(encode_ids(found)), len(encode_ids(score)))
    )
    figures["replayed: ms per song"].append((milliseconds, 1))


@click.command(help=__doc__)
@click.argument("lakh", type=FOLDER)
@click.argument("table", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--tuning", is_flag=True, help="Use the other songs, which may be tuned on.")
@click.option("--every", default=1, help="Take only every so many songs.")
def main(lakh: Path, table: Path, tuning: bool, every: int) -> None:
    figures: Figures = defaultdict(list)
    measure_played(islice(read_played(table, not tuning), 0, None, every), figures)
    paths = [path for path in sorted(lakh.rglob("*.mid")) if is_held_out(path) != tuning]
    for path in paths[::every]:
        try:
            performance = read_midi(path.read_bytes(), voicing=True)
            measure_song(performance, figures)
            measure_replay(performance, figures)
        except RejectedFile:
            continue
    for name, pairs in sorted(figures.items()):
        above, below = np.sum(pairs, axis=0)
        click.echo(f"{name:<44}{above / below:8.3f}  of {len(pairs):,} songs")


if __name__ == "__main__":
    main()
