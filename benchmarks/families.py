"""Families, splits and search, scored by file names: python -m benchmarks.families LAKH_FOLDER

The folder holds Artist/Title.N.mid. Its files are ingested under their MD5s, so that only notes
count, and their names are added afterwards.
"""

import hashlib
import io
import re
import sys
import tempfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from pathlib import Path
from random import Random
from typing import NamedTuple

import mido
import numpy as np

from benchmarks.fitting.songs import note_parts
from corpus import Corpus
from corpus.midi.reader import read_midi
from corpus.score.model import MELODY
from corpus.score.transcribe import transcribe
from corpus.store.schema import SPLITS

EXCERPTS = 400
LEAST_NOTES = 4


class File(NamedTuple):
    path: Path
    song_id: int
    family_id: int
    split: str
    measure_count: int


def is_held_out(path: Path) -> bool:
    """Half of the artists. The weights and the stock figures were fitted on the others."""
    return zlib.crc32(path.parent.name.encode(errors="replace")) % 2 == 1


def version_label(path: Path) -> tuple[str, str]:
    return path.parent.name, re.sub(r"\.\d+$", "", path.stem)


def title_label(path: Path) -> str:
    return re.sub(r"\(.*?\)|\[.*?\]|[\W_]", "", version_label(path)[1].lower())


def pair_count(keys: Iterable[Hashable]) -> int:
    return sum(count * (count - 1) // 2 for count in Counter(keys).values())


def precision_and_recall(files: list[File]) -> tuple[float, float]:
    right = pair_count((file.family_id, title_label(file.path)) for file in files)
    found = pair_count((file.family_id, version_label(file.path)) for file in files)
    claimed = pair_count(file.family_id for file in files)
    return right / claimed, found / pair_count(version_label(file.path) for file in files)


def precision_at_scale(files: list[File], factor: int) -> float:
    """An estimate for more artists: pairs across artists grow `factor` times as fast."""

    def pairs(keys: list[Hashable]) -> int:
        within = pair_count(zip(keys, (file.path.parent for file in files), strict=True))
        return within + factor * (pair_count(keys) - within)

    right = pairs([(file.family_id, title_label(file.path)) for file in files])
    return right / pairs([file.family_id for file in files])


def leak(files: list[File]) -> float:
    """The share of validation and test files that have a labelled version in train."""
    in_train = {version_label(file.path) for file in files if file.split == "train"}
    others = [version_label(file.path) for file in files if file.split != "train"]
    return sum(label in in_train for label in others) / len(others)


def melody_excerpt(path: Path, random: Random) -> tuple[bytes, int] | None:
    """Sixteen beats of the melody as played, transposed, as a file; and its number of notes."""
    performance = read_midi(path.read_bytes())
    transcription = transcribe(performance)
    is_melody = transcription.score.roles[transcription.part_channels] == MELODY
    chosen = is_melody[note_parts(performance)]
    ticks, pitches = performance.notes.ticks[chosen], performance.notes.pitches[chosen]
    if not len(ticks):
        return None
    beat = performance.ticks_per_quarter
    start = random.choice(ticks) // (4 * beat) * 4 * beat
    inside = (start <= ticks) & (ticks < start + 16 * beat)
    if len(np.unique(ticks[inside])) < LEAST_NOTES:
        return None
    delay, semitones = random.randrange(4) * beat, random.choice([*range(-6, 0), *range(1, 7)])
    notes = sorted(zip(ticks[inside] - start + delay, pitches[inside] + semitones, strict=True))
    track, now = mido.MidiTrack(), 0
    for tick, pitch in notes:
        track.append(mido.Message("note_on", note=int(pitch) % 128, time=int(tick - now)))
        now = tick
    file = io.BytesIO()
    mido.MidiFile(ticks_per_beat=beat, tracks=[track]).save(file=file)
    return file.getvalue(), len(notes)


def read_files(corpus: Corpus, md5s: dict[Path, str]) -> list[File]:
    rows = corpus.songs(columns=("md5", "id", "family_id", "split", "measure_count")).values
    songs = {md5: values for md5, *values in rows}
    return [File(path, *songs[md5]) for path, md5 in md5s.items() if md5 in songs]


def report_families(files: list[File]) -> None:
    held_out = [file for file in files if is_held_out(file.path)]
    for name, chosen in (("All artists", files), ("Held-out artists", held_out)):
        precision, recall = precision_and_recall(chosen)
        print(f"{name}: {len(chosen):,} files, precision {precision:.3f}, recall {recall:.3f}")
    for factor in (3, 30):
        estimate = precision_at_scale(files, factor)
        print(f"Estimated precision with {factor} times the artists: {estimate:.3f}")
    print(f"Largest family: {max(Counter(file.family_id for file in files).values())} files")


def report_splits(name: str, files: list[File]) -> None:
    print(f"{name}: {leak(files):.1%} of validation and test files have a version in train")
    sizes = Counter(file.family_id for file in files)
    for split in SPLITS:
        chosen = [file for file in files if file.split == split]
        print(
            f"  {split}: {len(chosen) / len(files):.1%} of files, "
            f"in families of {np.mean([sizes[file.family_id] for file in chosen]):.2f}, "
            f"of {np.mean([file.measure_count for file in chosen]):.0f} measures"
        )


def report_search(corpus: Corpus, files: list[File]) -> None:
    random, outcomes = Random(0), defaultdict(list)
    for file in random.sample(files, min(EXCERPTS, len(files))):
        if excerpt := melody_excerpt(file.path, random):
            hits = corpus.search(midi=excerpt[0], limit=10, all_versions=True)
            found = file.song_id in [hit.song_id for hit in hits]
            outcomes["all"].append(found)
            outcomes["under 8 notes" if excerpt[1] < 8 else "8 notes or more"].append(found)
    for name, found in outcomes.items():
        print(f"Excerpts, {name}: {np.mean(found):.1%} of {len(found)} are in the first ten hits")


def main(folder: Path) -> None:
    md5s = {p: hashlib.md5(p.read_bytes()).hexdigest() for p in sorted(folder.rglob("*.mid"))}
    with tempfile.TemporaryDirectory() as scratch, Corpus(Path(scratch, "corpus.db")) as corpus:
        unnamed = Path(scratch, "unnamed")
        unnamed.mkdir()
        for path, md5 in md5s.items():
            (unnamed / f"{md5}.mid").write_bytes(path.read_bytes())
        corpus.ingest(unnamed)
        files = read_files(corpus, md5s)
        report_families(files)
        report_splits("From notes alone", files)
        report_search(corpus, files)
        corpus.ingest(folder, index=False)
        corpus.split(redraw=True)
        report_splits("With names", read_files(corpus, md5s))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
