"""Tokens in any form that users keep them, an export's merged ids included, back to a song."""

import os
import re
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from corpus.arrays import Longs
from corpus.convert import Decoded, Tokens
from corpus.errors import TokenError
from corpus.export.bpe import Vocabulary
from corpus.export.tokenizer_file import base_ids_of, characters
from corpus.task.rows import read_row
from corpus.tokenizer import decoder, text
from corpus.tokenizer import vocabulary as v

# Besides white space, what Python, JSON and editors put around a saved list.
_PUNCTUATION = re.compile(r"""[][(),;"'\ufeff]""")
_GIVE_TOKENIZER = "for BPE ids, give their export as the tokenizer"
_MOST_SUSPECTS = 0.1  # of the ids


def decode(
    tokens: Tokens | str | ArrayLike,
    *,
    repair: bool = False,
    tokenizer: Vocabulary | str | os.PathLike[str] | None = None,
) -> Decoded:
    """Decode ids, or text that holds words or ids.

    Tokens that break a rule raise TokenError, or with `repair` are skipped and counted.
    BPE ids need their `tokenizer`: an export's folder, its tokenizer.json, or its Vocabulary.
    """
    if isinstance(tokenizer, str | os.PathLike):
        tokenizer = Vocabulary.load(tokenizer)
    if isinstance(tokens, Tokens):
        return _decode(tokens.ids, repair)
    if isinstance(tokens, str) and tokens[:1] >= characters([0]):  # as Hugging Face decodes ids
        return _decode(_without_beam_padding(base_ids_of(tokens.rstrip())), repair)
    if isinstance(tokens, str):
        content = _PUNCTUATION.sub(" ", tokens)
        ids = _ids_in_text(content, repair)
        if ids is None:
            ids, places = text.spell_out(content, lenient=repair)
            return _decode(ids, repair, places)
        tokens = ids
    given = text.as_ids(tokens)
    if tokenizer is not None:
        return _decode_merged(given, repair, tokenizer)
    try:
        song = _decode(_without_beam_padding(given), repair)
    except TokenError as error:
        if given.max(initial=0) < v.ONSET_SIZE:
            raise
        raise TokenError(f"{error}; {_GIVE_TOKENIZER}") from None
    if _seem_merged(given, song):
        raise TokenError(
            f"repair would skip {song.skipped:,} of {len(given):,} ids; {_GIVE_TOKENIZER}"
        )
    return song


def _without_beam_padding(ids: ArrayLike) -> Longs:
    """Hugging Face's beam search takes a padding id of 0 for none, and pads with `end` instead."""
    ids = text.as_ids(ids)
    size = len(np.trim_zeros(ids - v.END_ID, "b"))
    return ids[: size + (v.PAUSE_ID not in ids[size - 1 : size])]


def _seem_merged(ids: Longs, repaired: Decoded) -> bool:
    """Merges have the numbers of later base ids, or of none, and then break rules at every turn."""
    suspects = min(int((ids >= v.WINDOW_SIZE).sum()), repaired.skipped)
    has_notes = len(repaired.score.steps) > 0
    return suspects > _MOST_SUSPECTS * has_notes * int(np.count_nonzero(ids))


def _decode(ids: ArrayLike, repair: bool, places: Longs | None = None) -> Decoded:
    if v.ANSWER_ID in np.asarray(ids):
        (score, expression), skipped, supplied = read_row(text.as_ids(ids), repair)
        return Decoded(score, skipped, supplied, expression)
    if repair:
        return Decoded(*decoder.repair(ids))
    score, expression = decoder.decode_music(ids, places)
    return Decoded(score, expression=expression)


def _decode_merged(ids: Longs, repair: bool, vocabulary: Vocabulary) -> Decoded:
    with suppress(TokenError):
        return _decode(_without_beam_padding(vocabulary.expand(ids)), repair)
    vocabulary.grammar().push(ids)  # its error counts positions in the merged ids
    raise TokenError(f"at position {len(ids)}: the tokens stop before `end`")


def _ids_in_text(content: str, lenient: bool) -> Longs | None:
    """None if the text is of words."""
    fields = content.split()
    is_id = [field.removeprefix("-").isdecimal() and len(field) < 19 for field in fields]
    if 2 * sum(is_id) <= len(fields):
        return None
    if not lenient and not all(is_id):
        position = is_id.index(False)
        raise TokenError(f"at position {position}: {fields[position][:40]!r} is not an id")
    ids = [
        int(field) if known else text.UNKNOWN for field, known in zip(fields, is_id, strict=True)
    ]
    return np.array(ids, np.int64)
