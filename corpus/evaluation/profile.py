"""What a set of pieces is like: its repetition, density and register."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from corpus.analysis.repetition import NO_DRUMS, share
from corpus.arrays import Longs
from corpus.index import repetition
from corpus.index.model import EncodedSong
from corpus.score.model import DRUMS, PITCH_COUNT, ROLES, STEPS_PER_QUARTER
from corpus.store import tallies as t
from corpus.store.schema import song_tallies

type Figure = tuple[str, str, float | None]  # a topic, a statistic and its value

_QUANTILES = {"low": 0.05, "median": 0.5, "high": 0.95}


class Profile(NamedTuple):
    """One piece's counts, which add up over a set."""

    measures: int
    steps: int
    relations: Longs  # cells, by relation and role
    distances: Longs  # repeated passages, by span
    pitches: Longs  # notes, by role and pitch

    @property
    def pitched_notes(self) -> int:
        return int(self.pitches.sum() - self.pitches[DRUMS].sum())


def profile_of(song: EncodedSong) -> Profile:
    score, tallies = song.score, repetition.rows([song])[song_tallies]
    cells, distances = (
        np.array([tallies[name] for name in each.columns]).reshape(each.shape)
        for each in (t.CELLS, t.DISTANCES)
    )
    notes = score.roles[score.onsets().channels] * PITCH_COUNT + score.pitches
    pitches = np.bincount(notes, minlength=len(ROLES) * PITCH_COUNT).reshape(len(ROLES), -1)
    steps = int(score.measure_steps.sum())
    return Profile(score.measure_count, steps, cells, distances, pitches)


_NOTHING = Profile(
    0,
    0,
    np.zeros(t.CELLS.shape, np.int64),
    np.zeros(len(t.SPANS), np.int64),
    np.zeros((len(ROLES), PITCH_COUNT), np.int64),
)


def describe(profiles: Sequence[Profile]) -> Iterator[Figure]:
    """The same statistics for any set, even an empty one."""
    total = Profile._make(map(sum, zip(_NOTHING, *profiles, strict=True)))
    yield "size", "files", len(profiles)
    yield "size", "measures per file", share(total.measures, len(profiles))
    for place, kind in enumerate(t.RELATIONS[: t.ANY + 1]):
        able = (np.arange(len(ROLES)) != DRUMS) | (kind not in NO_DRUMS["cells"])
        yield "repetition", kind, share(*total.relations[[place, t.ALL]] @ able)
    for span, count in zip(t.SPANS, total.distances, strict=True):
        yield "distance", span, share(count, int(total.distances.sum()))
    quarters = total.steps / STEPS_PER_QUARTER
    yield "density", "notes per quarter", share(int(total.pitches.sum()), quarters)
    for role, counts in zip(ROLES, total.pitches, strict=True):
        yield "density", f"{role} notes per quarter", share(counts.sum(), quarters)
    for role, counts in zip(ROLES, total.pitches, strict=True):
        for name, quantile in _QUANTILES.items() if role != ROLES[DRUMS] else ():
            pitch = int(np.searchsorted(np.cumsum(counts), quantile * counts.sum()))
            yield "register", f"{role} {name}", pitch if counts.any() else None
