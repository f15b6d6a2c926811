"""What the words of a karaoke file tell of its sections.

A verse has new words each time, while a chorus repeats its own and often has the title.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.fitting.annotations import Heard, hear_bytes, title_of
from benchmarks.fitting.songs import is_held_out
from corpus.arrays import Bools, Longs
from corpus.errors import CorpusError
from corpus.score.model import STEPS_PER_QUARTER

_TEXT, _LYRIC, _MARKER, _CUE = b"\xff\x01", b"\xff\x05", b"\xff\x06", b"\xff\x07"
_LEAST_SYLLABLES, _LEAST_LETTERS, _LEAST_MEASURES, _LEAST_ALPHABET = 80, 300, 24, 18
_LONGEST_SYLLABLE = 6  # letters; whole lines are shown too early to be placed
_PHRASE_LETTERS, _RETURN_MEASURES = 16, 12
_MOST_VERSIONS = 2

UNSUNG, NEW, REPEATED, TITLED = range(4)
# A guess at the chance of each of those, for each of SECTION_NAMES.
_CHANCES = np.array(
    [
        [1.00, 0.03, 0.02, 0.02, 0.05, 1.00, 1.00, 0.50],
        [0.03, 0.65, 0.35, 0.05, 0.55, 0.02, 0.02, 0.08],
        [0.03, 0.20, 0.55, 0.25, 0.35, 0.02, 0.02, 0.15],
        [0.04, 0.10, 0.08, 0.70, 0.08, 0.02, 0.02, 0.30],
    ],
    np.float32,
)


class Lyrics(NamedTuple):
    """For each letter of the words."""

    measures: Longs
    is_repeated: Bools
    begins_title: Bools

    def kinds(self, bounds: Longs) -> Longs:
        """Each section is UNSUNG, or its words are NEW, REPEATED, or repeated and TITLED."""
        letters, repeated, titles, sung = (
            np.histogram(measures, bounds - 0.5)[0]
            for measures in (
                self.measures,
                self.measures[self.is_repeated],
                self.measures[self.begins_title],
                np.unique(self.measures),
            )
        )
        tests = [sung < 0.3 * np.diff(bounds), 2 * repeated < letters, titles == 0]
        return np.select(tests, [UNSUNG, NEW, REPEATED], TITLED)

    def chances(self, bounds: Longs) -> np.ndarray:
        """Of each section's words, by name. If the title is never sung, its lack tells nothing."""
        kinds = self.kinds(bounds)
        is_either = (kinds == REPEATED) & (TITLED not in kinds)
        return _CHANCES[kinds] + is_either[:, None] * _CHANCES[TITLED]


def karaoke_songs(lakh: Path, held_out: bool) -> Iterator[tuple[Path, Heard, Lyrics]]:
    versions: dict[str, int] = defaultdict(int)
    for path in sorted(lakh.rglob("*.mid")):
        if is_held_out(path) != held_out or versions[title_of(path)] == _MOST_VERSIONS:
            continue
        data = path.read_bytes()
        kind = _LYRIC if data.count(_LYRIC) >= _LEAST_SYLLABLES else _TEXT
        if data.count(kind) >= _LEAST_SYLLABLES:
            with suppress(CorpusError):
                # The reader keeps no words, but it keeps markers, and moves them with the grid.
                song = hear_bytes(data.replace(_MARKER, _CUE).replace(kind, _MARKER))
                if lyrics := _read(song, re.sub(r"\(.*?\)", "", path.stem)):
                    versions[title_of(path)] += 1
                    yield path, song, lyrics


def _letters(text: str) -> str:
    return re.sub(r"[\W\d_]", "", text.lower())


def _read(song: Heard, title: str) -> Lyrics | None:
    """A syllable on a measure's last beat is a pickup to the next. @ begins a header, % a chord."""
    events = [each for each in song.performance.markers if each.text[:1] not in "@%"]
    syllables = [_letters(event.text) for event in events]
    text, sizes = "".join(syllables), np.array([len(each) for each in syllables])
    if len(text) < _LEAST_LETTERS or len(set(text)) < _LEAST_ALPHABET:
        return None
    quarters = np.array([event.tick for event in events]) / song.performance.ticks_per_quarter
    starts = song.transcription.score.measure_starts() / STEPS_PER_QUARTER
    measures = (starts.searchsorted(quarters + 1, "right") - 1).repeat(sizes)
    if np.median(sizes[sizes > 0]) > _LONGEST_SYLLABLE or len(set(measures)) < _LEAST_MEASURES:
        return None
    phrases = defaultdict(list)
    for place in range(len(text) - _PHRASE_LETTERS + 1):
        phrases[text[place : place + _PHRASE_LETTERS]].append(place)
    is_repeated, begins_title = np.zeros((2, len(text)), np.bool_)
    for places in phrases.values():
        if measures[places[-1]] - measures[places[0]] >= _RETURN_MEASURES:
            is_repeated[np.add.outer(places, range(_PHRASE_LETTERS))] = True
    if len(name := _letters(title)) > 3:
        begins_title[[match.start() for match in re.finditer(name, text)]] = True
    return Lyrics(measures, is_repeated, begins_title)
