"""How well songs are heard: python -m benchmarks.score LAKH

Only artists that nothing was fitted or tuned on are counted. docs/score.md gives the methods.
"""

import time
from collections import defaultdict
from pathlib import Path

import click
import numpy as np

from benchmarks.fitting.songs import (
    delayed,
    jittered,
    parts_named,
    read_songs,
    transposed,
    with_parts,
)
from benchmarks.onsets import compare
from corpus.midi.model import Performance
from corpus.midi.writer import write_midi
from corpus.score.instruments import BASS_NAME, MELODY_NAME
from corpus.score.model import BASS, MELODY, Transcription
from corpus.score.perform import perform
from corpus.score.transcribe import transcribe
from corpus.tokenizer.decoder import decode
from corpus.tokenizer.encoder import encode

MIDO_EVERY = 10  # mido is slow


class Ratios:
    """Named sums of a numerator and a denominator."""

    def __init__(self) -> None:
        self.sums: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(2))

    def add(self, name: str, amount: float, out_of: float = 1) -> None:
        self.sums[name] += amount, out_of

    def __getitem__(self, name: str) -> float:
        amount, out_of = self.sums[name]
        return float(amount / out_of) if out_of else np.nan

    def __str__(self) -> str:
        return "\n".join(
            f"{name:<58}{self[name]:10.4f}  of {out_of:,.0f}"
            for name, (_, out_of) in sorted(self.sums.items())
        )


def measure_roles(performance: Performance, ratios: Ratios) -> None:
    heard = transcribe(with_parts(performance, name=""))
    roles = heard.score.roles[heard.part_channels]
    for label, name, role in (("bass", BASS_NAME, BASS), ("melody", MELODY_NAME, MELODY)):
        if len(named := parts_named(performance, name)) == 1:
            ratios.add(f"roles: {label} found, names hidden", roles[named[0]] == role)
    moved = transcribe(transposed(with_parts(performance, name=""), 3))
    same = np.array_equal(moved.score.roles[moved.part_channels], roles)
    ratios.add("roles: unchanged 3 semitones higher", same)


def measure_barlines(performance: Performance, heard: Transcription, ratios: Ratios) -> None:
    ratios.add("barlines: songs moved", heard.traits.barline_shift != 0)
    meters = performance.meters
    if (meters.numerators == 4).all() and (meters.denominators == 4).all():
        ratios.add("barlines: 4/4 songs moved", heard.traits.barline_shift != 0)
        for beats in (1, 2, 3):
            shift = transcribe(delayed(performance, beats)).traits.barline_shift
            ratios.add(f"barlines: restored after a delay of {beats}", shift == beats)
            ratios.add("barlines: restored after any delay", shift == beats)


def measure_jitter(performance: Performance, heard: Transcription, ratios: Ratios) -> None:
    ticks, resolution = performance.notes.ticks, performance.ticks_per_quarter
    on_grid = (ticks * 8 % resolution == 0) | (ticks * 6 % resolution == 0)
    if on_grid.mean() < 0.95:
        return
    shaken = transcribe(jittered(performance, 0.04, np.random.default_rng(len(ticks))))
    onsets, shaken_onsets = _onset_keys(heard), _onset_keys(shaken)
    back = np.isin(onsets, shaken_onsets).sum()
    ids = len(encode(shaken.score).ids), len(encode(heard.score).ids)
    ratios.add("jitter: onsets back", back, len(onsets))
    ratios.add("jitter: onsets back, mean of songs", back / len(onsets))
    fine = onsets[heard.score.steps % 6 != 0]
    fine_back = np.isin(fine, shaken_onsets).sum()
    ratios.add("jitter: onsets back, of those not on 16ths", fine_back, len(fine))
    ratios.add("jitter: ids, against the original's", *ids)


def _onset_keys(heard: Transcription) -> np.ndarray:
    """A number for each onset's time, first part and pitch, whatever the barlines and roles."""
    measures, channels, steps, pitches = heard.score.onsets()
    _, first_parts = np.unique(heard.part_channels, return_index=True)
    times = heard.score.measure_starts()[measures].astype(np.int64) + steps
    return (times * len(heard.part_channels) + first_parts[channels]) * 128 + pitches


def measure_onsets(source: bytes, heard: Transcription, ratios: Ratios) -> None:
    decoded = write_midi(perform(decode(encode(heard.score).ids)))
    if agreement := compare(source, decoded):
        ratios.add("mido: source onsets found", agreement.found, agreement.source)
        ratios.add("mido: invented notes per song", agreement.invented)
        ratios.add("mido: sequenced onsets in place", agreement.in_place, agreement.sequenced)


def measure_song(performance: Performance, ratios: Ratios) -> Transcription:
    start = time.process_time()
    heard = transcribe(performance)
    ratios.add("transcribe: ms of CPU per song", 1000 * (time.process_time() - start))
    notes = len(performance.notes.ticks)
    ratios.add("ids per note", len(encode(heard.score).ids), notes)
    ratios.add(
        "channels with a shift",
        np.count_nonzero([o.shift for o in heard.origins]),
        len(heard.origins),
    )
    for trait in ("has_drums", "has_bass", "solo_piano", "classical_style"):
        ratios.add(f"traits: {trait}", getattr(heard.traits, trait))
    ratios.add("traits: grid_fit below 0.5", heard.traits.grid_fit < 0.5)
    measure_roles(performance, ratios)
    measure_barlines(performance, heard, ratios)
    measure_jitter(performance, heard, ratios)
    return heard


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--all", "everyone", is_flag=True, help="Count every file: for other collections.")
def main(folder: Path, everyone: bool) -> None:
    ratios = Ratios()
    for number, (path, performance) in enumerate(read_songs(folder, None if everyone else True)):
        if number == 0:
            transcribe(performance)  # compile before timing
        heard = measure_song(performance, ratios)
        if number % MIDO_EVERY == 0:
            measure_onsets(path.read_bytes(), heard, ratios)
    click.echo(ratios)


if __name__ == "__main__":
    main()
