"""What statistics need of a song's harmony and form. docs/statistics.md has the definitions."""

from collections.abc import Sequence
from itertools import groupby
from string import ascii_uppercase

import numpy as np
from sqlalchemy import Table

from corpus.arrays import Bytes, Longs
from corpus.harmony.model import Section
from corpus.index.blues import blues_choruses
from corpus.index.fingerprints import song_prints
from corpus.index.harmony import song_harmony
from corpus.index.loops import find_loops
from corpus.index.model import EncodedSong
from corpus.index.triads import REST, changes, triads
from corpus.score.model import Score
from corpus.store import forms
from corpus.store.bulk import Columns
from corpus.store.chords import KEY
from corpus.store.schema import song_forms

_FRAME = ("intro", "interlude", "outro")
_LONGEST_RUN = 3  # so that all strophic songs are AAA


def rows(batch: Sequence[EncodedSong]) -> dict[Table, Columns]:
    texts, loops, blues, counts = zip(*map(_describe, batch), strict=True)
    columns = {
        "song_id": [song.id for song in batch],
        "form": texts,
        "loops": loops,
        "blues": blues,
    }
    return {song_forms: {**columns, **dict(zip(forms.COLUMNS, np.array(counts).T, strict=True))}}


def form_of(sections: Sequence[Section]) -> str | None:
    """Their letters without intros, interludes and outros, given out afresh from A."""
    runs = groupby(section.letter for section in sections if section.name not in _FRAME)
    letters = [letter for _, run in runs for letter in [*run][:_LONGEST_RUN]]
    fresh = dict(zip(dict.fromkeys(letters), ascii_uppercase, strict=False))
    return "".join(fresh.get(letter, "?") for letter in letters) or None


def _describe(song: EncodedSong) -> tuple[str | None, bytes, bytes | None, Longs]:
    harmony = song.once(song_harmony)
    chords = harmony.chords.astype(np.uint8, order="C")
    codes = triads(chords)
    counts = (
        _count_sections(song, harmony.sections).ravel(),
        _count_lengths(song.score, codes, harmony.starts),
    )
    loops = find_loops(codes, chords[:, KEY])
    blues = forms.pack_choruses(blues_choruses(song.score, chords, harmony.starts))
    return form_of(harmony.sections), loops, blues, np.concatenate(counts)


def _count_sections(song: EncodedSong, sections: Sequence[Section]) -> Longs:
    score = song.score
    sounding = np.flatnonzero(np.diff(score.cell_starts))
    measures, channels = np.divmod(sounding, score.channel_count)
    notes = song.once(song_prints).notes[sounding]
    new = np.sort(measures[np.unique(notes ^ channels, return_index=True)[1]])
    bounds = [*(section.measure for section in sections), score.measure_count]
    cells, new_cells = (np.diff(each.searchsorted(bounds)).tolist() for each in (measures, new))
    counts = np.zeros((len(forms.NAMES), len(forms.SECTION_FIGURES)), np.int64)
    letters: set[str] = set()
    for section, size, new_size in zip(sections, cells, new_cells, strict=True):
        figures = 1, section.letter in letters, section.length, size, size - new_size
        counts[forms.NAMES.index(section.name)] += figures
        letters.add(section.letter)
    return counts


def _count_lengths(score: Score, codes: Bytes, starts: Longs) -> Longs:
    firsts = changes(codes)
    chords = np.flatnonzero(codes[firsts] != REST)
    begins, ends = starts[firsts[chords]], starts[firsts[chords + 1]]
    measures = score.measures_at(begins)
    lengths = (ends - begins) / score.measure_steps[measures]
    borders = np.array(forms.LENGTH_BORDERS)
    bins = borders.searchsorted(lengths, "left") + borders.searchsorted(lengths, "right")
    is_inside = begins > score.measure_starts()[measures]
    return np.bincount(2 * bins + is_inside, minlength=len(forms.LENGTH_COLUMNS))
