"""Words before a row that describe it, so that a model can be asked for more of the same.

A new control is a line before `USER` in the tokenizer's table and one in `CONTROLS`, with any
fact that it needs in `SongFacts`.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

from corpus.errors import CorpusError, choice
from corpus.score.model import STEPS_PER_QUARTER, Score
from corpus.tokenizer import vocabulary as v

LABELS = "labels.json"  # the label that each slot stands for
LABEL_SLOTS = v.FAMILIES[v.LABEL].highest + 1
_KEY = re.compile(r"([A-G])([#b]?) ?(major|minor|m|)")


class SongFacts(NamedTuple):
    """What is known of a song besides its notes. Text is empty where nothing is."""

    artist: str
    title: str
    key: str
    song_labels: list[str]  # a column named `labels` would be taken for a model's targets


class Passage(NamedTuple):
    """The measures of a row."""

    facts: SongFacts
    score: Score  # of the whole song
    first_measure: int
    stop: int


class Control(NamedTuple):
    family: int
    value_of: Callable[[Any], int]  # what a user states, to the word's value
    describe: Callable[[Passage], Iterable[Any]]  # what a user would state of a row
    most: int = 1  # words in a row


def _key_value(name: Any) -> int:
    if not (found := _KEY.fullmatch(str(name))):
        raise CorpusError(f"{name!r} is no key, such as 'Eb major' or 'F# minor'")
    letter, accidental, mode = found.groups()
    tonic = "C D EF G A B".index(letter) + {"#": 1, "b": -1, "": 0}[accidental]
    return tonic % 12 + 12 * (mode in ("minor", "m"))


def _density_value(density: Any) -> int:
    if not (isinstance(density, Real) and float(density) >= 0):
        raise CorpusError(f"a density is a number of notes per quarter note, not {density!r}")
    return bisect_right(v.DENSITIES, float(density)) - 1


def _density(row: Passage) -> list[float]:
    score = row.score
    notes_before = score.cell_starts[:: score.channel_count]
    steps = score.measure_steps[row.first_measure : row.stop].sum()
    return [
        int(notes_before[row.stop] - notes_before[row.first_measure]) * STEPS_PER_QUARTER / steps
    ]


def _user_value(number: Any) -> int:
    if number not in range(v.HIGHEST[v.USER] + 1):
        raise CorpusError(f"your own controls are 0 to {v.HIGHEST[v.USER]}, not {number!r}")
    return int(number)


# In the order of their words. Labels come as their slots.
CONTROLS = {
    "label": Control(v.LABEL, int, lambda row: row.facts.song_labels, most=8),
    "key": Control(v.KEY, _key_value, lambda row: filter(None, [row.facts.key])),
    "density": Control(v.DENSITY, _density_value, _density),
    "user": Control(v.USER, _user_value, lambda row: (), most=4),  # only their room is kept
}


def known_controls(names: Collection[str]) -> tuple[str, ...]:
    """In their fixed order, from a list or from text with commas between."""
    given = names.split(",") if isinstance(names, str) else names
    chosen = {choice("control", name.strip(), CONTROLS) for name in given}
    return tuple(name for name in CONTROLS if name in chosen)


def fill_slots(taken: Sequence[str], songs: Iterable[SongFacts]) -> tuple[list[str], int]:
    """Give the free slots to the commonest labels. Also returns how many found none."""
    counts = Counter(label for song in songs for label in song.song_labels)
    labels = [*taken, *sorted(counts.keys() - set(taken), key=lambda name: (-counts[name], name))]
    return labels[:LABEL_SLOTS], len(labels[LABEL_SLOTS:])


@dataclass(frozen=True)
class Controls:
    """Those of one export. Both methods give base ids."""

    names: Collection[str]
    labels: Sequence[str]

    def of_row(self, row: Passage) -> list[int]:
        ids = []
        for name in self.names:
            control = CONTROLS[name]
            stated = [s for s in control.describe(row) if name != "label" or s in self.labels]
            ids += self._ids(name, stated)[: control.most]
        return ids

    def stated(self, wishes: Mapping[str, Any]) -> list[int]:
        """Each control takes one value, or a list."""
        for name in wishes:
            if choice("control", name, CONTROLS) not in self.names:
                raise CorpusError(f"this export was made without `--controls {name}`")
        ids = []
        for name in (name for name in CONTROLS if name in wishes):
            wish = wishes[name]
            words = self._ids(name, wish if isinstance(wish, list | tuple | set) else [wish])
            if len(words) > CONTROLS[name].most:
                raise CorpusError(f"a row states at most {CONTROLS[name].most} of {name}")
            ids += words
        return ids

    def _ids(self, name: str, stated: Iterable[Any]) -> list[int]:
        if name == "label":
            known = self.labels
            stated = sorted({known.index(choice("label of this export", s, known)) for s in stated})
        control = CONTROLS[name]
        return [int(v.FIRST_IDS[control.family]) + control.value_of(each) for each in stated]
