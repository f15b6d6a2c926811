"""Families, splits and search, scored by file names: python -m benchmarks.families LAKH_FOLDER

The folder holds Artist/Title.N.mid. Its files are ingested under their MD5s, so that only notes
count, and their names are added afterwards.
"""

import hashlib
import re
import sys
import tempfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from itertools import permutations
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np

from corpus import Corpus, CorpusError, Hit
from corpus.index.lines import top_lines
from corpus.rereading import reread
from corpus.score.model import MELODY
from corpus.store.schema import SPLITS

QUERIES = 200
LEAST_NOTES = 4
NOTE_NAMES = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")


class File(NamedTuple):
    path: Path
    song_id: int
    family_id: int
    split: str
    measure_count: int
    tempo: int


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


def double_time_recall(files: list[File]) -> tuple[float, int]:
    """The share in one family, and the number, of the pairs of one title whose tempos are 2:1."""
    by_title = defaultdict(list)
    for file in files:
        by_title[title_label(file.path)].append(file)
    pairs = [pair for namesakes in by_title.values() for pair in permutations(namesakes, 2)]
    shared = [a.family_id == b.family_id for a, b in pairs if 1.8 <= a.tempo / b.tempo <= 2.2]
    return float(np.mean(shared)), len(shared)


def patterns_of(corpus: Corpus, song_id: int) -> set[int]:
    rows = corpus.sql(f"SELECT DISTINCT pattern_id FROM cells WHERE song_id = {song_id}").values
    return {pattern_id for (pattern_id,) in rows}


def melody_measures(corpus: Corpus, file: File, random: Random) -> tuple[int, list[int]] | None:
    """The measure of a random onset of the melody, and the notes of four measures from there."""
    score = next(reread(corpus.database, [file.song_id]))[1].transcription.score
    lines = top_lines(score)
    is_melody = score.roles[lines.channels] == MELODY
    measures = score.measures_at(lines.times[is_melody])
    if not len(measures):
        return None
    first = int(random.choice(measures))
    pitches = lines.pitches[is_melody][(first <= measures) & (measures < first + 4)].tolist()
    return (first, pitches) if len(pitches) >= LEAST_NOTES else None


def read_files(corpus: Corpus, md5s: dict[Path, str]) -> list[File]:
    rows = corpus.songs(columns=("md5", "id", *File._fields[2:])).values
    songs = {md5: values for md5, *values in rows}
    return [File(path, *songs[md5]) for path, md5 in md5s.items() if md5 in songs]


def report_families(files: list[File]) -> None:
    held_out = [file for file in files if is_held_out(file.path)]
    for name, chosen in (("All artists", files), ("Held-out artists", held_out)):
        precision, recall = precision_and_recall(chosen)
        print(f"{name}: {len(chosen):,} files, precision {precision:.3f}, recall {recall:.3f}")
        print("  {:.1%} of {} pairs at double time".format(*double_time_recall(chosen)))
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


def hits_of(corpus: Corpus, **query: Any) -> list[Hit]:
    try:
        return corpus.search(**query)
    except CorpusError:  # a single pitch, which counts as a miss
        return []


def try_searches(
    corpus: Corpus, file: File, namesakes: list[File], random: Random
) -> dict[str, bool]:
    """Which searches succeed. The song needs a melody and another arrangement."""
    own = patterns_of(corpus, file.song_id)
    ids = {each.song_id for each in namesakes}
    alike = {id_ for id_ in ids if 5 * len(own & patterns_of(corpus, id_)) >= len(own)}
    versions = {f.song_id for f in namesakes if version_label(f.path) == version_label(file.path)}
    if versions <= alike or not (cut := melody_measures(corpus, file, random)):
        return {}
    first, pitches = cut
    query = {"song": file.song_id, "measures": (first, first + 3), "role": "melody"}
    listed = hits_of(corpus, **query, limit=10 + len(alike), all_versions=True)
    others = [hit.song_id for hit in listed if hit.song_id not in alike][:10]
    without = hits_of(corpus, **query, where=f"id!={'|'.join(map(str, alike))}")
    typed = hits_of(corpus, notes=" ".join(NOTE_NAMES[pitch % 12] for pitch in pitches))
    return {
        "another arrangement": not versions.isdisjoint(others),
        "another, were the like files missing": any(hit.song_id in versions for hit in without),
        "typed, the own family": file.family_id in [hit.family_id for hit in typed],
    }


def report_search(corpus: Corpus, files: list[File]) -> None:
    random, outcomes = Random(0), []
    held_out = [file for file in files if is_held_out(file.path)]
    titles = {file: title_label(file.path) for file in files}
    for file in random.sample(held_out, len(held_out)):
        namesakes = [other for other in files if titles[other] == titles[file]]
        if len(outcomes) < QUERIES and (found := try_searches(corpus, file, namesakes, random)):
            outcomes.append(found)
    for name in outcomes[0]:
        share = np.mean([found[name] for found in outcomes])
        print(f"Four measures, {name}: {share:.1%} of {len(outcomes)} are in the first ten hits")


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
