"""Ranking songs by their likeness to a whole piece, by the measure that families use."""

import numpy as np

from corpus.analysis.search.model import Place
from corpus.analysis.search.scope import Scope
from corpus.arrays import Words
from corpus.index.lines import OCTAVE, top_lines
from corpus.index.shingles import rows_with, shingle_set, stock_figures
from corpus.index.similarity import Postings, ShingleSets
from corpus.rereading import reread
from corpus.score.model import ROLES, Score
from corpus.store.blobs import read_blobs
from corpus.store.database import Database
from corpus.store.schema import song_shingles

_LONGEST_GAP = 2  # measures without a shared stretch that a span runs on through


def find_similar(database: Database, query: Score, scope: Scope) -> list[tuple[int, Place]]:
    shingles = shingle_set(query, top_lines(query), stock_figures())
    own = ShingleSets(shingles, np.array([0, len(shingles)]))
    postings = Postings(own)
    of_a_copy = postings.match(own, 0.0, np.zeros(1, np.int64)).similarities.max()
    best: dict[int, tuple[float, int]] = {}
    for batch in read_blobs(database, song_shingles, scope.song_ids):
        ids = list(batch)
        found = postings.match(
            ShingleSets.from_blobs(batch.values()), 0.0, np.zeros(len(ids), np.int64)
        )
        order = np.argsort(-found.similarities, kind="stable")
        # A song is there once for each transposition.
        firsts = np.sort(np.unique(found.probes[order], return_index=True)[1])
        for row in order[firsts]:
            match = min(float(found.similarities[row] / of_a_copy), 1.0)
            best[ids[found.probes[row]]] = match, int(found.semitones[row])
    ranked = scope.listed(sorted(best, key=lambda id_: (-best[id_][0], id_)))
    return [
        (id_, _locate(shingles, song.transcription.score, *best[id_]))
        for id_, song in reread(database, ranked)
    ]


def _locate(shingles: Words, score: Score, similarity: float, semitones: int) -> Place:
    lines = top_lines(score)
    rows = rows_with(score, lines, shingles, semitones)
    channel = int(np.bincount(lines.channels[rows], minlength=1).argmax())
    measures = np.unique(score.measures_at(lines.times[rows]))
    if len(rows):
        runs = np.split(measures, np.flatnonzero(np.diff(measures) > _LONGEST_GAP + 1) + 1)
        spans = [(int(run[0]), int(run[-1])) for run in sorted(runs, key=len, reverse=True)]
    else:  # only the hash of the whole song agrees
        spans = [(0, score.measure_count - 1)]
    nearest = (semitones + 5) % OCTAVE - 5
    return Place(round(similarity, 3), nearest, channel, ROLES[score.roles[channel]], spans)
