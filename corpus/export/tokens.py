"""The `tokens` kind: whole songs."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from corpus.export.kind import Batch, Column, Converter, Files, Kind, Row
from corpus.progress import Progress
from corpus.store.blobs import stream_ids
from corpus.tokenizer.vocabulary import token_names


@dataclass(frozen=True)
class Tokens(Kind):
    containers: ClassVar = ("parquet", "jsonl", "flat")

    def columns(self) -> dict[str, Column]:
        return {"input_ids": Column("int32", (None,))}

    def fit(self, train: Batch, jobs: int | None, progress: Progress) -> Files:
        vocabulary = {name: token for token, name in enumerate(token_names())}
        return {"vocabulary.json": json.dumps(vocabulary, indent=0).encode()}

    def converter(self, files: Files, progress: Progress) -> Converter:
        return self._rows

    def _rows(self, batch: Batch) -> Iterator[list[Row]]:
        for _, ids in stream_ids(batch.database, batch.song_ids):
            yield [{"input_ids": ids}]
