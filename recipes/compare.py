"""Train one transformer on our tokens and on REMI of the same notes, and compare bits per note.

Takes a folder of six `tokens` exports of the same songs, which docs/recipes.md lists. Each finished
run is kept in --out and not made again, so the command can be stopped and repeated.
"""

import hashlib
import json
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import corpus
from recipes.common import make_parser, report, start
from recipes.encodings import ENCODINGS, prepare
from recipes.transformer import sample
from recipes.trial import SHAPES, Trial, run


def finish(trial: Trial, exports: Path, out: Path, deadline: float, samples: int) -> Any:
    """Its figures. Our own encodings also get samples."""
    file, encoding = out / f"{trial}.json", ENCODINGS[trial.encoding]
    if not file.exists():
        figures, model = run(trial, out / "data", deadline)
        file.write_text(json.dumps(figures))
        print(f"{trial}: {validation_bits(figures):.3f} bits on validation", flush=True)
        if samples and encoding.by_channel is None:
            manifest = json.loads((exports / encoding.export / "manifest.json").read_text())
            vocabulary = corpus.Vocabulary.load(exports / encoding.export)
            grammars = [vocabulary.grammar() for _ in range(samples)]
            for number, ids in enumerate(sample(model, manifest["settings"]["context"], grammars)):
                song = corpus.decode(ids, repair=True, tokenizer=vocabulary)
                song.save(out / f"{trial}_{number}.mid")
    return json.loads(file.read_text())


def validation_bits(figures: Any) -> float:
    return float(figures["curve"][figures["best_point"]]["bits"])


def bits_at(figures: Any, axis: str, amount: float) -> float:
    """The best on validation within so many operations or notes."""
    amounts, bits = np.transpose([(point[axis], point["bits"]) for point in figures["curve"]])
    return float(np.interp(np.log(amount), np.log(amounts), np.minimum.accumulate(bits)))


def summarise(results: dict[Trial, Any]) -> dict[str, dict[str, float | str]]:
    """Each encoding at its best learning rate."""
    ranked = sorted(results.items(), key=lambda item: -validation_bits(item[1]))
    best = {trial.encoding: (trial, figures) for trial, figures in ranked}
    least = {
        axis: min(figures["curve"][-1][axis] for _, figures in best.values())
        for axis in ("operations", "notes")
    }
    rows: dict[str, dict[str, float | str]] = {}
    for name in filter(best.__contains__, ENCODINGS):
        trial, figures = best[name]
        has_stopped = figures["best_point"] < len(figures["curve"]) - 1
        rows[ENCODINGS[name].title] = {
            "Ids per note": f"{figures['ids']['test'] / figures['notes']['test']:.2f}",
            "Rate": f"{trial.rate:g}",
            "Passes": f"{figures['curve'][-1]['notes'] / figures['notes']['train']:.1f}"
            + ("" if has_stopped else " and improving"),
            "Test bits": figures["bits"],
            "With copying": figures["bits_with_copying"],
            f"At {least['operations']:.1e} operations": bits_at(
                figures, "operations", least["operations"]
            ),
            f"At {least['notes']:.1e} notes": bits_at(figures, "notes", least["notes"]),
        }
    return rows


def main() -> None:
    parser = make_parser(__doc__, steps=1_500)
    parser.add_argument("--shape", choices=SHAPES, default="small", help="default: small")
    parser.add_argument("--rates", type=float, nargs="+", default=[0.3, 1, 3], help="to try")
    parser.add_argument("--only", choices=ENCODINGS, nargs="+", default=list(ENCODINGS))
    parser.add_argument("--jobs", type=int, default=1, help="runs at once; default: 1")
    parser.add_argument("--seconds", type=float, default=np.inf, help="after which runs stop early")
    parser.add_argument("--samples", type=int, default=0, help="MIDI files to draw from each run")
    options = start(parser)
    deadline = time.time() + options.seconds
    manifests = sorted(options.export.glob("*/manifest.json"))
    exports = hashlib.sha256(b"".join(file.read_bytes() for file in manifests)).hexdigest()[:8]
    out = options.out / f"compare-{exports}"
    (out / "data").mkdir(parents=True, exist_ok=True)
    work = partial(
        finish, exports=options.export, out=out, deadline=deadline, samples=options.samples
    )
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        runs = {}
        for name in prepare(options.export, out / "data", options.only):
            for rate in options.rates:
                trial = Trial(name, options.shape, float(rate), options.seed, options.steps)
                runs[trial] = pool.submit(work, trial)
        results = {trial: each.result() for trial, each in runs.items()}
    figures = next(iter(results.values()))
    print(f"Songs: {figures['songs']}. Notes: {figures['notes']}.\n")
    report(summarise(results))


if __name__ == "__main__":
    main()
