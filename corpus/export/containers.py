"""Rows to files: Parquet, JSON Lines, or one flat array of ids."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from corpus.export.kind import Column, Row

FLAT_IDS, FLAT_OFFSETS, FLAT_ROWS = "ids.u16", "offsets.u64", "rows.parquet"
_BYTES_PER_ROW_GROUP = 8 * 2**20


def write_shard(path: Path, container: str, columns: dict[str, Column], rows: list[Row]) -> None:
    """Write rows under a temporary name, for `assemble`."""
    if container == "jsonl":
        _write_jsonl(path, columns, rows)
    elif container == "parquet":
        _write_parquet(path, columns, rows)
    else:
        sequences = [row["input_ids"] for row in rows]
        path.with_suffix(".ids").write_bytes(np.concatenate(sequences, dtype="<u2").data)
        columns = {name: column for name, column in columns.items() if name != "input_ids"}
        rows = [row | {"length": len(ids)} for row, ids in zip(rows, sequences, strict=True)]
        _write_parquet(path, columns | {"length": Column("int32")}, rows)


def assemble(folder: Path, container: str, shards: Sequence[Path]) -> None:
    """Make a split's folder of its shards."""
    folder.mkdir()
    if container == "flat":
        _join_flat(folder, shards)
        return
    for number, shard in enumerate(shards):
        shard.rename(folder / f"{folder.name}-{number:05}-of-{len(shards):05}.{container}")


def _write_jsonl(path: Path, columns: dict[str, Column], rows: list[Row]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for row in rows:
            record = {
                name: row[name] if dtype == "str" else np.asarray(row[name], dtype).tolist()
                for name, (dtype, _) in columns.items()
            }
            file.write(json.dumps(record, separators=(",", ":")) + "\n")


def _write_parquet(path: Path, columns: dict[str, Column], rows: list[Row]) -> None:
    arrays = [_arrow_array(column, [row[name] for row in rows]) for name, column in columns.items()]
    table = pa.Table.from_arrays(arrays, list(columns))
    group_size = max(1, len(rows) * _BYTES_PER_ROW_GROUP // table.get_total_buffer_size())
    pq.write_table(table, path, group_size, compression="zstd", write_statistics=False)


def _arrow_array(column: Column, values: list[Any]) -> Any:
    """Built from buffers, because `pa.array` imports pandas, which doubles an export's time."""
    if column == Column("str", (None,)):
        return _lists(values, _arrow_array(Column("str"), [t for texts in values for t in texts]))
    if column.dtype == "str":
        texts = [text.encode() for text in values]
        buffers = [None, _offsets(texts), pa.py_buffer(b"".join(texts))]
        return pa.Array.from_buffers(pa.string(), len(texts), buffers)
    is_ragged = column.shape[:1] == (None,)
    if is_ragged:
        block = np.concatenate(values, dtype=column.dtype, casting="unsafe")
    else:
        block = np.array(values, column.dtype)
    if block.shape[1:] != column.shape[is_ragged:]:
        raise ValueError(f"values of shape {block.shape[1:]} do not fit {column}")
    data = np.packbits(block, bitorder="little") if block.dtype == np.bool_ else block.ravel()
    kind = pa.from_numpy_dtype(block.dtype)
    array = pa.Array.from_buffers(kind, block.size, [None, pa.py_buffer(data)])
    for size in reversed(block.shape[1:]):
        array = pa.FixedSizeListArray.from_arrays(array, size)
    return _lists(values, array) if is_ragged else array


def _lists(values: list[Any], items: Any) -> Any:
    buffers = [None, _offsets(values)]
    return pa.Array.from_buffers(pa.list_(items.type), len(values), buffers, children=[items])


def _offsets(values: list[Any]) -> Any:
    return pa.py_buffer(np.cumsum([0, *map(len, values)], dtype=np.int32))


def _join_flat(folder: Path, shards: Sequence[Path]) -> None:
    with (
        (folder / FLAT_IDS).open("wb") as ids,
        (folder / FLAT_OFFSETS).open("wb") as offsets,
        pq.ParquetWriter(folder / FLAT_ROWS, pq.read_schema(shards[0]), compression="zstd") as rows,
    ):
        offsets.write(bytes(8))
        for shard in shards:
            table = pq.ParquetFile(shard).read(use_threads=False)
            rows.write_table(table)
            ends = ids.tell() // 2 + np.cumsum(table["length"].to_pylist())
            offsets.write(ends.astype("<u8").data)
            with shard.with_suffix(".ids").open("rb") as part:
                shutil.copyfileobj(part, ids)
            shard.with_suffix(".ids").unlink()
