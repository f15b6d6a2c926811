"""Reading ids one after another: the engine of both the decoder and the sampling grammar."""

from typing import Any

import numpy as np

from corpus.arrays import Longs
from corpus.kernel import lean_kernel, subkernel
from corpus.kernel.arrays import fill
from corpus.limits import MAX_CHANNELS
from corpus.score.model import Score
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.context import FRESH_CONTEXT
from corpus.tokenizer.defaults import HIGHEST_OFFSETS, full_form, implied_word
from corpus.tokenizer.effects import apply_word
from corpus.tokenizer.model import ABSENT
from corpus.tokenizer.notation import meter_value
from corpus.tokenizer.ranges import NONE, Range
from corpus.tokenizer.rules import RULES, allowed_values, boundary_values, is_finished
from corpus.tokenizer.spelling import read_id, split_word
from corpus.tokenizer.state import SONG, STATE, Song, State
from corpus.tokenizer.vocabulary import word_text

# A reader has its own state, and a copy on which to try the words that an id implies.
OWN, _TRIAL = 0, 1
NO_VALUE = -(2**31)  # tried only to learn a range
_FRESH = np.zeros(2, STATE)
for _name in ("measure", "reference", "last_bass", "channel", "lane", "step"):
    _FRESH[_name] = ABSENT
_FRESH["numerator"] = _FRESH["denominator"] = 4
_FRESH["context"] = FRESH_CONTEXT


class Reader:
    """A song in the middle of being read."""

    def __init__(self) -> None:
        self.states = _FRESH.copy()
        self.songs = np.empty(1, SONG)
        self.songs["cell_starts"][0, 0] = 0

    def __deepcopy__(self, memo: dict[int, Any]) -> Reader:
        """Of the song, which has room for the largest, only what is in use."""
        twin, state = Reader(), self.state
        twin.states[:] = self.states
        cells = (int(state["measure"]) + 1) * int(state["channel_count"])
        notes = int(state["onset_count"] + state["open_notes"])
        used = max(cells, notes, int(state["hit_count"]), int(state["frame"]), MAX_CHANNELS) + 1
        for name in SONG.fields or ():
            twin.songs[name][0, :used] = self.songs[name][0, :used]
        return twin

    @property
    def state(self) -> State:
        return self.states[OWN]

    @property
    def has_ended(self) -> bool:
        return bool(self.state["last"] == v.END)

    def set_frame(self, score: Score) -> None:
        """Before the first `bar`: the song must have as many measures, of the same meters."""
        meters = list(
            map(meter_value, score.numerators.tolist(), score.denominators.tolist(), strict=True)
        )
        self.state["frame"] = len(meters)
        self.songs["frame_meters"][0, : len(meters)] = meters
        self.songs["frame_steps"][0, : len(meters)] = score.measure_steps

    def read(self, ids: Longs) -> int:
        """Read up to the first id that breaks a rule, and return how many were read."""
        return read_ids(self.states, self.songs, ids, np.False_)

    def read_leniently(self, ids: Longs) -> int:
        """Read all ids that can be, pad out the others, and return how many had no effect."""
        return read_ids(self.states, self.songs, ids, np.True_)

    def drop_more(self) -> int:
        """Forget the `more` ids that wait for their value, and return their number."""
        count, self.state["more_count"] = int(self.state["more_count"]), 0
        return count

    def explain(self, token: int) -> str:
        """Say which rule an id would break."""
        if not 0 <= token < v.SIZE:
            return f"{token} is not in the vocabulary, whose ids are 0 to {v.SIZE - 1}"
        state = self.state
        more_count = int(state["more_count"])
        family, value = read_id(token, more_count)
        if more_count and not (v.TAKES_MORE[family] and is_spelt(token, 1)):
            return f"`{word_text(*read_id(token, 0))}` cannot come after `more`: {RULES[v.MORE]}"
        name = word_text(family, value)
        if self.has_ended:
            return f"`{name}` comes after `end`, where only padding may"
        lowest, highest = try_word(self.states, self.songs[0], family, NO_VALUE, np.False_)
        if lowest > highest:
            where = (
                f"after `{v.FAMILIES[state['context']['last']].name}`" if state["last"] else "first"
            )
            return f"`{name}` cannot come {where}: {RULES[family]}"
        span = f"`{word_text(family, lowest)}` to `{word_text(family, highest)}`"
        return f"`{name}` is outside {span}: {RULES[family]}"

    def score(self) -> Score:
        """The song, once it has ended."""
        state, song = self.state, self.songs[0]
        channels, measures = int(state["channel_count"]), int(state["measure"])
        onsets = int(state["onset_count"])
        sizes = [channels] * 2 + [measures] * 3 + [measures * channels + 1] + [onsets] * 2
        arrays = zip(Score._fields[1:], sizes, strict=True)
        return Score(int(state["tempo"]), *(song[name][:size].copy() for name, size in arrays))


@subkernel
def _is_in_song(state: State) -> bool:
    return bool(state.measure != ABSENT and state.last != v.END)


@lean_kernel
def try_word(
    states: np.ndarray, song: Song, family: int, value: int, may_abandon: np.bool_
) -> Range:
    """Read a word, with any that it implies, if all are allowed. Returns its family's range.

    With `may_abandon`, a barline or channel marker also ends an unfinished cell.
    """
    # Strict reading stops at an error, so it has no implied words to take back.
    place, needs_trial = OWN, may_abandon or value == NO_VALUE
    full, origin = full_form(states[OWN].context, family)
    while True:
        state = states[place]
        implied = implied_word(state.context, full)
        next_family, next_value = (full, value) if implied == ABSENT else split_word(implied)
        lowest, highest = allowed_values(state, song, next_family)
        if may_abandon and _is_in_song(state) and v.CLOSES_CELL[full]:
            lowest, highest = boundary_values(state, full)
        if implied == ABSENT and full != family:
            lowest = max(lowest - origin, v.LOWEST[family])
            highest = min(highest - origin, HIGHEST_OFFSETS[family])
        if not lowest <= next_value <= highest:
            return (lowest, highest) if implied == ABSENT else NONE
        target = _TRIAL if implied != ABSENT and needs_trial else OWN
        if target != place:
            states[target], place = state, target
        apply_word(states[place], song, next_family, next_value + origin * (implied == ABSENT))
        if implied == ABSENT:
            return lowest, highest


@subkernel
def is_spelt(token: int, more_count: int) -> bool:
    """In a family with a sign, zero gives `more` no direction."""
    family, value = read_id(token, 0)
    return more_count == 0 or value != 0 or v.LOWEST[family] >= 0


@lean_kernel
def read_ids(states: np.ndarray, songs: np.ndarray, ids: Longs, is_lenient: np.bool_) -> int:
    """Returns how many ids were read before a rule was broken or, if lenient, were skipped."""
    state, skipped, unfinished = states[OWN], 0, 0
    for position in range(len(ids)):
        token, more_count = ids[position], state.more_count
        if token == v.MORE_ID:
            state.more_count += 1
            continue
        is_read = 0 <= token < v.SIZE and is_spelt(token, more_count)
        if is_read:
            family, value = read_id(token, more_count)
            lowest, highest = try_word(states, songs[0], family, value, is_lenient)
            is_read = lowest <= value <= highest
        if not is_lenient:
            if not is_read:
                return position
        elif not is_read:
            skipped, state.more_count = skipped + more_count + 1, 0
            fill(ids[max(position - more_count, 0) : position + 1], v.PAD_ID)
        else:
            if v.CLOSES_CELL[family]:
                skipped, unfinished = skipped + unfinished, 0
            unfinished = 0 if is_finished(state) else unfinished + more_count + 1
    return skipped if is_lenient else len(ids)
