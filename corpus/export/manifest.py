"""The record of what an export's folder holds. docs/export.md describes its fields."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any, Self

import numpy as np

from corpus.arrays import Bools
from corpus.errors import CorpusError
from corpus.tokenizer import vocabulary

MANIFEST = "manifest.json"
_FORMAT = "corpus export 1"

Checksums = dict[str, str]  # SHA-256, by path within the export's folder


@dataclass
class Split:
    """What a manifest records of one split."""

    fingerprint: str  # of the songs selected
    counts: dict[str, int]  # songs, notes, rows, and whatever the kind counts
    skipped: dict[str, int]  # songs, by reason
    files: Checksums
    used: str | None = None  # of tokens: a hexadecimal number with bit i set if base id i occurs


@dataclass
class Manifest:
    """An export's manifest.json."""

    tokenizer_version: str
    vocabulary_hash: str
    kind: str
    settings: dict[str, Any]
    filters: list[str]
    one_per_family: bool
    columns: dict[str, Any]
    fitted_on: str | None = None  # the train split's fingerprint, if the files depend on it
    files: Checksums = field(default_factory=dict)
    splits: dict[str, Split] = field(default_factory=dict)
    crossing_families: list[int] = field(default_factory=list)

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / MANIFEST
        if not path.exists():
            raise CorpusError(f"{folder} holds no finished export; run `corpus export --out DIR`")
        try:
            content = json.loads(path.read_bytes())
            if content.pop("format") != _FORMAT:
                raise ValueError
            splits = {name: Split(**split) for name, split in content.pop("splits").items()}
            return cls(**content, splits=splits)
        except ValueError, LookupError, TypeError, AttributeError:
            raise CorpusError(f"{path} is not an export's manifest; use another folder") from None

    def split(self, name: str) -> Split:
        if name not in self.splits:
            raise CorpusError(f"the export has no {name} split, only {', '.join(self.splits)}")
        return self.splits[name]

    def used_ids(self) -> Bools | None:
        """Whether each base id occurs in some split, if that was recorded."""
        bits = reduce(or_, (int(split.used or "0", 16) for split in self.splits.values()), 0)
        return (
            np.array([bits >> token & 1 for token in range(vocabulary.SIZE)], np.bool_)
            if bits
            else None
        )

    def to_bytes(self) -> bytes:
        return json.dumps({"format": _FORMAT} | asdict(self), indent=2).encode() + b"\n"

    def differences(self, other: Manifest) -> list[str]:
        """What would make the other's rows unlike ours."""
        if self.kind != other.kind:
            return [f"kind {self.kind}, not {other.kind}"]
        ours, theirs = self._choices(), other._choices()
        found = [
            f"{key} {ours[key]}, not {theirs.get(key)}"
            for key in ours
            if ours[key] != theirs.get(key)
        ]
        return found or ([] if self.columns == other.columns else ["other columns"])

    def _choices(self) -> dict[str, str]:
        names = ("tokenizer_version", "vocabulary_hash", "filters", "one_per_family")
        choices = {name: getattr(self, name) for name in names} | self.settings
        return {key: json.dumps(value).replace("null", "none") for key, value in choices.items()}


def vocabulary_hash(size: int) -> str:
    return hashlib.sha256("\n".join(vocabulary.token_names(size)).encode()).hexdigest()


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
