"""The types of `Corpus.export`'s further keywords, which are the fields of the kinds."""

import os
from collections.abc import Collection
from typing import TypedDict


class ExportSettings(TypedDict, total=False):
    """Further keywords of `Corpus.export`. A kind refuses those of another."""

    container: str  # "parquet" or "jsonl", or for tokens "flat"
    seed: int  # of the shuffle
    context: int | None  # tokens: the most ids in a window. None is whole songs
    overlap: int  # tokens: measures that a window shares with the one before
    bpe: int | None  # tokens: the size of a vocabulary with merges
    references: Collection[str]  # tokens: kinds of reference, or "all" or "none"
    expression: bool  # tokens: also lengths, velocities, tempos, programs and levels
    controls: Collection[str]  # tokens: words before each row, such as "key" and "chords"
    tokenizer: str | os.PathLike[str] | None  # tokens: an export whose ids and merges to reuse
    task: str | None  # tokens: "accompany" or "infill", for rows of a given part and its answer
    given: Collection[str] | None  # tokens: the roles to accompany, by default the melody
    steps_per_quarter: int  # voices
    role: str  # pianoroll: which channel
    seconds: float  # features: a window's length
    label_folders: Collection[str]  # features: the folders that are labels
    label_file: str | os.PathLike[str] | None  # features: a CSV file of labels
