"""How much of each piece is found in some stored songs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corpus.arrays import Longs
from corpus.evaluation.landmarks import find_landmarks, stored_landmarks
from corpus.evaluation.passages import Passage, Piece, Source
from corpus.evaluation.suspects import find_suspects
from corpus.pool import parallel_map
from corpus.progress import Progress
from corpus.rereading import reread
from corpus.store.bulk import chunks
from corpus.store.database import Database

_SOURCES_PER_TASK = 64


class Copying(NamedTuple):
    note_count: int
    longest: Passage
    source_id: int | None


def find_copies(
    database: Database,
    pieces: Sequence[Piece],
    song_ids: Sequence[int],
    jobs: int | None,
    progress: Progress,
) -> list[Copying]:
    """The ids must rise. Of equally good sources, the first is named."""
    stored = stored_landmarks(database, song_ids)
    suspects = find_suspects([piece.landmarks for piece in pieces], stored)

    def compare(ids: Sequence[int]) -> list[tuple[int, int, Longs, Passage]]:
        found = []
        for song_id, song in reread(database, ids):
            score = song.transcription.score
            source = Source(Piece(score, find_landmarks(score)))
            found += [(song_id, n, *source.copied_by(pieces[n])) for n in suspects[song_id]]
        return [each for each in found if len(each[2])]

    Source(pieces[0]).copied_by(pieces[0])  # loads the kernel, for the workers
    copied = [np.zeros(len(piece.score.steps), np.bool_) for piece in pieces]
    longest: list[tuple[Passage, int | None]] = [(Passage(), None)] * len(pieces)
    tasks = list(chunks(list(suspects), _SOURCES_PER_TASK))
    for done, found in enumerate(parallel_map(compare, tasks, jobs), 1):
        for song_id, place, onsets, passage in found:
            copied[place][onsets] = True
            if passage[:2] > longest[place][0][:2]:
                longest[place] = passage, song_id
        progress.update("Comparing", done, len(tasks))
    return [Copying(int(notes.sum()), *best) for notes, best in zip(copied, longest, strict=True)]
