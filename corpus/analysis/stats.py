"""The topics of `corpus stats`. docs/statistics.md defines every figure."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from corpus.analysis import census, cuts, gains, harmony_stats, repetition
from corpus.analysis.patterns import most_reused
from corpus.errors import choice
from corpus.store.database import Database
from corpus.store.filters import SongFilter
from corpus.store.query import Rows


class Topic(NamedTuple):
    title: str
    rows: Callable[[Database, SongFilter], Rows]
    bar: str | None = "share"  # the column that is worth drawing
    ranks: str | None = None  # the kind of `corpus patterns` that it lists


def _reuse(kind: str, title: str) -> Topic:
    return Topic(title, partial(most_reused, kind=kind), "family_count", kind)


TOPICS = {
    "overview": Topic("The size of the corpus, and how much of it repeats", census.overview, None),
    "coverage": Topic("Cells that repeat earlier music, by kind and role", repetition.coverage),
    "distances": Topic("How many measures back repeats reach", repetition.distances),
    "lengths": Topic("How many measures repeats last", repetition.lengths),
    "doublings": Topic("Cells that double a lower channel, by octave", repetition.doublings),
    "pairings": Topic("Which role doubles which", repetition.pairings),
    "transpositions": Topic("Phrases that return at a new pitch", repetition.transpositions),
    "questions": Topic("Diagonal and partial repeats, which have no token", repetition.questions),
    "patterns": _reuse("patterns", "The most reused patterns"),
    "grooves": _reuse("grooves", "The most reused drum grooves"),
    "bags": _reuse("bags", "The most reused bags"),
    "rhythms": _reuse("rhythms", "The most reused rhythms"),
    "progressions": _reuse("progressions", "The most reused four-measure bass progressions"),
    "chords": Topic("The commonest chords in major and minor keys", harmony_stats.chords),
    "transitions": Topic("The commonest changes of chord", harmony_stats.transitions),
    "loops": _reuse("chords", "The most reused chord progressions"),
    "modulations": Topic("Changes of key, by interval and place", harmony_stats.modulations),
    "forms": Topic("The commonest orders of sections", harmony_stats.forms),
    "sections": Topic("How long sections are, and how much they repeat", harmony_stats.sections),
    "harmonic-rhythm": Topic(
        "How long chords last; `cuts` tells what barlines cost", harmony_stats.harmonic_rhythm
    ),
    "cuts": Topic(
        "Reuse if cells were cut at chord changes, in a sample", cuts.cuts, "pattern_share"
    ),
    "references": Topic("The encoding's references, by kind", repetition.references),
    "gains": Topic("The ids that each kind of reference saves, in a sample", gains.gains),
    "files": Topic("Files by status, with their rejections and repairs", census.files),
    "splits": Topic("The size and make-up of each split", census.splits),
    "crossings": Topic("Families that official splits divide", census.crossings, None),
}


def statistics(database: Database, topic: str, song_filter: SongFilter) -> Rows:
    return TOPICS[choice("topic", topic, TOPICS)].rows(database, song_filter)
