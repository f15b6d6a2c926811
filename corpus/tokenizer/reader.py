"""Reading ids one after another: the engine of both the decoder and the sampling grammar."""

import numpy as np

from corpus.arrays import Bools, Longs
from corpus.kernel import lean_kernel, subkernel
from corpus.score.model import Score
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.effects import apply_word
from corpus.tokenizer.model import ABSENT
from corpus.tokenizer.rules import RULES, allowed_values, boundary_values, is_finished
from corpus.tokenizer.spelling import read_id
from corpus.tokenizer.state import SONG, STATE, Song, State
from corpus.tokenizer.vocabulary import word_text

_FRESH = np.zeros(1, STATE)
for _name in ("measure", "reference", "last_bass", "channel", "lane", "step"):
    _FRESH[_name] = ABSENT
_FRESH["numerator"] = _FRESH["denominator"] = 4


class Reader:
    """A song in the middle of being read."""

    def __init__(self) -> None:
        self.states = _FRESH.copy()
        self.songs = np.empty(1, SONG)
        self.songs["cell_starts"][0, 0] = 0

    @property
    def has_ended(self) -> bool:
        return bool(self.states["last"][0] == v.END)

    def read(self, ids: Longs) -> int:
        """Read up to the first id that breaks a rule, and return how many were read."""
        return read_ids(self.states, self.songs, ids, False)

    def read_leniently(self, ids: Longs) -> int:
        """Read all ids that can be, and return how many had no effect."""
        return read_ids(self.states, self.songs, ids, True)

    def explain(self, token: int) -> str:
        """Say which rule an id would break."""
        if not 0 <= token < v.SIZE:
            return f"{token} is not in the vocabulary, whose ids are 0 to {v.SIZE - 1}"
        state, song = self.states[0], self.songs[0]
        more_count = int(state["more_count"])
        family, value = read_id(token, more_count)
        if more_count and (family <= v.MORE or family == v.ROLE or not _is_spelt(token, 1)):
            return f"`{word_text(*read_id(token, 0))}` cannot come after `more`: {RULES[v.MORE]}"
        name = word_text(family, value)
        if self.has_ended:
            return f"`{name}` comes after `end`, where only padding may"
        lowest, highest = allowed_values(state, song, family)
        if lowest > highest:
            where = f"after `{v.FAMILIES[state['suffix']].name}`" if state["last"] else "first"
            return f"`{name}` cannot come {where}: {RULES[family]}"
        span = f"`{word_text(family, lowest)}` to `{word_text(family, highest)}`"
        return f"`{name}` is outside {span}: {RULES[family]}"

    def score(self) -> Score:
        """The song, once it has ended."""
        state, song = self.states[0], self.songs[0]
        channels, measures = int(state["channel_count"]), int(state["measure"])
        onsets = int(state["onset_count"])
        sizes = [channels] * 2 + [measures] * 3 + [measures * channels + 1] + [onsets] * 2
        arrays = zip(Score._fields[1:], sizes, strict=True)
        return Score(int(state["tempo"]), *(song[name][:size].copy() for name, size in arrays))


@subkernel
def _needs_more(state: State, song: Song) -> bool:
    """Whether some allowed value lies beyond what the `more` ids so far can spell."""
    for family in range(v.FAMILY_COUNT):
        lowest, highest = allowed_values(state, song, family)
        extension = state.more_count * v.STRIDES[family]
        is_beyond = highest > v.HIGHEST[family] + extension or lowest < v.LOWEST[family] - extension
        if lowest <= highest and is_beyond:
            return True
    return False


@subkernel
def _is_spelt(token: int, more_count: int) -> bool:
    """In a family with a sign, zero gives `more` no direction."""
    family, value = read_id(token, 0)
    return more_count == 0 or value != 0 or v.LOWEST[family] >= 0


@lean_kernel
def _read_id(state: State, song: Song, token: int, may_abandon: bool) -> bool:
    """With `may_abandon`, a barline or channel marker also ends an unfinished cell."""
    if not 0 <= token < v.SIZE or not _is_spelt(token, state.more_count):
        return False
    family, value = read_id(token, state.more_count)
    if family == v.MORE:
        is_needed = _needs_more(state, song)
        state.more_count += is_needed
        return is_needed
    lowest, highest = allowed_values(state, song, family)
    is_in_song = state.measure != ABSENT and state.last != v.END
    if may_abandon and is_in_song and family in (v.END, v.BAR, v.MEASURE, v.CHANNEL):
        lowest, highest = boundary_values(state, family)
    if not lowest <= value <= highest:
        return False
    apply_word(state, song, family, value)
    return True


@lean_kernel
def read_ids(states: np.ndarray, songs: np.ndarray, ids: Longs, is_lenient: bool) -> int:
    state, song = states[0], songs[0]
    skipped, unfinished = 0, 0
    for position in range(len(ids)):
        token = ids[position]
        is_read = _read_id(state, song, token, is_lenient)
        if not is_lenient:
            if not is_read:
                return position
            continue
        if not is_read and state.more_count:
            skipped, state.more_count = skipped + state.more_count, 0
            is_read = _read_id(state, song, token, is_lenient)
        if not is_read:
            skipped += 1
        elif token != v.MORE_ID:
            if state.suffix in (v.END, v.BAR, v.MEASURE, v.CHANNEL):
                skipped, unfinished = skipped + unfinished, 0
            unfinished = 0 if is_finished(state) else unfinished + 1
    return skipped if is_lenient else len(ids)


@lean_kernel
def mark_allowed(states: np.ndarray, songs: np.ndarray, allowed: Bools) -> None:
    state, song = states[0], songs[0]
    for family in range(v.FAMILY_COUNT):
        lowest, highest = allowed_values(state, song, family)
        first = v.FIRST_IDS[family]
        for token in range(first, first + v.HIGHEST[family] - v.LOWEST[family] + 1):
            value = read_id(token, state.more_count)[1]
            allowed[token] = lowest <= value <= highest and _is_spelt(token, state.more_count)
    allowed[v.MORE_ID] = _needs_more(state, song)
