"""What a kind of training set provides.

A kind is a frozen dataclass that extends `Kind`, in a module of its own that `EXPORT_KINDS` names.
Its fields are its settings: keywords of `Corpus.export`, typed in `ExportSettings` and recorded
in the manifest. The export does the rest: selection, splits, worker processes, shuffling,
containers and the manifest.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from importlib import import_module
from typing import Any, ClassVar, NamedTuple

from sqlalchemy import Connection

from corpus.errors import CorpusError, choice
from corpus.export.selection import Song
from corpus.progress import Progress
from corpus.store.database import Database
from corpus.tokenizer.vocabulary import ONSET_SIZE

# The class of each kind, in the module of this package that has the kind's name.
EXPORT_KINDS = {
    "tokens": "Tokens",
    "voices": "Voices",
    "deepbach": "DeepBach",
    "pianoroll": "PianoRoll",
    "features": "Features",
}


class Column(NamedTuple):
    """The type of one row's value. Only the first dimension may be None, for any length."""

    dtype: str  # a NumPy number type, or "str" for a string or a list of them
    shape: tuple[int | None, ...] = ()


class Skipped(NamedTuple):
    """A song that does not suit the kind. The manifest counts songs by reason."""

    reason: str


Row = dict[str, Any]  # a value for each of the kind's columns
Files = Mapping[str, bytes]  # by name, in the export's folder
Facts = Mapping[int, Any]  # by song id


@dataclass(frozen=True)
class Batch:
    """Songs of one split.

    Read only their sources, which never change, and `stored_ids`. Other commands may be changing
    the rest of the database, so what a kind needs of that comes as `facts`.
    """

    database: Database
    split: str
    songs: Sequence[Song]
    facts: Facts = field(default_factory=dict)  # from `Kind.look_up`
    counts: Counter[str] = field(default_factory=Counter)  # summed into the manifest
    used: set[int] = field(default_factory=set)  # base ids, if the rows hold tokens

    @property
    def song_ids(self) -> list[int]:
        return [song.id for song in self.songs]


# Yields once for each song of the batch, in order. It runs in a forked worker.
Converter = Callable[[Batch], Iterator[list[Row] | Skipped]]


@dataclass(frozen=True)
class Kind(ABC):
    """Check settings in `__post_init__`, and keep them to values that JSON can hold."""

    container: str = "parquet"
    seed: int = 0

    containers: ClassVar[tuple[str, ...]] = ("parquet", "jsonl")
    # A worker converts, shuffles and writes a shard at a time, so this bounds its memory.
    notes_per_shard: ClassVar[int] = 4_000_000

    @abstractmethod
    def columns(self) -> dict[str, Column]:
        """Each row also gets `song_id`, `md5` and `family_id`."""

    @abstractmethod
    def converter(self, files: Files) -> Converter:
        """Runs once, before workers fork: load what `fit` made, and warm any kernels."""

    def settings(self) -> dict[str, Any]:
        """As the manifest records them."""
        return asdict(self)

    def look_up(self, connection: Connection, song_ids: Sequence[int]) -> Facts:
        """Whatever else the rows need of the database. Runs in the transaction that chose them."""
        return {}

    @property
    def base_size(self) -> int:
        """How many of the tokenizer's ids the rows may use."""
        return int(ONSET_SIZE)

    @property
    def learns(self) -> bool:
        """Whether `fit` needs the train split."""
        return False

    def fit(self, train: Batch, jobs: int | None, progress: Progress) -> Files:
        """The files that all splits share, such as a vocabulary. Runs once for a folder.

        Unless the kind `learns`, the batch is empty. Otherwise it is the selected train songs.
        """
        return {}


def make_kind(name: str, settings: Mapping[str, Any]) -> Kind:
    """A setting of None takes its default."""
    choice("kind of export", name, EXPORT_KINDS)
    kind_class = getattr(import_module(f"corpus.export.{name}"), EXPORT_KINDS[name])
    given = {key: value for key, value in settings.items() if value is not None}
    known = [each.name for each in fields(kind_class) if each.init]
    if unknown := [key for key in given if key not in known]:
        raise CorpusError(f"{name} exports have no {unknown[0]}; they take {', '.join(known)}")
    kind: Kind = kind_class(**given)
    if kind.container not in kind.containers:
        raise CorpusError(f"the containers for {name} are {', '.join(kind.containers)}")
    return kind
