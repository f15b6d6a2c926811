"""One file to tokens and back, without a database."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from corpus.arrays import Ids, Longs
from corpus.errors import TokenError
from corpus.export.bpe import Vocabulary
from corpus.limits import MAX_FILE_BYTES
from corpus.midi.model import Performance
from corpus.midi.reader import read_midi
from corpus.midi.writer import write_midi
from corpus.score.model import Score
from corpus.score.perform import perform
from corpus.score.transcribe import transcribe
from corpus.tokenizer import decoder, text
from corpus.tokenizer.encoder import compiling_encoder, encode_ids
from corpus.tokenizer.model import KINDS, known_kinds
from corpus.tokenizer.vocabulary import SIZE

# Besides white space, what Python, JSON and editors put around a saved list.
_PUNCTUATION = re.compile(r"""[][(),;"'\ufeff]""")


@dataclass(frozen=True, eq=False)
class Tokens:
    """A song's tokens. `str` gives the words, with a line for the header and each measure."""

    ids: Ids

    @property
    def words(self) -> list[str]:
        return text.to_words(self.ids)

    def __len__(self) -> int:
        return len(self.ids)

    def __str__(self) -> str:
        return re.sub(r" (?=bar|measure_|end)", "\n", " ".join(self.words))


@dataclass(frozen=True, eq=False)
class Decoded:
    """The song that some tokens spell, and what repair had to do to them."""

    score: Score
    skipped: int = 0
    supplied: int = 0

    def to_midi(self) -> bytes:
        return write_midi(perform(self.score))

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_bytes(self.to_midi())


def read_performance(midi: str | os.PathLike[str] | bytes) -> Performance:
    """The notes of a MIDI file, given as a path or as its content."""
    if not isinstance(midi, bytes):
        with Path(midi).open("rb") as file:
            midi = file.read(MAX_FILE_BYTES + 1)
    return read_midi(midi)


def read_score(midi: str | os.PathLike[str] | bytes) -> Score:
    return transcribe(read_performance(midi)).score


def tokenize(
    midi: str | os.PathLike[str] | bytes, *, references: Collection[str] = KINDS
) -> Tokens:
    """Tokenize a MIDI file, given as a path or as its content, with these kinds of reference."""
    kinds = known_kinds(references)
    with compiling_encoder():
        score = read_score(midi)
    return Tokens(encode_ids(score, kinds))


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
        return _decode(given, repair)
    except TokenError as error:
        if given.max(initial=0) < SIZE:
            raise
        raise TokenError(f"{error}; for BPE ids, give their export as the tokenizer") from None


def _decode(ids: ArrayLike, repair: bool, places: Longs | None = None) -> Decoded:
    return Decoded(*decoder.repair(ids)) if repair else Decoded(decoder.decode(ids, places))


def _decode_merged(ids: Longs, repair: bool, vocabulary: Vocabulary) -> Decoded:
    with suppress(TokenError):
        return _decode(vocabulary.expand(ids), repair)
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
