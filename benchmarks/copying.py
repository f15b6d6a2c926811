"""How well `corpus evaluate` finds copies: python -m benchmarks.copying DATABASE [SEED]

The database holds a collection such as Lakh, with its splits.
"""

import io
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from statistics import fmean, median

import mido
import numpy as np

from corpus import Corpus, EvaluatedFile
from corpus.convert import Decoded, read_score
from corpus.score.excerpt import excerpt
from corpus.score.model import DRUMS, MELODY, Score

FILES = 250  # of each sort
MEASURES = 8


def transposed(score: Score, random: Random) -> Score:
    is_pitched = score.roles[score.onsets().channels] != DRUMS
    pitches = score.pitches + random.choice([*range(-6, 0), *range(1, 7)]) * is_pitched
    return score._replace(pitches=np.clip(pitches, 0, 127).astype(np.int32))


def passage(score: Score, random: Random, melody_only: bool) -> Score | None:
    """Any eight measures that each have a pitched note."""
    chosen = score.roles == MELODY if melody_only else np.full(score.channel_count, True)
    measures, channels, *_ = score.onsets()
    sounding = set(measures[(chosen & (score.roles != DRUMS))[channels]].tolist())
    starts = [m for m in sorted(sounding) if sounding.issuperset(range(m, m + MEASURES))]
    if not starts:
        return None
    start = random.choice(starts)
    return transposed(excerpt(score, start, start + MEASURES, np.flatnonzero(chosen))[0], random)


def joined(parts: list[Score]) -> bytes:
    """One after another, on one track."""
    events, start = [], 0
    for part in parts:
        file = mido.MidiFile(file=io.BytesIO(Decoded(part).to_midi()))
        for track in file.tracks:
            times = np.cumsum([message.time for message in track]).tolist()
            events += [(start + time, each) for time, each in zip(times, track, strict=True)]
        start += int(part.measure_steps.sum()) * file.ticks_per_beat // 24
    file.tracks, now = [mido.MidiTrack()], 0
    for tick, message in sorted(events, key=lambda event: event[0]):
        if message.type in ("note_on", "note_off", "time_signature", "program_change"):
            message.time, now = tick - now, tick
            file.tracks[0].append(message)
    file.save(file=(out := io.BytesIO()))
    return out.getvalue()


def make_files(corpus: Corpus, random: Random) -> Iterator[tuple[str, int, bytes]]:
    """Each file's sort, the song that it comes from, and its bytes."""
    train, test, others = (corpus.song_ids(f"split={s}") for s in ("train", "test", "validation"))

    def quotation(score: Score, melody_only: bool) -> bytes | None:
        host = read_score(corpus.source(random.choice(others)))
        middle, quoted = host.measure_count // 2, passage(score, random, melody_only)
        if not quoted or middle < 16:
            return None
        before, after = (excerpt(host, m, m + 16)[0] for m in (middle - 16, middle))
        return joined([before, quoted, after]) if len(before.steps) and len(after.steps) else None

    sorts: dict[str, tuple[list[int], Callable[[Score], bytes | None]]] = {
        "train": (train, lambda score: Decoded(transposed(score, random)).to_midi()),
        "test": (test, lambda score: Decoded(score).to_midi()),
        "quotation": (train, lambda score: quotation(score, False)),
        "melody": (train, lambda score: quotation(score, True)),
    }
    for sort, (ids, make) in sorts.items():
        made = ((id_, make(read_score(corpus.source(id_)))) for id_ in random.sample(ids, len(ids)))
        kept = ((sort, id_, data) for id_, data in made if data)
        yield from (each for _, each in zip(range(FILES), kept, strict=False))


def report(corpus: Corpus, rows: list[EvaluatedFile]) -> None:
    families = {song["id"]: song["family_id"] for song in corpus.songs(columns=["id", "family_id"])}
    for sort in ("train", "test", "quotation", "melody"):
        own = [(int(Path(r.path).stem), r) for r in rows if Path(r.path).parent.name == sort]
        shares = [row.copied_share for _, row in own if row.copied_share is not None]
        found = [(id_, row.source_id) for id_, row in own if (row.longest_copy or 0) >= 6]
        print(
            f"{sort}: {len(own)} files; copied_share has median {median(shares):.3f} and mean "
            f"{fmean(shares):.3f}; {len(found)} have a copy of 6 measures or more, "
            f"{sum(families[a] == families.get(b) for a, b in found)} from the right family "
            f"and {sum(a == b for a, b in found)} from the very song"
        )


def main(location: str, seed: str = "0") -> None:
    with Corpus(location) as corpus, tempfile.TemporaryDirectory() as folder:
        for sort, song_id, data in make_files(corpus, Random(int(seed))):
            Path(folder, sort).mkdir(exist_ok=True)
            Path(folder, sort, f"{song_id}.mid").write_bytes(data)
        started = time.perf_counter()
        rows = corpus.evaluate(folder).files
        print(f"{len(rows):,} files in {time.perf_counter() - started:.1f} s")
        report(corpus, rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
