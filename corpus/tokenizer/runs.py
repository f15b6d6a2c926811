"""Closing cells and measures, which is when open runs fill them from earlier ones.

A run that meets a cell it cannot fill ends there, and leaves the cell silent.
"""

from corpus.kernel import lean_kernel, subkernel
from corpus.limits import MAX_NOTES
from corpus.score.model import BASS, DRUMS, PITCH_COUNT
from corpus.tokenizer.model import ABSENT
from corpus.tokenizer.pitch import collect_bag, last_chord_root, reference_pitch
from corpus.tokenizer.state import HARMONY_RUNS, LANE_RUNS, NOTE_RUNS, PATTERN_RUNS, Song, State


@subkernel
def _is_open(state: State, run: int) -> bool:
    return bool(state.run_stops[run] > state.measure)


@subkernel
def _source(state: State, song: Song, run: int, channel: int) -> tuple[int, int]:
    """The onsets that a run reads for the open measure."""
    cell = (state.measure - state.run_distances[run]) * state.channel_count + channel
    return int(song.cell_starts[cell]), int(song.cell_starts[cell + 1])


@subkernel
def _fits(state: State, song: Song, start: int, stop: int) -> bool:
    has_room = state.onset_count + stop - start <= MAX_NOTES
    return bool(has_room and (start == stop or song.steps[stop - 1] < state.measure_steps))


@subkernel
def _copy_notes(state: State, song: Song, channel: int) -> bool:
    start, stop = _source(state, song, NOTE_RUNS + channel, int(state.run_sources[channel]))
    if not _fits(state, song, start, stop):
        return False
    offset = state.onset_count - start
    for onset in range(start, stop):
        pitch = song.pitches[onset] + state.run_semitones[channel]
        if not 0 <= pitch < PITCH_COUNT:
            return False
        song.steps[onset + offset], song.pitches[onset + offset] = song.steps[onset], pitch
    state.onset_count = stop + offset
    return True


@subkernel
def load_harmony(state: State, song: Song, channel: int) -> None:
    """Take the bag from the channel's harmony run, or leave it empty."""
    run, state.bag_size = HARMONY_RUNS + channel, 0
    if not _is_open(state, run):
        return
    start, stop = _source(state, song, run, channel)
    if start == stop:
        return
    size = collect_bag(song.pitches, start, stop, song.source_bag, song.places)
    source_measure, reference = state.measure - state.run_distances[run], state.reference
    if reference == ABSENT:
        reference = state.last_reference + song.reference_motions[source_measure]
    interval = reference - song.references[source_measure]
    if song.source_bag[0] + interval < 0 or song.source_bag[size - 1] + interval >= PITCH_COUNT:
        state.run_stops[run] = 0
        return
    for place in range(size):
        state.bag[place] = song.source_bag[place] + interval
    state.bag_size = size


@subkernel
def _copy_pattern(state: State, song: Song, channel: int) -> bool:
    start, stop = _source(state, song, PATTERN_RUNS + channel, channel)
    size = collect_bag(song.pitches, start, stop, song.source_bag, song.places)
    if size != state.bag_size or not _fits(state, song, start, stop):
        return False
    offset = state.onset_count - start
    for onset in range(start, stop):
        song.steps[onset + offset] = song.steps[onset]
        song.pitches[onset + offset] = state.bag[song.places[song.pitches[onset]]]
    state.onset_count = stop + offset
    return True


@subkernel
def close_lanes(state: State, song: Song, lane_stop: int) -> None:
    """Fill the open lane and those after it, up to `lane_stop`, from their runs."""
    for drum in range(max(0, state.lane), lane_stop):
        if not _is_open(state, LANE_RUNS + drum):
            continue
        start, stop = _source(state, song, LANE_RUNS + drum, 0)
        count = state.hit_count
        for onset in range(start, stop):
            if song.pitches[onset] != drum:
                continue
            is_full = state.onset_count + count - state.first_hit == MAX_NOTES
            if is_full or song.steps[onset] >= state.measure_steps:
                state.run_stops[LANE_RUNS + drum], count = 0, state.hit_count
                break
            song.hit_steps[count], song.hit_drums[count] = song.steps[onset], drum
            count += 1
        state.hit_count = count


@subkernel
def _merge_lanes(state: State, song: Song) -> None:
    """A counting sort by step, which keeps the rising order of the lanes within each."""
    if state.hit_count == state.first_hit:
        return
    counts = song.step_counts
    for step in range(state.measure_steps):
        counts[step] = 0
    for hit in range(state.first_hit, state.hit_count):
        counts[song.hit_steps[hit]] += 1
    for step in range(state.measure_steps):
        counts[step], state.onset_count = state.onset_count, state.onset_count + counts[step]
    for hit in range(state.first_hit, state.hit_count):
        step = song.hit_steps[hit]
        song.steps[counts[step]], song.pitches[counts[step]] = step, song.hit_drums[hit]
        counts[step] += 1
    state.first_hit = state.hit_count


@lean_kernel
def close_cells(state: State, song: Song, channel_stop: int) -> None:
    """Settle the measure's cells below `channel_stop`."""
    state.open_notes = 0
    for channel in range(state.closed_channels, channel_stop):
        role, cell = song.roles[channel], state.measure * state.channel_count + channel
        if _is_open(state, NOTE_RUNS + channel):
            if not _copy_notes(state, song, channel):
                state.run_stops[NOTE_RUNS + channel] = 0
        elif role == DRUMS:
            close_lanes(state, song, PITCH_COUNT)
            _merge_lanes(state, song)
        elif _is_open(state, PATTERN_RUNS + channel):
            if channel != state.channel:
                load_harmony(state, song, channel)
            if not _copy_pattern(state, song, channel):
                state.run_stops[PATTERN_RUNS + channel] = 0
        song.cell_starts[cell + 1] = state.onset_count
        if role == DRUMS or state.onset_count == song.cell_starts[cell]:
            continue
        if role == BASS:
            state.last_bass = last_chord_root(song, cell)
        if state.reference == ABSENT:
            state.reference = reference_pitch(song, state.channel_count, state.measure, channel)
    state.closed_channels, state.lane = channel_stop, ABSENT


@subkernel
def close_measures(state: State, song: Song, distance: int) -> None:
    """Settle the open measure or, given its distance, those of the open measure reference."""
    for measure in range(state.measure, state.measure + state.measure_span):
        if distance:
            state.numerator = song.numerators[measure - distance]
            state.denominator = song.denominators[measure - distance]
            state.measure_steps = song.measure_steps[measure - distance]
        close_cells(state, song, state.channel_count)
        song.numerators[measure], song.denominators[measure] = state.numerator, state.denominator
        song.measure_steps[measure] = state.measure_steps
        song.references[measure] = state.reference
        if state.reference != ABSENT:
            song.reference_motions[measure] = state.reference - state.last_reference
            state.last_reference = state.reference
        state.measure, state.reference = measure + 1, ABSENT
        state.channel, state.closed_channels = ABSENT, 0
