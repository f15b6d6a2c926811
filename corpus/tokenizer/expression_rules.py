"""The grammar of the words that follow a measure's notes and say how they are played.

It does not count notes, so a model need not: what goes beyond a cell's last has no effect.
"""

from corpus.kernel import subkernel
from corpus.score.model import MAX_TEMPO, MIN_TEMPO
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.model import ABSENT
from corpus.tokenizer.ranges import NONE, Range, only
from corpus.tokenizer.state import NOTE_RUNS, Song, State

_ORDER = "after `on` come the volume, the pan, programs, dynamics and articulation, in that order"
_LINE = "a line may open with an earlier or lower source, and ends on a value"
RULES = {
    v.LATER: "`later` moves on within a measure reference",
    v.AT: "`at` comes before a tempo or a program, later than the last and within the measure",
    v.BPM: f"tempos follow a measure's notes, before `on`, and are {MIN_TEMPO} to {MAX_TEMPO}",
    v.ON: "a measure's notes are followed by its expression, by rising channel",
    **dict.fromkeys((v.VOLUME, v.PAN, v.SOUND), _ORDER),
    **dict.fromkeys((*v.DYNAMICS, *v.ARTICULATION), f"{_ORDER}; {_LINE}"),
}


@subkernel
def expression_values(state: State, song: Song, family: int) -> Range:
    """Given that the measure's notes are finished."""
    last, is_in_cell = state.last_expression, state.expressed_channel != ABSENT
    is_complete = not v.LEADS_ON[last]
    if family == v.LATER:
        return only(is_complete, 1, state.measure_span - 1 - state.later)
    if family == v.ON:
        may_open = is_complete or last == v.LATER
        return only(may_open, state.expressed_channel + 1, state.channel_count - 1)
    if family == v.BPM:
        return only(not is_in_cell and last != v.BPM, MIN_TEMPO, MAX_TEMPO)
    if last == v.AT:
        return only(family == v.SOUND and is_in_cell, 0, v.HIGHEST[v.SOUND])
    if family == v.AT:
        may_change = v.PLACE_IN_CELL[last] <= v.PLACE_IN_CELL[v.SOUND]
        return only(may_change, state.at + 1, _measure_steps(state, song) - 1)
    return _cell_values(state, family) if is_in_cell and _is_in_order(last, family) else NONE


@subkernel
def _measure_steps(state: State, song: Song) -> int:
    if state.last != v.MEASURE:
        return int(state.measure_steps)
    return int(song.measure_steps[state.measure + state.later - state.run_distances[NOTE_RUNS]])


@subkernel
def _is_in_order(last: int, family: int) -> bool:
    for line in (v.DYNAMICS, v.ARTICULATION):
        if last == line.keep:
            return family == line.value
        if last == line.value and family in (line.keep, line.value):
            return True
    return bool(v.PLACE_IN_CELL[family] > v.PLACE_IN_CELL[last])


@subkernel
def _cell_values(state: State, family: int) -> Range:
    for line in (v.DYNAMICS, v.ARTICULATION):
        if family == line.earlier:
            return 0, min(state.measure + state.later, v.MAX_DISTANCE)
        if family == line.double:
            return 0, state.expressed_channel - 1
        if family == line.keep:
            return 1, v.MAX_KEPT
    return v.LOWEST[family], v.HIGHEST[family]


@subkernel
def note_expression(state: State, family: int, value: int) -> None:
    state.last_expression = family
    if family == v.LATER:
        state.later, state.expressed_channel, state.at = state.later + value, ABSENT, 0
    elif family == v.ON:
        state.expressed_channel, state.at = value, 0
    elif family == v.AT:
        state.at = value
