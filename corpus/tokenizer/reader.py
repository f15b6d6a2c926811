"""Reading ids one after another: the engine of both the decoder and the sampling grammar."""

import numpy as np

from corpus.arrays import Bools, Longs
from corpus.kernel import lean_kernel, spliced, subkernel
from corpus.score.model import Score
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.defaults import FRESH_CONTEXT, implied_word
from corpus.tokenizer.effects import apply_word
from corpus.tokenizer.model import ABSENT
from corpus.tokenizer.rules import NONE, RULES, Range, allowed_values, boundary_values, is_finished
from corpus.tokenizer.spelling import read_id, split_word
from corpus.tokenizer.state import SONG, STATE, Song, State
from corpus.tokenizer.vocabulary import word_text

# A reader has its own state, and a copy on which to try the words that an id implies.
_OWN, _TRIAL = 0, 1
_NO_VALUE = -(2**31)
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

    @property
    def state(self) -> State:
        return self.states[_OWN]

    @property
    def has_ended(self) -> bool:
        return bool(self.state["last"] == v.END)

    def read(self, ids: Longs) -> int:
        """Read up to the first id that breaks a rule, and return how many were read."""
        return _read_ids(self.states, self.songs, ids)

    def read_leniently(self, ids: Longs) -> int:
        """Read all ids that can be, and return how many had no effect."""
        return _read_leniently(self.states, self.songs, ids)

    def explain(self, token: int) -> str:
        """Say which rule an id would break."""
        if not 0 <= token < v.SIZE:
            return f"{token} is not in the vocabulary, whose ids are 0 to {v.SIZE - 1}"
        state = self.state
        more_count = int(state["more_count"])
        family, value = read_id(token, more_count)
        if more_count and (family <= v.MORE or family == v.ROLE or not _is_spelt(token, 1)):
            return f"`{word_text(*read_id(token, 0))}` cannot come after `more`: {RULES[v.MORE]}"
        name = word_text(family, value)
        if self.has_ended:
            return f"`{name}` comes after `end`, where only padding may"
        lowest, highest = _next_values(self.states, self.songs[0], family)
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
def _try_word(
    states: np.ndarray, song: Song, family: int, value: int, may_abandon: np.bool_
) -> Range:
    """Read a word, with any that it implies, if all are allowed. Returns its family's range.

    With `may_abandon`, a barline or channel marker also ends an unfinished cell.
    """
    place = _OWN
    while True:
        state = states[place]
        implied = implied_word(state.context, family)
        next_family, next_value = (family, value) if implied == ABSENT else split_word(implied)
        lowest, highest = allowed_values(state, song, next_family)
        if may_abandon and _is_in_song(state) and family in (v.END, v.BAR, v.MEASURE, v.CHANNEL):
            lowest, highest = boundary_values(state, family)
        if not lowest <= next_value <= highest:
            return (lowest, highest) if implied == ABSENT else NONE
        target = _OWN if implied == ABSENT else _TRIAL
        if target != place:
            states[target], place = state, target
        apply_word(states[place], song, next_family, next_value)
        if implied == ABSENT:
            return lowest, highest


@spliced
def _next_values(states: np.ndarray, song: Song, family: int) -> Range:
    return _try_word(states, song, family, np.int64(_NO_VALUE), np.bool_(False))  # type: ignore[arg-type]


@spliced
def _needs_more(states: np.ndarray, song: Song) -> bool:
    """Whether some allowed value lies beyond what the `more` ids so far can spell."""
    for family in range(v.FAMILY_COUNT):
        lowest, highest = _next_values(states, song, family)
        extension = states[_OWN].more_count * v.STRIDES[family]
        is_beyond = highest > v.HIGHEST[family] + extension or lowest < v.LOWEST[family] - extension
        if lowest <= highest and is_beyond:
            return True
    return False


@subkernel
def _is_spelt(token: int, more_count: int) -> bool:
    """In a family with a sign, zero gives `more` no direction."""
    family, value = read_id(token, 0)
    return more_count == 0 or value != 0 or v.LOWEST[family] >= 0


@spliced
def _read_id(states: np.ndarray, song: Song, token: int, may_abandon: np.bool_) -> bool:
    state = states[_OWN]
    if not 0 <= token < v.SIZE or not _is_spelt(token, state.more_count):
        return False
    family, value = read_id(token, state.more_count)
    if family == v.MORE:
        is_needed = _needs_more(states, song)
        state.more_count += is_needed
        return is_needed
    lowest, highest = _try_word(states, song, family, value, may_abandon)
    return lowest <= value <= highest


@lean_kernel
def _read_ids(states: np.ndarray, songs: np.ndarray, ids: Longs) -> int:
    for position in range(len(ids)):
        if not _read_id(states, songs[0], ids[position], np.bool_(False)):
            return position
    return len(ids)


@lean_kernel
def _read_leniently(states: np.ndarray, songs: np.ndarray, ids: Longs) -> int:
    state, skipped, unfinished = states[_OWN], 0, 0
    for token in ids:
        is_read = _read_id(states, songs[0], token, np.bool_(True))
        if not is_read and state.more_count:
            skipped, state.more_count = skipped + state.more_count, 0
            is_read = _read_id(states, songs[0], token, np.bool_(True))
        if not is_read:
            skipped += 1
        elif token != v.MORE_ID:
            if state.context.last in (v.END, v.BAR, v.MEASURE, v.CHANNEL):
                skipped, unfinished = skipped + unfinished, 0
            unfinished = 0 if is_finished(state) else unfinished + 1
    return skipped


@lean_kernel
def mark_allowed(states: np.ndarray, songs: np.ndarray, allowed: Bools) -> None:
    more_count = states[_OWN].more_count
    for family in range(v.FAMILY_COUNT):
        lowest, highest = _next_values(states, songs[0], family)
        first = v.FIRST_IDS[family]
        for token in range(first, first + v.HIGHEST[family] - v.LOWEST[family] + 1):
            value = read_id(token, more_count)[1]
            allowed[token] = lowest <= value <= highest and _is_spelt(token, more_count)
    allowed[v.MORE_ID] = _needs_more(states, songs[0])


@lean_kernel
def keep_readable(
    states: np.ndarray,
    copies: np.ndarray,
    songs: np.ndarray,
    starts: Longs,
    ids: Longs,
    allowed: Bools,
) -> None:
    """Of the pieces whose first id is allowed, keep those that can be read to their end."""
    for piece in range(len(allowed)):
        if allowed[piece] and starts[piece + 1] - starts[piece] > 1:
            copies[_OWN] = states[_OWN]
            for token in ids[starts[piece] : starts[piece + 1]]:
                allowed[piece] = allowed[piece] and _read_id(
                    copies, songs[0], token, np.bool_(False)
                )
