"""REMI of the same notes as our tokens, to compare with.

It has our header, meters and cut measures, so that both say the same. A measure is its onsets by
time or by channel. To be at its shortest, `t`, `ch`, `vel` and `len` stand only where they change.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from recipes.songs import Song

Ids = NDArray[np.integer]
# `pad`, `start` and `end` have the same ids as ours.
_SIZES = dict.fromkeys(["pad", "start", "end", "bar"], 1)
_SIZES |= {"tempo": 256, "role": 5, "program": 128, "meter": 112, "cut": 193}
_SIZES |= {"t": 192, "ch": 32, "pitch": 128, "drum": 128}
_ONSET_SIZE = sum(_SIZES.values())
_SIZES |= {"volume": 128, "pan": 128, "vel": 33, "len": 220}
FAMILIES = np.repeat(list(_SIZES), list(_SIZES.values()))
FIRST = {name: FAMILIES.tolist().index(name) for name in _SIZES}
_DRUMS, _STEPS_PER_WHOLE, _ABSENT, _FIRST_CHARACTER = 0, 96, -1, 0x4E00
# Longer notes have only these lengths in our tokens.
_LONG = np.array([steps << doubling for doubling in range(3, 8) for steps in (24, 28, 32, 36, 42)])


class Spelt(NamedTuple):
    """A whole song without its header, in its own key and channel numbers."""

    song: Song
    ids: Ids
    barlines: Ids  # where each measure's ids start, and where the last one's stop


def size(has_expression: bool) -> int:
    return len(FAMILIES) if has_expression else _ONSET_SIZE


def has_ids_for(song: Song) -> bool:
    tempos = np.append(song.measures["tempo"], song.tempos["tempo"])
    return bool(
        len(song.channels) <= _SIZES["ch"]
        and song.measures["steps"].max() <= _SIZES["t"]
        and _meters(song).max() < _SIZES["meter"]
        and tempos.max() < _SIZES["tempo"]
    )


def _meters(song: Song) -> Ids:
    measures = song.measures
    return np.asarray(7 * (measures["numerator"] - 1) + np.log2(measures["denominator"]), int)


def _word(family: str, values: Ids, is_needed: Any = True) -> Ids:
    return np.where(is_needed, FIRST[family] + values, _ABSENT)


def _changes(*columns: Ids) -> Any:
    return np.diff(columns, prepend=_ABSENT).any(axis=0)


def spell(song: Song, by_channel: bool) -> Spelt:
    keys = ["measure", "channel", "step"] if by_channel else ["measure", "step", "channel"]
    notes = song.notes[np.lexsort([song.notes[key] for key in ["pitch", *keys[::-1]]])]
    measure, channel, step = notes["measure"], notes["channel"], notes["step"]
    is_drum = song.channels["role"][channel] == _DRUMS
    opens = _changes(measure, channel)
    moves = _changes(measure, step) | (opens & by_channel)
    places = [_word("ch", channel, opens), _word("t", step, moves)]
    words = places if by_channel else places[::-1]
    words.append(np.where(is_drum, FIRST["drum"], FIRST["pitch"]) + notes["pitch"])
    if song.has_expression:
        by_voice, switches = np.argsort(channel, kind="stable"), np.empty(len(notes), bool)
        switches[by_voice] = _changes(notes["program"][by_voice]) & ~_changes(channel[by_voice])
        level, length = (notes["velocity"] + 1) // 4, notes["length"]
        length = np.where(length > _LONG[0], _LONG[0] + _LONG.searchsorted(length), length)
        words += [
            _word("program", notes["program"], switches),
            _word("vel", level, opens | _changes(level)),
            _word("len", length, opens | _changes(length)),
        ]
    measures, meters, tempos = song.measures, _meters(song), song.tempos
    full = _STEPS_PER_WHOLE * measures["numerator"] // measures["denominator"]
    barlines = [
        _word("bar", 0 * meters),
        _word("meter", meters, np.diff(meters, prepend=meters[0]) != 0),
        _word("cut", measures["steps"], measures["steps"] != full),
    ]
    changes = [_word("t", tempos["step"]), _word("tempo", tempos["tempo"])]
    blocks = (np.arange(len(meters)), barlines), (tempos["measure"], changes), (measure, words)
    ids = np.concatenate([np.ravel(columns, "F") for _, columns in blocks])
    owners = np.concatenate([owner.repeat(len(columns)) for owner, columns in blocks])
    ids = ids[owners.argsort(kind="stable")]
    ids = ids[ids != _ABSENT].astype(np.int16)
    return Spelt(song, ids, np.append(np.flatnonzero(ids == FIRST["bar"]), len(ids)))


def passage(spelt: Spelt, start: int, stop: int, semitones: int = 0) -> Ids:
    """Some measures with a header of their own, which numbers their channels from 0."""
    song, words = spelt.song, np.arange(len(FAMILIES))
    notes = song.notes[slice(*song.notes["measure"].searchsorted([start, stop]))]
    channels, firsts = np.unique(notes["channel"], return_index=True)
    words[FIRST["ch"] + channels] = FIRST["ch"] + np.arange(len(channels))
    body = spelt.ids[spelt.barlines[start] : spelt.barlines[stop]]
    pitches = body[(body >= FIRST["pitch"]) & (body < FIRST["drum"])] - FIRST["pitch"] + semitones
    if 0 <= pitches.min(initial=0) <= pitches.max(initial=0) < _SIZES["pitch"]:
        words[FIRST["pitch"] : FIRST["drum"]] += semitones
    heard = song.channels[channels]
    voices = [_word("role", heard["role"]), _word("program", notes["program"][firsts])]
    if song.has_expression:
        voices += [_word("volume", heard["volume"]), _word("pan", heard["pan"])]
    timing = FIRST["tempo"] + song.measures["tempo"][start], FIRST["meter"] + _meters(song)[start]
    return np.concatenate([timing, np.ravel(voices, "F"), words[body]])


class Merges:
    """Byte-pair merges that stay within a measure, as MidiTok's do."""

    def __init__(self, passages: Iterable[Ids], base_size: int, merged_size: int) -> None:
        bar = self._text(np.array([FIRST["bar"]]))
        self._tokenizer = Tokenizer(models.BPE())
        self._tokenizer.pre_tokenizer = pre_tokenizers.Split(bar, "merged_with_next")
        alphabet = list(self._text(np.arange(base_size)))
        trainer = trainers.BpeTrainer(
            vocab_size=merged_size, initial_alphabet=alphabet, show_progress=False
        )
        self._tokenizer.train_from_iterator(map(self._text, passages), trainer)
        pieces = [self._tokenizer.id_to_token(n) for n in range(self._tokenizer.get_vocab_size())]
        self.opens_measure = np.array([piece.startswith(bar) for piece in pieces])

    @staticmethod
    def _text(ids: Ids) -> str:
        return (ids + _FIRST_CHARACTER).astype("<u2").tobytes().decode("utf-16-le")

    def merge(self, ids: Ids) -> Ids:
        return np.array(self._tokenizer.encode_batch_fast([self._text(ids)])[0].ids)


def windows(spelt: Spelt, context: int, merges: Merges | None, semitones: int = 0) -> Iterator[Ids]:
    """As many measures at a time as fit. One that would not fit alone is left out."""
    start, count, reach = 0, len(spelt.barlines) - 1, context * (3.0 if merges else 1.0)
    while start < count:
        stop = min(int(spelt.barlines.searchsorted(spelt.barlines[start] + reach)), count)
        base_ids = passage(spelt, start, stop, semitones)
        ids = merges.merge(base_ids) if merges else base_ids
        reach = 1.05 * context * len(base_ids) / len(ids)
        if stop < count and len(ids) < 0.95 * context:
            reach = max(reach, spelt.barlines[stop] - spelt.barlines[start] + 1)
            continue
        opens = merges.opens_measure[ids] if merges else ids == FIRST["bar"]
        ends = np.append(np.flatnonzero(opens)[1:], len(ids))
        if kept := int(ends.searchsorted(context - 2, "right")):
            row = np.concatenate([[FIRST["start"]], ids[: ends[kept - 1]], [FIRST["end"]]])
            yield row.astype(np.int16)
        start += max(kept, 1)
