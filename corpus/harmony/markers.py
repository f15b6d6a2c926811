"""The sections that a file's own markers name."""

import re
from collections.abc import Sequence

import numpy as np

from corpus.midi.model import Marker
from corpus.score.model import STEPS_PER_QUARTER, Score

type Marks = dict[int, str | None]  # names by first measure, in order

# In English, Italian, Spanish, French and German. The first that matches counts.
_WORDS = {
    "pre-chorus": r"pre\W*(chorus|ch|refrain|rit|coro)",
    "solo": r"solo|instr(umental)?|strumentale",
    "intro": r"intro(du[cz]\w+)?",
    "chorus": r"chorus|chor|ch|refrain|refr?|rit(ornello)?(?!\.)|estribillo|coro",
    "verse": r"verse?|verso|vs?|strof[ae]|strophe|estrofa|couplet",
    "bridge": r"bridge|brdg|br|middle (8|eight)|puente|ponte?|special",
    "interlude": r"interlud(e|io)|break|zwischenspiel",
    "outro": r"outro|coda|ending|finale|fade\W*out",
}
_PATTERNS = {name: re.compile(rf"(?<![a-z])({words})(?![a-z])") for name, words in _WORDS.items()}
_LEAST_NAMED = 3
_LONGEST_MEASURES = 64  # a longer section means that the markers were left unfinished
_SHORTEST_MEASURES = 2  # for a marker that names nothing; these are often lyrics or chords


def section_name(text: str) -> str | None:
    lowered = text.lower()
    return next((name for name, pattern in _PATTERNS.items() if pattern.search(lowered)), None)


def nearest_barlines(score: Score, steps: Sequence[float]) -> list[int]:
    """Each as the measure that it begins, which for the last is the count of measures."""
    middles = score.measure_starts() + score.measure_steps / 2
    barlines: list[int] = np.searchsorted(middles, steps).tolist()
    return barlines


def marked_sections(markers: Sequence[Marker], ticks_per_quarter: int, score: Score) -> Marks:
    """Empty unless the markers lay out the whole song."""
    steps = [marker.tick * STEPS_PER_QUARTER / ticks_per_quarter for marker in markers]
    names: Marks = {}
    for measure, marker in zip(nearest_barlines(score, steps), markers, strict=True):
        if measure < score.measure_count:
            names[measure] = names.get(measure) or section_name(marker.text)
    named = {measure: name for measure, name in names.items() if name}
    if len(named) < _LEAST_NAMED or len(set(named.values())) < 2:
        return {}
    if 2 * len(named) < len(names):
        names = {**named}
    starts = [*names, score.measure_count]
    if max(np.diff(starts, prepend=0)) > _LONGEST_MEASURES:
        return {}
    return {
        start: names[start]
        for start, length in zip(starts, np.diff(starts), strict=False)
        if names[start] or length >= _SHORTEST_MEASURES
    }
