"""The same songs in each encoding that is compared, as arrays to train and measure on."""

import json
import multiprocessing
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import corpus
from recipes import remi
from recipes.remi import Ids
from recipes.songs import Song, join, rows_by_song

SPLITS = ("train", "validation", "test")
_SONGS_FOR_MERGES = 1_000  # more ids than our own merges are fitted on
_KEYS = range(-5, 7)


class Encoding(NamedTuple):
    title: str
    export: str  # the folder of its rows or, for REMI, of its notes
    by_channel: bool | None = None  # None for our own
    has_merges: bool = False


ENCODINGS = {
    "ours": Encoding("Ours", "ours"),
    "ours-bpe": Encoding("Ours, BPE", "ours-bpe"),
    "plain": Encoding("Ours without references", "plain"),
    "plain-bpe": Encoding("Ours without references, BPE", "plain-bpe"),
    "time": Encoding("REMI by time", "ours", False),
    "time-bpe": Encoding("REMI by time, BPE", "ours", False, True),
    "channel": Encoding("REMI by channel", "ours", True),
    "channel-bpe": Encoding("REMI by channel, BPE", "ours", True, True),
    "expression": Encoding("Expression: ours", "expression"),
    "expression-bpe": Encoding("Expression: ours, BPE", "expression-bpe"),
    "played": Encoding("Expression: REMI by channel", "expression", True),
    "played-bpe": Encoding("Expression: REMI by channel, BPE", "expression", True, True),
}
_work: Callable[[Any], Any]


def _call(item: Any) -> Any:
    return _work(item)


def _forked_map(work: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """The workers inherit the function, and whatever it refers to."""
    global _work
    _work = work
    with multiprocessing.get_context("fork").Pool() as pool:
        return pool.map(_call, items, chunksize=8)


def prepare(exports: Path, out: Path, names: Sequence[str]) -> Iterator[str]:
    """Yields each name as soon as `out` has its `NAME-SPLIT.npy` and `NAME.json`."""
    missing = [name for name in names if not (out / f"{name}.json").exists()]
    yield from (name for name in names if name not in missing)
    if not missing:
        return
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    settings = json.loads((exports / "ours-bpe/manifest.json").read_text())["settings"]
    folders = {each.export for each in ENCODINGS.values()}
    rows = {f: {split: rows_by_song(exports / f, split) for split in SPLITS} for f in folders}
    songs = {folder: _songs(rows[folder]) for folder in ("ours", "expression")}
    # Only songs that every encoding can spell in full.
    chosen = {
        split: [md5 for md5 in rows["ours"][split] if all(md5 in each for each in songs.values())]
        for split in SPLITS
    }
    notes = {split: sum(len(songs["ours"][md5].notes) for md5 in chosen[split]) for split in SPLITS}

    def fit(name: str) -> remi.Merges:
        sample = [songs[ENCODINGS[name].export][md5] for md5 in chosen["train"][:_SONGS_FOR_MERGES]]
        return _fit_merges(sample, bool(ENCODINGS[name].by_channel), settings["bpe"])

    def write(name: str, merges: remi.Merges | None) -> str:
        encoding, ids = ENCODINGS[name], {}
        size = len(corpus.Vocabulary.load(exports / encoding.export))
        for split, md5s in chosen.items():
            keys = _KEYS if split == "train" and encoding.by_channel is not None else [0]
            if encoding.by_channel is None:
                found = [row["ids"] for md5 in md5s for row in rows[encoding.export][split][md5]]
            else:
                own = [songs[encoding.export][md5] for md5 in md5s]
                found = _remi_rows(own, encoding, merges, settings["context"], keys)
                size = settings["bpe"] if merges else remi.size(own[0].has_expression)
            ids[split] = sum(len(row) - 1 for row in found) / len(keys)
            batches = _pack(found, settings["context"], share_rows=split == "train")
            np.save(out / f"{name}-{split}.npy", batches)
        counts = {split: len(md5s) for split, md5s in chosen.items()}
        facts = {"size": size, "ids": ids, "notes": notes, "songs": counts}
        (out / f"{name}.json").write_text(json.dumps(facts))
        return name

    merged = [name for name in missing if ENCODINGS[name].has_merges]
    yield from (write(name, None) for name in missing if name not in merged)
    with ThreadPoolExecutor() as threads:
        fitted = list(threads.map(fit, merged))
    yield from map(write, merged, fitted, strict=False)


def _songs(splits: dict[str, dict[str, Any]]) -> dict[str, Song]:
    rows = {md5: own for songs in splits.values() for md5, own in songs.items()}
    join(next(iter(rows.values())))  # loads the decoder once, for all workers
    songs = zip(rows, _forked_map(lambda md5: join(rows[md5]), list(rows)), strict=True)
    return {md5: song for md5, song in songs if song and remi.has_ids_for(song)}


def _fit_merges(songs: list[Song], by_channel: bool, size: int) -> remi.Merges:
    passages = (
        remi.passage(remi.spell(song, by_channel), 0, len(song.measures), _KEYS[place % len(_KEYS)])
        for place, song in enumerate(songs)
    )
    return remi.Merges(passages, remi.size(songs[0].has_expression), size)


def _remi_rows(
    songs: list[Song],
    encoding: Encoding,
    merges: remi.Merges | None,
    context: int,
    keys: Sequence[int],
) -> list[Ids]:
    def rows_of(place: int) -> list[Ids]:
        spelt = remi.spell(songs[place], bool(encoding.by_channel))
        return [row for key in keys for row in remi.windows(spelt, context, merges, key)]

    return [row for rows in _forked_map(rows_of, range(len(songs))) for row in rows]


def _pack(rows: list[Ids], context: int, share_rows: bool) -> Ids:
    """Padded to one more than the context. In training, short windows fill the room of others."""
    waiting, packed = sorted(rows, key=len), np.zeros((len(rows), context + 1), np.int16)
    count = shortest = 0
    while shortest < len(waiting):
        parts = [waiting.pop()]
        while share_rows and shortest < len(waiting):
            if sum(map(len, parts)) + len(waiting[shortest]) > context + 1:
                break
            parts.append(waiting[shortest])
            shortest += 1
        packed[count, : sum(map(len, parts))] = np.concatenate(parts)
        count += 1
    return packed[:count]
