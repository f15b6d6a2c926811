"""What each word does to the song being read. `rules` has already allowed it."""

from corpus.kernel import subkernel
from corpus.score.model import BASS, DRUMS
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.context import note_word
from corpus.tokenizer.expression_rules import note_expression
from corpus.tokenizer.model import ABSENT
from corpus.tokenizer.pitch import full_measure_steps
from corpus.tokenizer.runs import close_cells, close_lanes, close_measures, load_harmony
from corpus.tokenizer.spelling import split_meter
from corpus.tokenizer.state import (
    HARMONY_RUNS,
    LANE_RUNS,
    NOTE_RUNS,
    PATTERN_RUNS,
    RUN_COUNT,
    Song,
    State,
)
from corpus.tokenizer.vocabulary import Group


@subkernel
def apply_word(state: State, song: Song, family: int, value: int) -> None:
    family, group = v.ACTS_AS[family], v.GROUP[family]
    if family == v.PAD or group == Group.CONTROL:
        return
    if group == Group.BARLINE:
        _next_measure(state, song, family, value)
    elif group == Group.MARKER:
        _open_cell(state, song, value)
    elif group == Group.BAG:
        _extend_bag(state, family, value)
    elif group == Group.NOTE:
        _add_note(state, song, family, value)
    elif group == Group.LANE:
        close_lanes(state, song, value)
        state.run_stops[LANE_RUNS + value] = 0
        state.lane, state.step, state.chord_size = value, ABSENT, 1
    elif group == Group.TIME:
        _add_onset(state, song, value if family == v.TIME else state.step + value)
    elif group == Group.RUN:
        _open_run(state, song, family, value)
    elif group == Group.SUFFIX:
        _extend_run(state, song, family, value)
    elif group == Group.EXPRESSION:
        note_expression(state, family, value)
    else:
        _set_header_or_meter(state, song, family, value)
    note_word(state.context, family, value)
    state.more_count = 0
    if group != Group.SUFFIX and group != Group.EXPRESSION:
        state.last = family


@subkernel
def _set_header_or_meter(state: State, song: Song, family: int, value: int) -> None:
    if family == v.TEMPO:
        state.tempo = value
    elif family == v.ROLE:
        song.roles[state.channel_count] = value
    elif family == v.PROGRAM:
        song.programs[state.channel_count] = value
        state.channel_count += 1
    elif family == v.PITCH:
        state.last_reference = value
    elif family == v.METER:
        state.numerator, state.denominator = split_meter(value)
        state.measure_steps = full_measure_steps(state.numerator, state.denominator)
    elif family == v.CUT:
        state.measure_steps = value


@subkernel
def _next_measure(state: State, song: Song, family: int, distance: int) -> None:
    if state.measure == ABSENT:
        state.measure = 0
    else:
        copied_from = int(state.run_distances[NOTE_RUNS]) if state.last == v.MEASURE else 0
        close_measures(state, song, copied_from)
    state.measure_span = 1
    state.last_expression, state.later, state.expressed_channel, state.at = v.PAD, 0, ABSENT, 0
    state.measure_steps = full_measure_steps(state.numerator, state.denominator)
    if family == v.MEASURE:
        # It ends every run, and stands for one new run per channel.
        for run in range(RUN_COUNT):
            state.run_stops[run] = 0
        for channel in range(state.channel_count):
            _start_note_run(state, channel, channel, distance)
        state.run = NOTE_RUNS


@subkernel
def _start_note_run(state: State, channel: int, source: int, distance: int) -> None:
    state.run_stops[NOTE_RUNS + channel] = state.measure + 1
    state.run_distances[NOTE_RUNS + channel] = distance
    state.run_sources[channel], state.run_semitones[channel] = source, 0


@subkernel
def _open_cell(state: State, song: Song, channel: int) -> None:
    close_cells(state, song, channel)
    state.channel, state.step = channel, ABSENT
    state.run_stops[NOTE_RUNS + channel] = 0
    load_harmony(state, song, channel)
    if song.roles[channel] == BASS:
        state.root = state.last_reference if state.last_bass == ABSENT else state.last_bass


@subkernel
def _extend_bag(state: State, family: int, value: int) -> None:
    if family != v.REL:
        state.run_stops[HARMONY_RUNS + state.channel], state.bag_size = 0, 0
    if family == v.OCT:
        state.pivot = state.reference + 12 * value
        return
    if family == v.ROOT:
        state.pivot, value = state.last_reference + value, 0
    state.bag[state.bag_size] = state.pivot + value
    state.bag_size += 1


@subkernel
def _add_note(state: State, song: Song, family: int, value: int) -> None:
    if family == v.FIRST_NOTE:
        state.run_stops[PATTERN_RUNS + state.channel], state.root = 0, 0
    if state.open_notes:
        state.top += value
    else:
        state.root += value
        state.top = state.root
    pitch = state.top if family == v.BASS_NOTE else state.bag[state.top]
    song.pitches[state.onset_count + state.open_notes] = pitch
    state.open_notes += 1


@subkernel
def _add_onset(state: State, song: Song, step: int) -> None:
    state.step = step
    if state.lane != ABSENT:
        song.hit_steps[state.hit_count], song.hit_drums[state.hit_count] = step, state.lane
        state.hit_count += 1
        return
    start = state.onset_count
    if state.open_notes:
        state.chord_size, state.open_notes = state.open_notes, 0
    else:
        for onset in range(start, start + state.chord_size):
            song.pitches[onset] = song.pitches[onset - state.chord_size]
    state.onset_count += state.chord_size
    for onset in range(start, state.onset_count):
        song.steps[onset] = step


@subkernel
def _open_run(state: State, song: Song, family: int, value: int) -> None:
    channel = state.channel
    distance = 1 if family == v.RIFF else 0 if family == v.DOUBLE else value
    if family == v.PATTERN:
        state.run = PATTERN_RUNS + channel
    elif family == v.HARMONY:
        state.run = HARMONY_RUNS + channel
    elif state.lane != ABSENT:
        state.run = LANE_RUNS + state.lane
    else:
        state.run = NOTE_RUNS + channel
        _start_note_run(state, channel, value if family == v.DOUBLE else channel, distance)
    state.run_distances[state.run] = distance
    state.run_stops[state.run] = state.measure + (value if family == v.RIFF else 1)
    if family == v.HARMONY:
        load_harmony(state, song, channel)


@subkernel
def _extend_run(state: State, song: Song, family: int, value: int) -> None:
    is_measure = state.last == v.MEASURE
    if is_measure and family == v.LENGTH:
        state.measure_span = value
    for run in range(state.run, state.run + (state.channel_count if is_measure else 1)):
        if family == v.LENGTH:
            # A harmony run may have ended at its first cell.
            state.run_stops[run] = state.measure + value if state.run_stops[run] else 0
        elif song.roles[run - NOTE_RUNS] != DRUMS:
            state.run_semitones[run - NOTE_RUNS] = 12 * value if family == v.OCTAVES else value
