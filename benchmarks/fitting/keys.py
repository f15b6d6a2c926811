"""Fit the network that finds keys.

    python -m benchmarks.fitting.keys LABELLED LAKH

The labels are the keys of POP909-CL in LABELLED/keys.csv, the key signatures of Lakh's files, and
recorded_keys.csv. That is model-labelled, from memory of well-known recordings, and has mistakes.
A signature seldom tells major from minor, so it only narrows the key to those two.
No version of a song in LABELLED/tonics.csv is used, because those are kept for measuring.
"""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import click
import numpy as np
import torch

from benchmarks.fitting.annotations import hear, is_kept_for_testing, read_labels, title_of
from benchmarks.fitting.convolution import Convolution, crops
from benchmarks.fitting.training import FOLDER, Schedule, train, training_options
from corpus.errors import CorpusError
from corpus.harmony.keys import EVIDENCE_MEASURES, INPUT_CHROMAS, key_inputs
from corpus.harmony.model import MODES, OCTAVE
from corpus.harmony.network import weights_path

Example = tuple[np.ndarray, np.ndarray]  # per measure: inputs, and the chance of its label by key
_SIGNATURE = re.compile(rb"\xff\x59\x02([\x00-\x07\xf9-\xff])([\x00\x01])")
_CROP_MEASURES = 48
_RECORDED_KEYS = Path(__file__).with_name("recorded_keys.csv")
_WRONG_LABEL, _TRANSPOSED = 0.001, 0.025  # for each other key


def arrangements(labelled: Path) -> Iterator[Example]:
    """An example for each stretch in one key."""
    for name, rows in read_labels(labelled / "keys.csv").items():
        if not is_kept_for_testing(name):
            song = hear(labelled / name)
            inputs = key_inputs(song.chromas, song.beats)
            places = song.rows_by_measure(rows)
            for place, row in enumerate(rows):
                yield _example(inputs[places == place], _only((int(row["tonic"]), row["mode"])))


def lakh_songs(lakh: Path, measured: set[str]) -> Iterator[tuple[Path, Example]]:
    with _RECORDED_KEYS.open(encoding="utf-8", newline="") as file:
        recorded = {
            (row["artist"], title_of(Path(row["title"]))): row for row in csv.DictReader(file)
        }
    for path in sorted(lakh.rglob("*.mid")):
        chances = _signed(path.read_bytes())
        if row := recorded.get((path.parent.name, title_of(path))):
            chances *= _recorded(int(row["tonic"]), row["mode"])
        if np.ptp(chances) and title_of(path) not in measured:
            with suppress(CorpusError):
                song = hear(path)
                yield path, _example(key_inputs(song.chromas, song.beats), chances)


def _only(*keys: tuple[int, str]) -> np.ndarray:
    """The chance of a label, by the true key."""
    chances = np.full((OCTAVE, len(MODES)), _WRONG_LABEL, np.float32)
    for tonic, mode in keys:
        chances[tonic % OCTAVE, MODES.index(mode)] = 1
    return chances


def _signed(data: bytes) -> np.ndarray:
    """Several signatures tell nothing here, nor does C major, which sequencers write unasked."""
    signatures = set(_SIGNATURE.findall(data))
    if len(signatures) != 1 or (b"\0", b"\0") in signatures:
        return _only()
    sharps, is_minor = (int.from_bytes(byte, signed=True) for byte in signatures.pop())
    return _only(*[(7 * sharps + 9, "minor"), (7 * sharps, "major")][: 2 - is_minor]) + 0.01


def _recorded(tonic: int, mode: str) -> np.ndarray:
    """A file may be transposed from its recording, but it keeps the mode."""
    chances = _only((tonic, mode))
    chances[:, MODES.index(mode)] += _TRANSPOSED
    return chances


def _example(inputs: np.ndarray, chances: np.ndarray) -> Example:
    by_key = chances.ravel() / chances.max()
    return inputs.astype(np.uint8), np.broadcast_to(by_key, (len(inputs), len(by_key)))


def loss_of(model: Convolution, batch: list[Example]) -> torch.Tensor:
    inputs, chances = crops(batch, _CROP_MEASURES, (0, 0))
    is_heard = inputs[..., :OCTAVE].any(2, keepdim=True).float()
    means = (model(inputs).flatten(2) * is_heard).sum(1) / is_heard.sum(1).clamp(1)
    return -((EVIDENCE_MEASURES * means).softmax(1) * chances[:, 0]).sum(1).log().mean()


@click.command(help=__doc__)
@click.argument("labelled", type=FOLDER)
@click.argument("lakh", type=FOLDER)
@training_options(weights_path("keys"), steps=700)
def main(labelled: Path, lakh: Path, out: Path, steps: int, seed: int) -> None:
    measured = {title_of(Path(name)) for name in read_labels(labelled / "tonics.csv")}
    found = [*arrangements(labelled), *(example for _, example in lakh_songs(lakh, measured))]
    examples = [example for example in found if len(example[0]) >= 8]
    click.echo(f"{len(examples):,} examples", err=True)

    def make_model() -> Convolution:
        return Convolution(examples[0][0].shape[1], INPUT_CHROMAS, 16, (1,), len(MODES))

    schedule = Schedule(steps, 24, rate=0.006, decay=0.3, seed=seed)
    train(make_model, examples, loss_of, schedule).save(out)


if __name__ == "__main__":
    main()
