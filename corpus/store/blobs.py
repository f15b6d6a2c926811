"""The large values of a song: its source file and its token ids."""

import threading
from collections.abc import Iterator, Sequence

import numpy as np
import zstandard
from sqlalchemy import Table, select

from corpus.arrays import Ids
from corpus.errors import CorpusError
from corpus.store import schema
from corpus.store.bulk import chunks
from corpus.store.database import Database

_SONGS_PER_READ = 128
_MOST_GAIN = 2**15  # a block of 128 KiB takes four bytes at least
_SETTINGS = zstandard.ZstdCompressionParameters(
    compression_level=1, min_match=7, write_checksum=True, write_content_size=True
)


class _Codec(threading.local):
    """zstd contexts are slow to make, and cannot be shared by threads."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(compression_params=_SETTINGS)
        self.decompressor = zstandard.ZstdDecompressor()


_codec = _Codec()


def compress(data: bytes) -> bytes:
    return _codec.compressor.compress(data)


def decompress(blob: bytes) -> bytes:
    try:
        if zstandard.frame_content_size(blob) > _MOST_GAIN * len(blob):
            raise zstandard.ZstdError("the size is impossible")  # and no lack of memory
        return _codec.decompressor.decompress(blob)
    except (zstandard.ZstdError, TypeError) as error:
        if "not enough memory" in str(error):
            raise MemoryError from error
        raise CorpusError("stored data is damaged; `corpus verify` names the songs") from error


def pack_ids(ids: Ids) -> bytes:
    return compress(ids.astype("<u2").tobytes())


def unpack_ids(blob: bytes) -> Ids:
    return np.frombuffer(decompress(blob), "<u2").astype(np.uint16)


def stream_ids(database: Database, song_ids: Sequence[int]) -> Iterator[tuple[int, Ids]]:
    """Each song's id and token ids, in the order asked for."""
    for song_id, blob in _stream(database, schema.tokens, song_ids):
        yield song_id, unpack_ids(blob)


def stream_sources(database: Database, song_ids: Sequence[int]) -> Iterator[tuple[int, bytes]]:
    """Each song's id and MIDI file, in the order asked for."""
    for song_id, blob in _stream(database, schema.source_bytes, song_ids):
        yield song_id, decompress(blob)


def _stream(database: Database, table: Table, ids: Sequence[int]) -> Iterator[tuple[int, bytes]]:
    for batch in read_blobs(database, table, ids, _SONGS_PER_READ):
        yield from batch.items()


def read_blobs(
    database: Database, table: Table, ids: Sequence[int], per_batch: int = 1_024
) -> Iterator[dict[int, bytes]]:
    """Those of the ids that the table has, in order. No transaction stays open meanwhile."""
    key, blob = table.c
    for chunk in chunks([int(id_) for id_ in ids], per_batch):
        low, high = min(chunk), max(chunk)
        # A range is much quicker to ask for than a list.
        wanted = key.between(low, high) if high - low < 1.25 * len(chunk) else key.in_(chunk)
        with database.read() as connection:
            found = dict(connection.execute(select(key, blob).where(wanted)).all())
        if batch := {id_: found[id_] for id_ in chunk if id_ in found}:
            yield batch
