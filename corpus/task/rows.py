"""The base ids of a task's row: the given part, `answer`, and the answer.

Each part is encoded alone, so neither the spelling nor a reference of one depends on the other.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from corpus.arrays import Ids, Longs
from corpus.errors import TokenError
from corpus.score.model import Score
from corpus.score.music import Music
from corpus.score.perform import TICKS_PER_STEP, VELOCITY, perform
from corpus.task.sheet import Sheet
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.decoder import decode_music, repair
from corpus.tokenizer.encoder import encode_music
from corpus.tokenizer.spans import find_spans

# The given part has the tempos, so `answer` stands for the start of a header with any.
_ANY_TEMPO = 120
ANSWER_OPENING = [v.START_ID, int(v.FIRST_IDS[v.TEMPO] + _ANY_TEMPO - v.LOWEST[v.TEMPO])]


class Given(NamedTuple):
    music: Music
    gap: range | None = None  # measures; without one, the answer accompanies them all

    @property
    def wanted(self) -> range:
        return self.gap or range(self.music.score.measure_count)

    def frame(self) -> Score:
        """The measures that the answer must have."""
        return self.music.excerpt(self.wanted.start, self.wanted.stop)[0].score


def around(music: Music, gap: range) -> tuple[Given, Longs]:
    """The music at both sides of a gap, and the original number of each channel.

    Nothing of the gap is left: no channel of its own, and no say in the order of the others.
    """
    sheet = Sheet.of(music).without(gap)
    if music.expression:  # a note in the gap may have cut a held one short
        sheet = sheet.ringing_until(gap.start)
    channels = sheet.sounding()
    return Given(sheet.with_channels(channels).music(music.expression is not None), gap), channels


def spell_given(given: Given, references: Collection[str]) -> Ids:
    """From `start` to `end`, with `gap` at both sides of the gap."""
    ids = encode_music(given.music, references)
    if given.gap is None:
        return ids
    sides = [given.gap.start, given.gap.stop]
    positions, measures = find_spans(ids)
    places = measures.searchsorted(sides)
    if measures[places].tolist() != sides:  # a measure reference runs into or out of the gap
        return spell_given(given, [kind for kind in references if kind != "measure"])
    return np.insert(ids, positions[places], v.GAP_ID)


def spell_answer(answer: Music, references: Collection[str]) -> Ids:
    """What follows `answer`: from the first role to `end`."""
    score, played = answer
    if played:
        played = played._replace(tempo_times=played.tempo_times[:0], tempos=played.tempos[:0])
    steady = Music(score._replace(tempo=_ANY_TEMPO), played)
    return encode_music(steady, references)[len(ANSWER_OPENING) :]


def read_given(ids: Longs) -> Given:
    """The ids before `answer`."""
    marks, places = np.flatnonzero(ids == v.GAP_ID), np.flatnonzero(ids != v.GAP_ID)
    music = decode_music(ids[places], places)
    if not len(marks):
        return Given(music)
    positions, measures = find_spans(ids[places].astype(np.uint16))
    sides = measures[np.isin(places[positions] - 1, marks)].tolist()
    if len(marks) != 2 or len(sides) != 2:
        raise TokenError(f"at position {marks[-1]}: `gap` comes twice, each time before a barline")
    return Given(music, range(*sides))


def read_row(ids: Longs, lenient: bool) -> tuple[Music, int, int]:
    """Both parts as one song. If lenient, also how many ids `repair` skipped and supplied."""
    joint = int(np.argmax(ids == v.ANSWER_ID))
    try:
        given, skipped, supplied = read_given(ids[:joint]), 0, 0
    except TokenError:
        if not lenient:
            raise
        score, skipped, supplied, expression = repair(ids[:joint])
        given = Given(Music(score, expression))
    written = np.append(ANSWER_OPENING, ids[joint + 1 :])
    if lenient:
        score, also_skipped, also_supplied, expression = repair(written)
        answer = Music(score, expression)
        skipped, supplied = skipped + also_skipped, supplied + also_supplied
    else:
        answer = decode_music(written, np.arange(len(written)) + len(ids) - len(written))
        if answer.score.measure_count != len(given.wanted):
            raise TokenError(
                f"at position {len(ids) - 1}: the answer has {answer.score.measure_count} "
                f"measures, where {len(given.wanted)} are wanted"
            )
    is_played = bool(given.music.expression or answer.expression)
    parts = [played(part) if is_played else Sheet.of(part) for part in (given.music, answer)]
    song = parts[0].with_answer(parts[1].until(len(given.wanted)), given.wanted.start)
    return song.with_channels(song.header_order()).music(is_played), skipped, supplied


def played(music: Music) -> Sheet:
    """Without expression, its notes get the velocity and the lengths that `decode` plays."""
    sheet = Sheet.of(music)
    if music.expression is None:
        notes, by_channel = sheet.notes, sheet.notes["channel"].argsort(kind="stable")
        notes["length"][by_channel] = perform(music.score).notes.duration_ticks / TICKS_PER_STEP
        notes["velocity"], notes["program"] = VELOCITY, music.score.programs[notes["channel"]]
    return sheet
