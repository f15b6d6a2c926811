"""Train one transformer on our tokens, on ours without references, and on REMI.

Takes a folder with three `tokens` exports of the same songs: `songs` (whole), `ours` and `plain`
(windows, with and without references). A run is kept in --out, and reused for the same exports.
"""

import hashlib
import json
import math
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

import corpus
from recipes import copying, remi
from recipes.common import make_parser, report, start
from recipes.transformer import Ids, fit, sample, surprise

ENCODINGS = {"ours": "Ours", "plain": "Ours without references", "remi": "REMI"}
OUR_FAMILIES = np.array([name.partition("_")[0] for name in corpus.Vocabulary().names()])
FRAME = ["tempo", "role", "program", "end"]


class Windows(NamedTuple):
    train: list[Ids]
    test: list[Ids]
    test_measures: int


class Data(NamedTuple):
    context: int
    windows: dict[str, Windows]
    test_notes: int
    train_phrases: copying.Phrases
    test_copies: tuple[int, int]


def count_notes(rows: Iterable[Ids]) -> int:
    return sum(int(np.isin(remi.FAMILIES[row], ["pitch", "drum"]).sum()) for row in rows)


def load(folder: Path, test_songs: int) -> Data:
    context = json.loads((folder / "ours/manifest.json").read_text())["settings"]["context"]
    train, phrases = [], []
    for ids in corpus.read_split(folder / "songs")["input_ids"]:
        score = corpus.decode(ids).score
        phrases.append(copying.phrases(copying.pitched_onsets(score)))
        train += [row.astype(np.int16) for row in remi.windows(score, context)]
    songs = corpus.read_split(folder / "songs", "test")
    test, scores = list[Ids](), dict[str, Any]()
    for place in songs["md5"].argsort():
        score = corpus.decode(songs["input_ids"][place]).score
        rows = list(remi.windows(score, context))
        if len(scores) < test_songs and count_notes(rows) == len(score.steps):
            scores[songs["md5"][place]] = score
            test += rows
    notes = sum(len(score.steps) for score in scores.values())
    windows = {"remi": Windows(train, test, sum(int((row == remi.BAR).sum()) for row in test))}
    for name in ("ours", "plain"):
        columns = corpus.read_split(folder / name, "test")
        chosen = np.flatnonzero(np.isin(columns["md5"], list(scores)))
        test = [columns["input_ids"][row] for row in chosen]
        if sum(len(corpus.decode(row).score.steps) for row in test) != notes:
            raise SystemExit(f"{folder / name} must hold the same songs, without overlap")
        train = corpus.read_split(folder / name)["input_ids"]
        windows[name] = Windows(train, test, int(columns["measure_count"][chosen].sum()))
    known = np.sort(np.concatenate(phrases))
    copies = copying.count_copies(map(copying.pitched_onsets, scores.values()), known)
    return Data(context, windows, notes, known, copies)


def run(data: Data, name: str, seed: int, steps: int, samples: int) -> dict[str, float]:
    train, test, _ = data.windows[name]
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)

    def draw() -> Ids:
        row = train[random.integers(len(train))]
        return remi.transpose(row, random) if name == "remi" else row

    started = time.process_time()
    families = remi.FAMILIES if name == "remi" else OUR_FAMILIES
    model = fit(draw, len(families), data.context, steps)
    seconds = time.process_time() - started
    nats = [surprise(model, [row], data.context)[0, : len(row) - 1].cpu().numpy() for row in test]
    bits = np.concatenate(nats, dtype=float) / math.log(2) / data.test_notes
    is_frame = np.isin(families, FRAME)[np.concatenate([row[1:] for row in test])]
    if name == "remi":
        pieces = [np.array(remi.pitched_onsets(s)) for s in sample(model, samples, data.context)]
    else:
        drawn = sample(model, samples, data.context, [corpus.Grammar() for _ in range(samples)])
        pieces = [copying.pitched_onsets(corpus.decode(s, repair=True).score) for s in drawn]
    copies, phrases = copying.count_copies(pieces, data.train_phrases)
    figures = {"bits": bits.sum(), "body_bits": bits[~is_frame].sum(), "seconds": seconds}
    return figures | {"copies": copies, "phrases": phrases}


def summarise(data: Data, name: str, runs: list[dict[str, float]]) -> dict[str, str]:
    _, test, measures = data.windows[name]
    bits, body_bits, seconds, copies, phrases = np.array([list(r.values()) for r in runs]).T
    return {
        "Bits per note (range)": f"{bits.mean():.3f} ({bits.min():.3f} to {bits.max():.3f})",
        "Without headers": f"{body_bits.mean():.3f}",
        "Ids per note": f"{sum(map(len, test)) / data.test_notes:.2f}",
        "Measures per window": f"{measures / len(test):.1f}",
        "Phrases copied": f"{copies.sum():,.0f} of {phrases.sum():,.0f}",
        "CPU seconds": f"{seconds.mean():.0f}",
    }


def main() -> None:
    parser = make_parser(__doc__, steps=1_200)
    parser.add_argument("--seeds", type=int, default=3, help="how many, from --seed; default: 3")
    parser.add_argument("--test-songs", type=int, default=60, help="default: 60")
    parser.add_argument("--samples", type=int, default=32, help="for each run; default: 32")
    options = start(parser)
    data = load(options.export, options.test_songs)
    copies, phrases = data.test_copies
    print(f"{data.test_notes:,} test notes. Train has {copies:,} of their {phrases:,} phrases.\n")
    manifests = (options.export / name / "manifest.json" for name in ("songs", "ours", "plain"))
    exports = hashlib.sha256(b"".join(file.read_bytes() for file in manifests)).hexdigest()[:8]
    settings = f"{exports}-{data.test_notes}-{options.steps}-{options.samples}"
    runs: dict[str, list[dict[str, float]]] = {name: [] for name in ENCODINGS}
    for seed in range(options.seed, options.seed + options.seeds):
        for name in ENCODINGS:
            file = options.out / f"compare-{settings}-{name}-{seed}.json"
            if not file.exists():
                file.write_text(json.dumps(run(data, name, seed, options.steps, options.samples)))
            runs[name].append(json.loads(file.read_text()))
    report({title: summarise(data, name, runs[name]) for name, title in ENCODINGS.items()})


if __name__ == "__main__":
    main()
