"""Byte-pair merges over our ids, in the format of Hugging Face `tokenizers`.

That library merges characters, so base id i is written as the private-use character U+F0000 + i.
"""

import json
import os
import random
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from corpus.arrays import Ids, Longs
from corpus.errors import CorpusError
from corpus.export.manifest import MANIFEST, Manifest, vocabulary_hash
from corpus.tokenizer import vocabulary as v

if TYPE_CHECKING:
    from corpus.sampling.grammar import Grammar

TOKENIZER = "tokenizer.json"
FIRST_CHARACTER = 0xF0000
MAX_SIZE = 2**16

# Training takes about 130 bytes an id, and twice the sample shortens songs by only 0.2%.
_SAMPLE_IDS = 3_000_000
# The trainer is slow on long strings. Stretches ignore barlines, so merges may cross them.
_STRETCH_IDS = 256


class Vocabulary:
    """The ids of an export: the base ids under their own numbers, and then any merges."""

    pad_id, start_id, end_id = v.PAD_ID, v.START_ID, v.END_ID

    def __init__(self, tokenizer_json: bytes | None = None, base_size: int = v.ONSET_SIZE) -> None:
        """A tokenizer.json knows its own number of base ids."""
        self._json = tokenizer_json
        self.pieces = _base_pieces(base_size) if tokenizer_json is None else _pieces(tokenizer_json)
        self.base_size = _count_base(self.pieces)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """From an export's folder, with or without merges, or from its tokenizer.json."""
        file = Path(path).expanduser()
        if file.is_dir():
            folder, file = file, file / TOKENIZER
            if (folder / MANIFEST).exists() or not file.exists():
                manifest = Manifest.read(folder)
                sizes = {vocabulary_hash(size): size for size in v.VOCABULARY_SIZES}
                if manifest.vocabulary_hash not in sizes:
                    raise CorpusError(f"{folder} has the ids of another version of corpus")
                if TOKENIZER not in manifest.files:
                    return cls(base_size=sizes[manifest.vocabulary_hash])
        try:
            return cls(file.read_bytes())
        except (ValueError, LookupError, TypeError):
            raise CorpusError(
                f"{file} is not a {TOKENIZER} of this version of corpus; give an export's folder"
            ) from None

    def __len__(self) -> int:
        return len(self.pieces)

    def __reduce__(self) -> tuple[type[Self], tuple[bytes | None, int]]:
        return type(self), (self._json, self.base_size)

    @property
    def has_merges(self) -> bool:
        return len(self) > self.base_size

    def names(self) -> list[str]:
        """A merge is named by its base ids, with spaces between."""
        base = v.token_names()
        return [" ".join(base[token] for token in piece) for piece in self.pieces]

    def merge(self, base_ids: Ids) -> Ids:
        """Base ids to this vocabulary's."""
        if not self.has_merges:
            return base_ids
        return np.array(self._tokenizer.encode(_characters(base_ids)).ids, np.uint16)

    def expand(self, ids: ArrayLike) -> Longs:
        """This vocabulary's ids to base ids. An id outside it becomes -1."""
        pieces, size = self.pieces, len(self)
        found = (
            pieces[token] if 0 <= token < size else (-1,) for token in np.asarray(ids).tolist()
        )
        return np.array([token for piece in found for token in piece], np.int64)

    def grammar(self, *, musical: bool = True) -> "Grammar":
        """Follows one new sequence of these ids, for constrained sampling."""
        from corpus.sampling.grammar import Grammar

        return Grammar(self.pieces, musical=musical)

    @cached_property
    def piece_sizes(self) -> Longs:
        """How many base ids each id stands for."""
        return np.array([len(piece) for piece in self.pieces])

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        assert self._json is not None
        return Tokenizer.from_buffer(self._json)


def fit_merges(songs: Iterable[Ids], size: int, seed: int, base_size: int = v.ONSET_SIZE) -> bytes:
    """A tokenizer.json of at most `size` ids. Padding, `start` and `end` are never merged."""
    from tokenizers import Tokenizer, decoders, models, trainers

    bodies = (ids[1:-1] for ids in songs)
    stretches = [b[at : at + _STRETCH_IDS] for b in bodies for at in range(0, len(b), _STRETCH_IDS)]
    sample = random.Random(seed).sample(stretches, min(len(stretches), _SAMPLE_IDS // _STRETCH_IDS))
    alphabet = list(_characters(np.arange(base_size)))
    trainer = trainers.BpeTrainer(
        vocab_size=size, min_frequency=2, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer = Tokenizer(models.BPE())
    tokenizer.decoder = decoders.Fuse()
    tokenizer.train_from_iterator(map(_characters, sample), trainer)
    tokenizer.add_special_tokens([alphabet[v.PAD_ID]])
    return str(tokenizer.to_str()).encode()


def _characters(base_ids: ArrayLike) -> str:
    return str((np.asarray(base_ids, "<u4") + FIRST_CHARACTER).tobytes(), "utf-32-le")


def _base_pieces(size: int) -> list[tuple[int, ...]]:
    return [(token,) for token in range(size)]


def _count_base(pieces: list[tuple[int, ...]]) -> int:
    return sum(len(piece) == 1 for piece in pieces)


def _pieces(tokenizer_json: bytes) -> list[tuple[int, ...]]:
    texts = {
        token: text for text, token in dict(json.loads(tokenizer_json)["model"]["vocab"]).items()
    }
    pieces = [tuple(ord(c) - FIRST_CHARACTER for c in texts[token]) for token in range(len(texts))]
    size = _count_base(pieces)
    are_merges = all(min(piece) >= 0 and max(piece) < size for piece in pieces[size:])
    if size not in v.VOCABULARY_SIZES or pieces[:size] != _base_pieces(size) or not are_merges:
        raise ValueError("another vocabulary")
    return pieces
