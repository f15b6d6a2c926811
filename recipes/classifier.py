"""Tell genres apart by window and by song, and write labels. Takes a `features` export."""

import csv
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot

import corpus
from recipes.common import DEVICE, make_parser, optimize, report, start

FOLDS, BATCH, WIDTH = 5, 256, 128
Scorer = Callable[[Tensor], Tensor]  # examples by features, to examples by classes
Trainer = Callable[[Tensor, Tensor], Scorer]  # from features and their classes


class Examples(NamedTuple):
    features: Tensor
    classes: Tensor
    families: Tensor
    is_test: Tensor


def load(folder: Path) -> dict[str, Any]:
    splits = json.loads((folder / "manifest.json").read_text())["splits"]
    parts = [corpus.read_split(folder, split) for split in splits]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return columns | {"split": np.repeat(list(splits), [len(part["md5"]) for part in parts])}


def windows(columns: dict[str, Any], harmony: bool = True) -> Examples:
    """The magnitudes of the pitch classes' spectrum describe the harmony, whatever the key."""
    features = [
        3 * np.sqrt(columns["pitch_blocks"]),
        3 * np.sqrt(columns["instrument_families"]),
        np.log1p(columns["percussion"]) / 2,
        4 * abs(np.fft.rfft(np.sqrt(columns["pitch_classes"]), axis=1)) * harmony,
    ]
    classes, families = (
        np.unique(columns[n], return_inverse=True)[1] for n in ("label", "family_id")
    )
    arrays = (
        np.column_stack(features).astype(np.float32),
        classes,
        families,
        columns["split"] == "test",
    )
    return Examples(*(torch.from_numpy(array).to(DEVICE) for array in arrays))


def songs(columns: dict[str, Any], harmony: bool = True) -> Examples:
    """The mean and the spread of each song's windows, in order of MD5."""
    _, firsts, counts = np.unique(columns["md5"], return_index=True, return_counts=True)
    features, *others = windows(columns, harmony)
    groups = features[columns["md5"].argsort(kind="stable")].split(counts.tolist())
    pooled = torch.stack([torch.cat([g.mean(0), 2 * g.std(0, correction=0)]) for g in groups])
    return Examples(pooled, *(column[firsts] for column in others))


def network(steps: int, features: Tensor, classes: Tensor) -> Scorer:
    """Every class is drawn equally often."""
    weights, centre = 1 / classes.bincount()[classes], features.mean(0)
    batches = iter(weights.multinomial(steps * BATCH, replacement=True).split(BATCH))
    model = nn.Sequential(
        nn.Dropout(0.3),
        nn.Linear(features.shape[1], WIDTH),
        nn.ReLU(),
        nn.Dropout(0.5),
        nn.Linear(WIDTH, int(classes.max()) + 1),
    ).to(DEVICE)

    def next_loss() -> Tensor:
        rows = next(batches)
        return cross_entropy(model(features[rows] - centre), classes[rows])

    optimize([torch.optim.AdamW(model.parameters(), 2e-3, weight_decay=0.1)], next_loss, steps)
    model.eval().requires_grad_(False)
    return lambda others: model(others - centre)


def nearest_mean(features: Tensor, classes: Tensor) -> Scorer:
    members = one_hot(classes).T.float()
    means = members @ features / members.sum(1, keepdim=True).clamp(min=1)
    return lambda others: -torch.cdist(others, means)


def guess(train: Trainer, data: Examples, held_out: Tensor) -> Tensor:
    scorer = train(data.features[~held_out], data.classes[~held_out])
    return scorer(data.features[held_out]).argmax(1)


def recalls(truth: Tensor, guesses: Tensor) -> Tensor:
    return torch.stack([(guesses[truth == c] == c).float().mean() for c in truth.unique()])


def evaluate(train: Trainer, data: Examples, names: list[str]) -> tuple[dict[str, float], Tensor]:
    """Balanced accuracies, each class's recall, and guesses that never saw their own family."""
    guesses = torch.empty_like(data.classes)
    for fold in range(FOLDS):
        held_out = data.families % FOLDS == fold
        guesses[held_out] = guess(train, data, held_out)
    each = recalls(data.classes, guesses)
    on_test = recalls(data.classes[data.is_test], guess(train, data, data.is_test))
    figures = {"Cross-validated": each.mean().item(), "Test split": on_test.mean().item()}
    return figures | dict(zip(names, each.tolist(), strict=True)), guesses


def main() -> None:
    parser = make_parser(__doc__, steps=400)
    parser.add_argument("--predict", type=Path, help="another `features` export, to be labelled")
    options = start(parser)
    columns, train = load(options.export), partial(network, options.steps)
    names, by_song = np.unique(columns["label"]).tolist(), songs(columns)
    figures, guesses = evaluate(train, by_song, names)
    others: dict[str, tuple[Trainer, Examples]] = {
        "By song, without pitch classes": (train, songs(columns, harmony=False)),
        "By song, nearest class mean": (nearest_mean, by_song),
        "By window": (train, windows(columns)),
        "By window, nearest class mean": (nearest_mean, windows(columns)),
    }
    report({"By song": figures} | {name: evaluate(*how, names)[0] for name, how in others.items()})
    if options.predict:
        columns = load(options.predict)
        guesses = train(by_song.features, by_song.classes)(songs(columns).features).argmax(1)
    rows = zip(np.unique(columns["md5"]), (names[each] for each in guesses.tolist()), strict=True)
    with (options.out / "predictions.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("md5", "label"), *rows])


if __name__ == "__main__":
    main()
