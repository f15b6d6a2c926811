"""A split of any export, read back as arrays."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from corpus.export.containers import FLAT_ROWS
from corpus.export.manifest import Manifest


def read_split(folder: str | os.PathLike[str], split: str = "train") -> dict[str, Any]:
    """Each column as an array with a row for each row, or as a list where lengths differ.

    A flat export's ids are left out: `Sequences` maps those.
    """
    folder = Path(folder).expanduser()
    manifest = Manifest.read(folder)
    container, columns = manifest.settings["container"], dict(manifest.columns)
    files = [folder / name for name in manifest.split(split).files]
    if container == "jsonl":
        rows = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
        return {
            name: _from_lists([r[name] for r in rows], **kind) for name, kind in columns.items()
        }
    if container == "flat":
        files = [folder / split / FLAT_ROWS]
        del columns["input_ids"]
    table = pa.concat_tables(pq.ParquetFile(file).read(use_threads=False) for file in files)
    return {name: _from_arrow(table[name], **kind) for name, kind in columns.items()}


def _from_lists(values: list[Any], dtype: str, shape: list[int | None]) -> Any:
    if shape[:1] == [None]:
        return [np.array(value, dtype) for value in values]
    return np.array(values, dtype)


def _from_arrow(column: Any, dtype: str, shape: list[Any]) -> Any:
    if dtype == "str":
        return _from_lists(column.to_pylist(), dtype, shape)
    is_ragged = shape[:1] == [None]
    blocks, lengths = [], []
    for chunk in column.chunks:
        if is_ragged:
            lengths += chunk.value_lengths().to_pylist()
        for _ in shape:
            chunk = chunk.flatten()
        blocks.append(chunk.to_numpy(zero_copy_only=False))
    block = np.concatenate(blocks).reshape(-1, *shape[is_ragged:])
    return np.split(block, np.cumsum(lengths[:-1], dtype=np.int64)) if is_ragged else block
