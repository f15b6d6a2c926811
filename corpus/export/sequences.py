"""A split of a token export, in the shape that PyTorch's DataLoader takes."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
from numpy.typing import ArrayLike

from corpus.arrays import Ids, Longs
from corpus.export.bpe import Vocabulary
from corpus.export.containers import FLAT_IDS, FLAT_OFFSETS
from corpus.export.manifest import Manifest
from corpus.tokenizer.vocabulary import ANSWER_ID

_NO_LABEL = -100  # what PyTorch's cross-entropy ignores


class Sequences:
    """Each row's ids, by number. A flat export is memory-mapped; others take two bytes an id.

    `collate` passes its arrays through `to_tensor`, such as `torch.from_numpy`.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        split: str = "train",
        to_tensor: Callable[[Longs], Any] = np.asarray,
    ) -> None:
        folder = Path(folder).expanduser().absolute()
        manifest = Manifest.read(folder)
        self.vocabulary = Vocabulary.load(folder)
        record = manifest.split(split)
        self._arguments = folder, split, to_tensor
        self._to_tensor = to_tensor
        if manifest.settings["container"] == "flat":
            self._ids: Ids = np.memmap(folder / split / FLAT_IDS, "<u2", "r")
            self._offsets: Longs = np.memmap(folder / split / FLAT_OFFSETS, "<i8", "r")
        else:
            self._ids = np.empty(record.counts["ids"], np.uint16)
            self._offsets = np.zeros(record.counts["rows"] + 1, np.int64)
            rows = (ids for name in record.files for ids in _read_shard(folder / name))
            for number, ids in zip(range(len(self)), rows, strict=True):
                start = self._offsets[number]
                self._ids[start : start + len(ids)] = ids
                self._offsets[number + 1] = start + len(ids)

    def __reduce__(self) -> tuple[Any, ...]:
        """A spawned loader process opens the files again, and is not sent a copy."""
        return type(self), self._arguments

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, row: int) -> Longs:
        row = range(len(self))[row]
        return np.array(self._ids[self._offsets[row] : self._offsets[row + 1]], np.int64)

    def collate(
        self, rows: Sequence[ArrayLike | Mapping[str, Any]] | Mapping[str, Any]
    ) -> dict[str, Any]:
        """Pad to the longest row: `input_ids`, `attention_mask`, and `labels`, not shifted.

        A row is its ids, or has them as `input_ids`, as those of Hugging Face `datasets` do.
        In a task, only the answer has labels.
        """
        # A slice of `datasets` rows comes as columns.
        listed = rows["input_ids"] if isinstance(rows, Mapping) else rows
        sequences = [np.asarray(r["input_ids"] if isinstance(r, Mapping) else r) for r in listed]
        lengths = np.array([len(ids) for ids in sequences])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(mask.shape, self.vocabulary.pad_id, np.int64)
        ids[mask] = np.concatenate(sequences)
        is_target = mask.copy()
        if self.vocabulary.has_task:
            joints = np.argmax(ids == self.vocabulary.id_of(ANSWER_ID), axis=1)
            is_target &= np.arange(mask.shape[1]) > joints[:, None]
        arrays = {
            "input_ids": ids,
            "attention_mask": mask.astype(np.int64),
            "labels": np.where(is_target, ids, _NO_LABEL),
        }
        return {name: self._to_tensor(array) for name, array in arrays.items()}


def _read_shard(path: Path) -> Iterator[Any]:
    if path.suffix == ".jsonl":
        with path.open("rb") as lines:
            yield from (json.loads(line)["input_ids"] for line in lines)
    else:
        column = pq.ParquetFile(path).read(["input_ids"], use_threads=False)["input_ids"]
        yield from column.to_numpy()
