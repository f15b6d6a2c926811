"""How far the versions of a song agree on numerals: python -m benchmarks.numerals DATABASE

Each family gives one random pair. Two songs' agreement is the share of their chords that lie in a
longest common subsequence, with sevenths and inversions ignored. It is also lowered by real
differences, such as a verse that one version leaves out.
"""

import random
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import click
import numpy as np
from sqlalchemy import select

from corpus import Corpus
from corpus.analysis.chord_batches import chord_batches
from corpus.harmony.model import OCTAVE
from corpus.index.triads import REST, in_keys, triads
from corpus.store.chords import KEY
from corpus.store.schema import cells

_SHARED_BY_EDITS = 0.5  # of their patterns; separate arrangements share fewer


class Version(NamedTuple):
    numerals: list[int]
    triads: list[int]
    patterns: set[int]


def agreement(first: Sequence[int], second: Sequence[int]) -> float:
    """The table of common subsequences has a row in each integer, with a bit for each column."""
    places: dict[int, int] = defaultdict(int)
    for place, chord in enumerate(first):
        places[chord] |= 1 << place
    row = ones = (1 << len(first)) - 1
    for chord in second:
        matched = row & places[chord]
        row = (row + matched | row - matched) & ones
    return 2 * (len(first) - row.bit_count()) / max(len(first) + len(second), 1)


def load_version(corpus: Corpus, song_id: int) -> Version:
    (batch,) = chord_batches(corpus.database, [song_id])
    codes = triads(batch.chords)
    numerals, absolute = (
        [code for code, _ in groupby(each[each != REST].tolist())]
        for each in (in_keys(codes, batch.chords[:, KEY]), codes)
    )
    with corpus.database.read() as connection:
        query = select(cells.c.pattern_id).where(cells.c.song_id == song_id)
        return Version(numerals, absolute, set(connection.scalars(query)))


def report(name: str, pairs: list[tuple[Version, Version]]) -> None:
    by_numerals = np.array([agreement(a.numerals, b.numerals) for a, b in pairs])
    by_chords = np.array(
        [
            max(
                agreement(a.triads, [(c + 4 * up) % REST for c in b.triads]) for up in range(OCTAVE)
            )
            for a, b in pairs
        ]
    )
    print(
        f"{name}: {len(pairs)} pairs agree on {by_numerals.mean():.0%} of numerals "
        f"(median {np.median(by_numerals):.0%}), and on {by_chords.mean():.0%} of chords "
        f"in the best transposition. In {np.mean(by_chords - by_numerals > 0.25):.0%} of the "
        "pairs, differing keys cost over 25 points"
    )


@click.command()
@click.argument("database")
def main(database: str) -> None:
    with Corpus(database) as corpus:
        families = defaultdict(list)
        for song in corpus.songs():
            families[song["family_id"]].append(song["id"])
        draw = random.Random(0)
        chosen = (draw.sample(ids, 2) for ids in families.values() if len(ids) > 1)
        pairs = [(load_version(corpus, a), load_version(corpus, b)) for a, b in chosen]

    def are_edits(a: Version, b: Version) -> bool:
        return len(a.patterns & b.patterns) >= _SHARED_BY_EDITS * len(a.patterns | b.patterns)

    report("All families", pairs)
    report("Edits of one file", [pair for pair in pairs if are_edits(*pair)])
    report("Separate arrangements", [pair for pair in pairs if not are_edits(*pair)])
    report("Unrelated songs", [(a, draw.choice(pairs)[1]) for a, _ in pairs])


if __name__ == "__main__":
    main()
