"""Words before a row that describe it, so that a model can be asked for more of the same.

A new control is a line before `USER` in the tokenizer's table and one in `CONTROLS`, with any
fact that it needs in `SongFacts`.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle, groupby, islice
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from corpus.errors import CorpusError, choice
from corpus.score.model import STEPS_PER_QUARTER, Score
from corpus.store.text import read_key
from corpus.tokenizer import vocabulary as v

LABELS = "labels.json"  # the label that each slot stands for
LABEL_SLOTS = v.FAMILIES[v.LABEL].highest + 1
_CHORDS_IN_A_ROW = 8


class Timeline(NamedTuple):
    """Values that each last until the next. Bytes are small enough to hold for all songs."""

    starts: bytes = b""  # rising, as int32
    values: bytes = b""

    def between(self, start: int, stop: int, names: Sequence[str]) -> list[str]:
        """Without repeats, or values that have no name."""
        first, end = np.frombuffer(self.starts, np.int32).searchsorted([start + 1, stop])
        named = (value for value in self.values[max(first - 1, 0) : end] if value < len(names))
        return [names[value] for value, _ in groupby(named)]


class SongFacts(NamedTuple):
    """What is known of a song besides its notes. Text is empty where nothing is."""

    artist: str
    title: str
    key: str
    song_labels: list[str]  # a column named `labels` would be taken for a model's targets
    sections: Timeline = Timeline()  # by measure, if a control needs them
    chords: Timeline = Timeline()  # by step, likewise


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
    listed: Callable[[Any], Sequence[Any]] = lambda wish: _as_list(wish)  # a wish's values


def _as_list(wish: Any) -> list[Any]:
    return list(wish) if isinstance(wish, list | tuple | set) else [wish]


def _key_value(name: Any) -> int:
    if not (key := read_key(str(name))):
        raise CorpusError(f"{name!r} is no key, such as 'Eb major' or 'F# minor'")
    tonic, is_minor = key
    return tonic + 12 * is_minor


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


def _section_value(name: Any) -> int:
    return v.SECTIONS.index(choice("section", str(name), v.SECTIONS))


def _sections(row: Passage) -> list[str]:
    return row.facts.sections.between(row.first_measure, row.stop, v.SECTIONS)


def _chords(row: Passage) -> list[str]:
    start, stop = (row.score.measure_steps[:end].sum() for end in (row.first_measure, row.stop))
    return row.facts.chords.between(int(start), int(stop), v.NUMERALS)


def _stated_chords(wish: Any) -> list[str]:
    """Read as a search reads them. Few rows have few chords, so those are taken for a loop."""
    from corpus.analysis.search.chord_text import read_progression

    text, progression = " ".join(map(str, _as_list(wish))), None
    with suppress(CorpusError):
        progression = read_progression(text)
    if not (progression and progression.in_key):
        raise CorpusError(f"state chords as numerals, such as 'I V vi IV', not {text[:60]!r}")
    codes = [4 * step.root + (step.triad or 0) for step in progression.readings[-1]]
    loop = codes[:-1] if len(codes) > 1 and codes[0] == codes[-1] else codes
    if len(loop) > 1 and len(codes) < _CHORDS_IN_A_ROW:
        codes = list(islice(cycle(loop), _CHORDS_IN_A_ROW))
    return [v.NUMERALS[code] for code in codes]


def _user_value(number: Any) -> int:
    if number not in range(v.HIGHEST[v.USER] + 1):
        raise CorpusError(f"your own controls are 0 to {v.HIGHEST[v.USER]}, not {number!r}")
    return int(number)


# In the order of their words. Labels come as their slots.
CONTROLS = {
    "label": Control(v.LABEL, int, lambda row: row.facts.song_labels, most=8),
    "key": Control(v.KEY, _key_value, lambda row: filter(None, [row.facts.key])),
    "density": Control(v.DENSITY, _density_value, _density),
    "section": Control(v.SECTION, _section_value, _sections, most=8),
    "chords": Control(v.CHORD, v.NUMERALS.index, _chords, _CHORDS_IN_A_ROW, _stated_chords),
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
            words = self._ids(name, CONTROLS[name].listed(wishes[name]))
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
