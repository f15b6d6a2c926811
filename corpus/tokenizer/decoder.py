"""Token ids back to a score."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from corpus.arrays import Longs
from corpus.errors import TokenError
from corpus.score.model import Expression, Score
from corpus.score.music import Music
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.expression_decoder import read_expression
from corpus.tokenizer.reader import Reader
from corpus.tokenizer.text import as_ids, parse


class Repaired(NamedTuple):
    score: Score
    skipped: int  # ids that broke a rule, or belonged to something unfinished
    supplied: int  # words added to complete the header and the end
    expression: Expression | None


def decode(ids: ArrayLike, places: Longs | None = None) -> Score:
    """Raises TokenError, with the position and the rule, at the first id that breaks one.

    `places` gives each id's position in what the user wrote, if that was words.
    """
    tokens, reader = as_ids(ids), Reader()
    count = reader.read(tokens)
    if count == len(tokens) and reader.has_ended:
        count -= reader.drop_more()
        if count == len(tokens):
            return reader.score()
    places = np.arange(len(tokens)) if places is None else places
    if count < len(tokens):
        raise TokenError(f"at position {places[count]}: {reader.explain(int(tokens[count]))}")
    raise TokenError(f"at position {places.max(initial=-1) + 1}: the tokens stop before `end`")


def decode_music(ids: ArrayLike, places: Longs | None = None) -> Music:
    """As `decode`, with the expression if the ids have any."""
    score = decode(ids, places)
    return Music(score, read_expression(as_ids(ids).astype(np.uint16), score))


def repair(ids: ArrayLike) -> Repaired:
    """Make a score of any ids, by skipping those that break a rule."""
    tokens, reader = as_ids(ids), Reader()
    bars = np.flatnonzero(tokens == v.BAR_ID)
    header, body = np.split(tokens, [bars[0] if len(bars) else len(tokens)])
    skipped, supplied = _repair_header(reader, header)
    if not len(body):
        supplied += _supply(reader, "bar")
    body = body[body != v.PAD_ID]
    skipped += reader.read_leniently(body)
    unused = reader.drop_more()
    taken = body[: len(body) - unused]
    if not reader.has_ended:
        supplied += 1
        skipped += reader.read_leniently(parse("end"))
        taken = np.append(taken, v.END_ID)
    score = reader.score()
    expression = read_expression(taken[taken != v.PAD_ID].astype(np.uint16), score)
    return Repaired(score, skipped + unused, supplied, expression)


def _repair_header(reader: Reader, header: Longs) -> tuple[int, int]:
    skipped = supplied = 0
    for token in header[header != v.PAD_ID].reshape(-1, 1):
        family = v.FAMILY_OF_ID[token[0]] if 0 <= token[0] < v.SIZE else None
        if family in (v.TEMPO, v.MORE):
            supplied += _supply(reader, "start")
        elif family in (v.ROLE, v.PITCH):
            supplied += _supply(reader, "start tempo_120 program_0")
        skipped += reader.read_leniently(token)
    skipped += reader.drop_more()
    supplied += _supply(reader, "start tempo_120 program_0")
    if not reader.state["channel_count"]:
        supplied += _supply(reader, "role_chords program_0")
    return skipped, supplied + _supply(reader, "pitch_48")


def _supply(reader: Reader, words: str) -> int:
    """Read those of the words that may come next, and count them."""
    if reader.state["more_count"]:
        return 0
    return sum(reader.read(token) for token in parse(words).reshape(-1, 1))
