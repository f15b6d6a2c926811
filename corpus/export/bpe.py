"""The ids of an export, and the byte-pair merges among them."""

import json
import os
import random
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from corpus.arrays import Ids, Longs
from corpus.errors import CorpusError, TokenError
from corpus.export.controls import LABELS, Controls
from corpus.export.manifest import MANIFEST, Manifest, vocabulary_hash
from corpus.export.tokenizer_file import TOKENIZER, characters, read_tokenizer, write_tokenizer
from corpus.tokenizer import vocabulary as v

if TYPE_CHECKING:
    from corpus.sampling.grammar import Grammar

MAX_SIZE = 2**16

# Training takes about 130 bytes an id, and twice the sample shortens songs by only 0.2%.
_SAMPLE_IDS = 3_000_000
# The trainer is slow on long strings. Stretches ignore barlines, so merges may cross them.
_STRETCH_IDS = 256


class Vocabulary:
    """The ids of an export: the base ids under their own numbers, and then any merges.

    Where merges were reused, the base ids that their export lacked come last.
    """

    pad_id, start_id, end_id = v.PAD_ID, v.START_ID, v.END_ID

    def __init__(
        self,
        tokenizer_json: bytes | None = None,
        base_size: int = v.ONSET_SIZE,
        manifest: Manifest | None = None,
        labels: Sequence[str] = (),
    ) -> None:
        """`base_size` is the least number of base ids. A tokenizer.json may have more."""
        pieces, self._merges = (
            ([], []) if tokenizer_json is None else read_tokenizer(tokenizer_json)
        )
        count = sum(len(piece) == 1 for piece in pieces)
        self.pieces = (*pieces, *((token,) for token in range(count, base_size)))
        self.base_size = max(count, base_size)
        self.manifest = manifest
        self.labels = list(labels)  # those of `label_0`, `label_1` and so on

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """From an export's folder, or from a tokenizer.json, which knows only the ids."""
        file, manifest, labels = Path(path).expanduser(), None, []
        if file.is_dir():
            folder, file = file, file / TOKENIZER
            if (folder / MANIFEST).exists() or not file.exists():
                manifest = Manifest.read(folder)
                if manifest.kind != "tokens":
                    raise CorpusError(f"{folder} holds {manifest.kind}, not tokens")
                if manifest.vocabulary_hash not in map(vocabulary_hash, v.VOCABULARY_SIZES):
                    raise CorpusError(f"{folder} has the ids of another version of corpus")
                if TOKENIZER not in manifest.files:
                    return cls(manifest=manifest)
                if LABELS in manifest.files:
                    labels = json.loads((folder / LABELS).read_bytes())
        try:
            return cls(file.read_bytes(), manifest=manifest, labels=labels)
        except FileNotFoundError:
            raise CorpusError(f"there is no {file}; give an export's folder") from None
        except ValueError, LookupError, TypeError:
            raise CorpusError(
                f"{file} is not a {TOKENIZER} of this version of corpus; give an export's folder"
            ) from None

    def __len__(self) -> int:
        return len(self.pieces)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.to_json(), self.base_size, self.manifest, self.labels)

    @property
    def has_merges(self) -> bool:
        return len(self) > self.base_size

    @property
    def has_task(self) -> bool:
        """Whether its export's rows are each a given part and an answer."""
        return bool(self.manifest and self.manifest.settings.get("task"))

    @property
    def stop_ids(self) -> list[int]:
        """Those that finish a row: `end`, and `pause` if rows may be cut."""
        return [v.END_ID, *([self.id_of(v.PAUSE_ID)] if self.base_size > v.PAUSE_ID else [])]

    def names(self) -> list[str]:
        """A merge is named by its base ids, with spaces between."""
        base = v.token_names()
        return [" ".join(base[token] for token in piece) for piece in self.pieces]

    def to_json(self) -> bytes:
        """As a tokenizer.json."""
        return write_tokenizer(self.pieces, self._merges)

    def id_of(self, base_id: int) -> int:
        """The id that stands for this base id alone."""
        self._require(base_id)
        return int(self._single_ids[base_id])

    def merge(self, base_ids: ArrayLike) -> Ids:
        """Base ids to this vocabulary's."""
        ids = np.asarray(base_ids, np.uint16)
        self._require(int(ids.max(initial=0)))
        if not self.has_merges:
            return ids
        return np.array(self._tokenizer.encode(characters(ids)).ids, np.uint16)

    def encode(self, words: str) -> Ids:
        """Words with white space between, to this vocabulary's ids."""
        from corpus.tokenizer.text import parse

        return self.merge(parse(words))

    def expand(self, ids: ArrayLike) -> Longs:
        """This vocabulary's ids to base ids. An id outside it becomes -1."""
        pieces, size = self.pieces, len(self)
        found = (
            pieces[token] if 0 <= token < size else (-1,) for token in np.asarray(ids).tolist()
        )
        return np.array([token for piece in found for token in piece], np.int64)

    def control_ids(self, controls: Mapping[str, Any]) -> list[int]:
        """The ids to put before a row, for example for `{"label": "jazz", "key": "F major"}`."""
        names = self.manifest.settings.get("controls", ()) if self.manifest else ()
        return [self.id_of(token) for token in Controls(names, self.labels).stated(controls)]

    def grammar(
        self, *, musical: bool = True, ranges: Mapping[str, tuple[int, int]] | None = None
    ) -> Grammar:
        """Follows one new sequence of these ids, for constrained sampling.

        If `musical`, it keeps to the roles' `ranges` and to the words that the export used.
        """
        from corpus.sampling.grammar import Grammar
        from corpus.task.grammar import TaskGrammar

        used = self.manifest.used_ids() if self.manifest else None
        kind = TaskGrammar if self.has_task else Grammar
        return kind(self.pieces, musical=musical, ranges=ranges, used=used)

    @cached_property
    def piece_sizes(self) -> Longs:
        """How many base ids each id stands for."""
        return np.array([len(piece) for piece in self.pieces])

    @cached_property
    def _single_ids(self) -> Longs:
        return np.flatnonzero(self.piece_sizes == 1)

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        return Tokenizer.from_buffer(self.to_json())

    def _require(self, base_id: int) -> None:
        if base_id >= self.base_size:
            name = f"`{v.token_names()[base_id]}`" if base_id < v.SIZE else base_id
            raise TokenError(f"{name} is not in this export's vocabulary")


def fit_merges(songs: Iterable[Ids], size: int, seed: int, base_size: int = v.ONSET_SIZE) -> bytes:
    """A tokenizer.json of at most `size` ids. Only what lies between the ends is merged."""
    from tokenizers import Tokenizer, models, trainers

    bodies = (ids[1:-1] for ids in songs)
    stretches = [b[at : at + _STRETCH_IDS] for b in bodies for at in range(0, len(b), _STRETCH_IDS)]
    sample = random.Random(seed).sample(stretches, min(len(stretches), _SAMPLE_IDS // _STRETCH_IDS))
    alphabet = list(characters(np.arange(base_size)))
    trainer = trainers.BpeTrainer(
        vocab_size=size, min_frequency=2, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer = Tokenizer(models.BPE())
    tokenizer.train_from_iterator(map(characters, sample), trainer)
    return write_tokenizer(*read_tokenizer(tokenizer.to_str()))
