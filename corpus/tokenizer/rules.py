"""The grammar: which values of each family may come next.

The decoder checks every word against `allowed_values`, and a sampler is offered just those words.
The limits on references are the vocabulary's, which the encoder plans with.
"""

from corpus.kernel import lean_kernel, subkernel
from corpus.limits import MAX_CHANNELS, MAX_MEASURES, MAX_NOTES
from corpus.score.model import (
    BASS,
    CHORDS,
    DRUMS,
    MAX_MEASURE_STEPS,
    MAX_NUMERATOR,
    MAX_TEMPO,
    MIN_TEMPO,
    ORNAMENT,
    PITCH_COUNT,
)
from corpus.tokenizer import expression_rules
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.model import ABSENT
from corpus.tokenizer.notation import DENOMINATOR_COUNT
from corpus.tokenizer.ranges import NONE, Range, only
from corpus.tokenizer.spelling import meter_value
from corpus.tokenizer.state import PATTERN_RUNS, Song, State
from corpus.tokenizer.vocabulary import Group

TOP_PITCH = PITCH_COUNT - 1

_HEADER = "the header is `start`, a tempo, a role and a program per channel, then the pitch"
_CLOSE = "a measure ends only after the header and a finished cell"
_BAG = "a bag opens the cell of a channel above the bass"
_REACH = "a reference opens a cell, bag, pattern or lane, and points at earlier measures"
_TIME = "onsets follow their notes and lie within the measure"


def _for_group(group: Group, rule: str) -> dict[int, str]:
    return {number: rule for number, family in enumerate(v.FAMILIES) if family.group == group}


RULES = {
    v.PAD: "padding comes only before `start` or after `end`",
    v.START: _HEADER,
    v.END: _CLOSE,
    v.BAR: f"{_CLOSE}, and a song has at most {MAX_MEASURES:,}",
    v.MORE: "`more` comes only before a value that needs it",
    v.TEMPO: _HEADER,
    v.ROLE: f"{_HEADER}; drums come first, and then the bass",
    v.PROGRAM: _HEADER,
    v.PITCH: _HEADER,
    v.METER: "a meter follows `bar`",
    v.CUT: "a cut follows `bar` or the meter",
    v.CHANNEL: "the header's channels come in rising order, each after a finished cell",
    v.OCT: f"{_BAG}, with `oct` once the measure has a reference note, within the pitch range",
    v.ROOT: f"{_BAG}, with `root` until the measure has a reference note, within the pitch range",
    v.REL: "a bag's notes rise within the pitch range",
    v.FIRST_NOTE: "a pattern follows a bag and starts at one of its notes",
    v.NOTE: "a pattern stays within its bag and its measure, and a chord rises",
    v.BASS_NOTE: "bass notes stay within the pitch range and the measure, and a chord rises",
    v.DRUM: "the drum channel's lanes come in rising order",
    v.TIME: _TIME,
    v.TIME_SHIFT: _TIME,
    v.MEASURE: f"{_CLOSE}, and a reference points at earlier measures",
    v.REPEAT: _REACH,
    v.DOUBLE: "a doubling opens a pitched cell, and points at a lower pitched channel",
    v.RIFF: _REACH,
    v.TRANSPOSE: _REACH,
    v.PATTERN: _REACH,
    v.HARMONY: _REACH,
    v.LENGTH: "a length follows a reference, and source and target do not overlap",
    v.SEMITONES: f"a transposition ends a run of at least {v.MIN_TRANSPOSED_LENGTH} measures",
    v.OCTAVES: "an octave ends a doubling",
    v.UP: "a step up follows a note of a bag, within the pitch range",
    v.SKIP: "it passes over some of the header's channels, after a finished cell",
    v.NEXT_DRUM: "it opens the next lane that is due, so there must be one",
    **dict.fromkeys(
        (v.SAME_REPEAT, v.SAME_PATTERN, v.SAME_HARMONY), f"{_REACH} as far back as the last one"
    ),
    v.RESUME: _HEADER,
    v.PAUSE: _CLOSE,
    **_for_group(Group.TASK, "it belongs to a task's row, which its prompt decodes"),
    **_for_group(Group.CONTROL, "controls come before `start`"),
    **expression_rules.RULES,
}


@lean_kernel
def allowed_values(state: State, song: Song, family: int) -> Range:
    family, group = v.ACTS_AS[family], v.GROUP[family]
    if group == Group.CONTROL or group == Group.TASK:
        return only(group == Group.CONTROL and state.last == v.PAD, 0, v.HIGHEST[family])
    if group == Group.SUFFIX:
        return _suffix_values(state, family)
    if state.measure == ABSENT or state.last == v.END:
        return _header_values(state, song, family)
    if state.frame and (group == Group.SIGNATURE or _lacks_signature(state, song)):
        return _framed_signature_values(state, song, family)
    if v.CLOSES_CELL[family]:
        return boundary_values(state, family) if is_finished(state) else NONE
    if group == Group.EXPRESSION:
        has_begun = state.last_expression != v.PAD
        is_due = has_begun or is_finished(state)
        return expression_rules.expression_values(state, song, family) if is_due else NONE
    if state.last_expression != v.PAD:
        return NONE
    if family == v.METER:
        return only(state.last == v.BAR, 0, MAX_NUMERATOR * DENOMINATOR_COUNT - 1)
    if family == v.CUT:
        return only(state.last in (v.BAR, v.METER), 1, MAX_MEASURE_STEPS)
    if state.channel == ABSENT or not _has_whole_word(state):
        return NONE
    if group == Group.RUN:
        return _reference_values(state, song, family)
    if group == Group.TIME:
        return _time_values(state, family)
    if _room(state) == 0:
        return NONE
    role = song.roles[state.channel]
    if role == DRUMS:
        follows_lane = state.lane != ABSENT and state.last != v.DRUM
        is_lane_next = state.last == v.CHANNEL or follows_lane
        return only(family == v.DRUM and is_lane_next, state.lane + 1, TOP_PITCH)
    if role == BASS:
        is_first = state.last == v.CHANNEL
        return _note_values(state, PITCH_COUNT, is_first) if family == v.BASS_NOTE else NONE
    return _bag_and_pattern_values(state, family)


@subkernel
def _has_framed_meter(state: State, song: Song) -> bool:
    return bool(meter_value(state.numerator, state.denominator) == song.frame_meters[state.measure])


@subkernel
def _lacks_signature(state: State, song: Song) -> bool:
    """Whether the open measure has yet to say that it is as long as the frame's."""
    has_length = state.measure_steps == song.frame_steps[state.measure]
    return state.last in (v.BAR, v.METER) and not (has_length and _has_framed_meter(state, song))


@subkernel
def _framed_signature_values(state: State, song: Song, family: int) -> Range:
    meter, steps = song.frame_meters[state.measure], song.frame_steps[state.measure]
    if family == v.METER:
        return only(state.last == v.BAR and state.last_expression == v.PAD, meter, meter)
    needs_cut = _lacks_signature(state, song) and _has_framed_meter(state, song)
    return only(family == v.CUT and needs_cut, steps, steps)


@subkernel
def _most_measures(state: State) -> int:
    return int(state.frame) if state.frame else MAX_MEASURES


@subkernel
def _room(state: State) -> int:
    """How many more notes the song may have."""
    waiting = state.open_notes + state.hit_count - state.first_hit
    return int(MAX_NOTES - state.onset_count - waiting)


@subkernel
def _header_values(state: State, song: Song, family: int) -> Range:
    last, count = state.last, state.channel_count
    if family == v.PAD:
        return only(last in (v.PAD, v.END), 0, 0)
    if family == v.START:
        return only(last == v.PAD, 0, 0)
    if family == v.TEMPO:
        return only(last == v.START, MIN_TEMPO, MAX_TEMPO)
    if family == v.PROGRAM:
        return only(last == v.ROLE, 0, 127)
    has_pitched = count > 0 and song.roles[count - 1] != DRUMS
    if family == v.ROLE:
        lowest = CHORDS if has_pitched else BASS if count else DRUMS
        return only(last in (v.TEMPO, v.PROGRAM) and count < MAX_CHANNELS, lowest, ORNAMENT)
    if family == v.PITCH:
        return only(last == v.PROGRAM and has_pitched, 0, TOP_PITCH)
    return only(family == v.BAR and last == (v.PITCH if has_pitched else v.PROGRAM), 0, 0)


@subkernel
def _has_whole_word(state: State) -> bool:
    """False inside a reference that still needs its length or its interval."""
    if state.last == v.TRANSPOSE:
        return bool(state.context.last == v.SEMITONES)
    if v.STATES_DISTANCE[state.context.last]:
        return bool(state.run_distances[state.run] <= v.SINGLE_CELL_REACH)
    return True


@subkernel
def is_finished(state: State) -> bool:
    """Whether the open cell or measure is complete as it stands."""
    if state.last_expression != v.PAD:
        return not v.LEADS_ON[state.last_expression]
    if not _has_whole_word(state) or state.open_notes:
        return False
    if _room(state) == 0:
        return True
    if state.last in (v.ROOT, v.REL, v.HARMONY):
        has_pattern = state.run_stops[PATTERN_RUNS + state.channel] > state.measure
        return bool(has_pattern or state.bag_size == 0)
    return state.last not in (v.CHANNEL, v.OCT, v.DRUM)


@subkernel
def boundary_values(state: State, family: int) -> Range:
    """For the words that close the open cell."""
    if family == v.CHANNEL:
        takes_notes = state.last != v.MEASURE and state.last_expression == v.PAD
        return only(takes_notes, state.channel + 1, state.channel_count - 1)
    measure, most = state.measure + state.measure_span, _most_measures(state)
    family = v.ACTS_AS[family]
    if family == v.MEASURE:
        reach = v.MAX_DISTANCE if measure + 1 < most else v.SINGLE_CELL_REACH
        return only(measure < most, 1, min(measure, reach))
    if state.frame:
        return only(family == (v.BAR if measure < most else v.END), 0, 0)
    return only(family == v.END or measure < MAX_MEASURES, 0, 0)


@subkernel
def _suffix_values(state: State, family: int) -> Range:
    """A reference may go on with its length, and then with its interval."""
    last, before = state.last, state.context.last
    is_in_order = before == last or (before == v.LENGTH and family != v.LENGTH)
    if not (v.TAKES_LENGTH[last] and is_in_order):
        return NONE
    if family == v.OCTAVES:
        return only(last == v.DOUBLE, -10, 10)
    if family == v.SEMITONES:
        is_long = state.run_stops[state.run] - state.measure >= v.MIN_TRANSPOSED_LENGTH
        return only(last in (v.MEASURE, v.TRANSPOSE) and is_long, -TOP_PITCH, TOP_PITCH)
    longest = (
        v.MAX_LENGTH if last == v.DOUBLE else min(v.MAX_LENGTH, state.run_distances[state.run])
    )
    if last == v.MEASURE:
        longest = min(longest, _most_measures(state) - state.measure)
    return v.MIN_TRANSPOSED_LENGTH if last == v.TRANSPOSE else 2, longest


@subkernel
def _reference_values(state: State, song: Song, family: int) -> Range:
    role, reach = song.roles[state.channel], min(state.measure, v.MAX_DISTANCE)
    opens_cell = state.last == v.CHANNEL
    if family == v.REPEAT:
        return only(opens_cell or state.last == v.DRUM, 1, reach)
    if family == v.RIFF:
        return only((opens_cell or state.last == v.DRUM) and reach > 0, 1, v.MAX_LENGTH)
    if family == v.DOUBLE:
        return only(opens_cell, 1 if song.roles[0] == DRUMS else 0, state.channel - 1)
    if family == v.TRANSPOSE:
        return only(opens_cell and role != DRUMS, v.MIN_TRANSPOSED_LENGTH, reach)
    if family == v.HARMONY:
        return only(opens_cell and role > BASS, 1, reach)
    return only(_awaits_pattern(state), 1, reach)


@subkernel
def _awaits_pattern(state: State) -> bool:
    return bool(state.bag_size > 0 and state.last in (v.CHANNEL, v.ROOT, v.REL, v.HARMONY))


@subkernel
def _time_values(state: State, family: int) -> Range:
    if state.step == ABSENT:
        has_notes = state.open_notes > 0 or state.last == v.DRUM
        return only(family == v.TIME and has_notes, 0, state.measure_steps - 1)
    has_room = state.open_notes > 0 or _room(state) >= state.chord_size
    return only(family == v.TIME_SHIFT and has_room, 1, state.measure_steps - 1 - state.step)


@subkernel
def _note_values(state: State, place_count: int, is_first: bool) -> Range:
    if state.open_notes:
        return 1, place_count - 1 - state.top
    has_time = is_first or ABSENT < state.step < state.measure_steps - 1
    return only(has_time, -state.root, place_count - 1 - state.root)


@subkernel
def _bag_and_pattern_values(state: State, family: int) -> Range:
    opens_cell, reference = state.last == v.CHANNEL, state.reference
    if family == v.ROOT:
        previous = state.last_reference
        return only(opens_cell and reference == ABSENT, -previous, TOP_PITCH - previous)
    if family == v.OCT:
        # A pivot lies within half an octave of a note.
        lowest, highest = -((reference + 6) // 12), (TOP_PITCH + 6 - reference) // 12
        return only(opens_cell and reference != ABSENT, lowest, highest)
    if family == v.REL:
        lowest = state.bag[state.bag_size - 1] + 1 if state.bag_size else 0
        is_in_bag = v.GROUP[state.last] == Group.BAG
        return only(is_in_bag, lowest - state.pivot, TOP_PITCH - state.pivot)
    if family == v.FIRST_NOTE:
        return only(_awaits_pattern(state), 0, state.bag_size - 1)
    return _note_values(state, state.bag_size, False) if family == v.NOTE else NONE
