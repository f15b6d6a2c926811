"""How pitches relate to the bass. The encoder and the decoder both go by these rules."""

from corpus.arrays import Ints
from corpus.kernel import subkernel
from corpus.score.model import BASS, STEPS_PER_QUARTER, STEPS_PER_WHOLE, Score
from corpus.tokenizer.model import ABSENT

ANTICIPATION_STEPS = STEPS_PER_QUARTER // 2


@subkernel
def full_measure_steps(numerator: int, denominator: int) -> int:
    return max(1, STEPS_PER_WHOLE * numerator // denominator)


@subkernel
def collect_bag(pitches: Ints, start: int, stop: int, bag: Ints, places: Ints) -> int:
    """Put the distinct pitches in `bag`, rising, and each one's place in `places`.

    Returns their number.
    """
    size = 0
    for pitch in pitches[start:stop]:
        places[pitch] = ABSENT
    for pitch in pitches[start:stop]:
        if places[pitch] == ABSENT:
            place, places[pitch] = size, 0
            while place and bag[place - 1] > pitch:
                bag[place], place = bag[place - 1], place - 1
            bag[place] = pitch
            size += 1
    for place in range(size):
        places[bag[place]] = place
    return size


@subkernel
def pivot_octave(bag: Ints, size: int, reference: int) -> int:
    """The lowest octave of the reference note among those that are nearest to a note of the bag."""
    best_gap, best_octave = 12, 0
    for place in range(size):
        octave = (bag[place] - reference + 5) // 12
        gap = abs(bag[place] - reference - 12 * octave)
        if gap < best_gap:
            best_gap, best_octave = gap, octave
    return best_octave


@subkernel
def last_chord_root(score: Score, cell: int) -> int:
    """The lowest pitch of a sounding cell's last chord."""
    onset = score.cell_starts[cell + 1] - 1
    while onset > score.cell_starts[cell] and score.steps[onset - 1] == score.steps[onset]:
        onset -= 1
    return int(score.pitches[onset])


@subkernel
def reference_pitch(score: Score, channel_count: int, measure: int, channel: int) -> int:
    """The reference bass note of a measure whose first sounding pitched channel is this one."""
    cell = measure * channel_count + channel
    start, stop = score.cell_starts[cell], score.cell_starts[cell + 1]
    if score.roles[channel] != BASS:
        lowest = score.pitches[start]
        for onset in range(start, stop):
            lowest = min(lowest, score.pitches[onset])
        return int(lowest)
    before = cell - channel_count
    if score.steps[start] > 0 and measure > 0:
        last = score.cell_starts[before + 1] - 1
        late = score.measure_steps[measure - 1] - ANTICIPATION_STEPS
        if last >= score.cell_starts[before] and score.steps[last] >= late:
            return last_chord_root(score, before)
    return int(score.pitches[start])
