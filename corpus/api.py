"""The Corpus class. Methods import what they need when called, to keep commands quick to start."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self, Unpack

from corpus.errors import CorpusError
from corpus.fresh_process import forks
from corpus.progress import SILENT, Progress

if TYPE_CHECKING:
    from corpus.analysis.grid import Grid
    from corpus.analysis.occurrences import Occurrences
    from corpus.analysis.search.model import Hit, Hits
    from corpus.analysis.verify import Verification
    from corpus.arrays import Ids
    from corpus.evaluation.model import Evaluation
    from corpus.export.runner import Exported
    from corpus.export.settings import ExportSettings
    from corpus.harmony.model import Analysis
    from corpus.index.splits import Shares
    from corpus.ingest.discover import Files
    from corpus.ingest.listing import MatchReport
    from corpus.ingest.splits_file import OfficialSplits
    from corpus.ingest.summary import IngestSummary
    from corpus.store.database import Database, Location
    from corpus.store.filters import FilterReport, Where
    from corpus.store.query import Rows
    from corpus.workers.broker import Broker
    from corpus.workers.runs import Run
    from corpus.workers.status import QueueStatus


class Corpus:
    """Songs in an SQLite file or at a PostgreSQL URL: by default $CORPUS_DB, else corpus.db.

    `ingest` creates the database. A `where` is a filter such as "pop, tempo>=100",
    and a `song` is an id, an MD5 prefix or part of a path.

    With a `broker`, by default $CORPUS_BROKER, workers do the tokenizing and indexing in place of
    `jobs` local processes. With `detach` a method then returns without waiting for them.
    """

    def __init__(
        self,
        location: Location | None = None,
        progress: Progress = SILENT,
        broker: str | None = None,
    ) -> None:
        self._broker_url = broker or os.environ.get("CORPUS_BROKER") or None
        self._location = os.fspath(location or os.environ.get("CORPUS_DB") or "corpus.db")
        if "://" not in self._location:
            self._location = str(Path(self._location).expanduser().absolute())
        self.progress = progress

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, object]:
        """A copy opens connections of its own."""
        return {name: value for name, value in vars(self).items() if name != "database"}

    def close(self) -> None:
        if database := self.__dict__.pop("database", None):
            database.close()

    @cached_property
    def database(self) -> Database:
        from corpus.store.migrate import open_database

        return open_database(self._location)

    @forks
    def ingest(
        self,
        paths: Files = (),
        *,
        jobs: int | None = None,
        index: bool = True,
        metadata: Location | None = None,
        detach: bool = False,
    ) -> IngestSummary:
        """Add files, folders, archives and Parquet tables, and finish what an earlier run left.

        A MIDI file may also be in any form that `tokenize` takes, and several in a dict by name.
        """
        from corpus.ingest.discover import discover
        from corpus.ingest.local import ingest
        from corpus.ingest.metadata import read_metadata

        entries = discover(paths)
        names = None if metadata is None else read_metadata(metadata)
        broker = self._broker(detach)
        self.migrate()
        if broker:
            return self._run(broker, index, detach).ingest(entries, names)
        return ingest(self.database, entries, names, jobs, self.progress, index)

    @forks
    def index(self, *, jobs: int | None = None, detach: bool = False) -> Mapping[str, int]:
        """Bring reuse counts, families and splits up to date. Returns counts of what was done."""
        from corpus.index.runner import update_index

        if broker := self._broker(detach):
            return self._run(broker, True, detach).finish()
        return update_index(self.database, jobs, self.progress)

    @forks
    def split(
        self,
        shares: str | Sequence[float] | None = None,
        *,
        redraw: bool = False,
        jobs: int | None = None,
    ) -> Shares:
        """Set the shares, as in "80/10/10", and return them. Only `redraw` moves stored songs."""
        from corpus.index.resplit import change_splits
        from corpus.index.splits import Shares

        wanted = None if shares is None else Shares.parse(shares)
        return change_splits(self.database, wanted, redraw, jobs, self.progress)

    @forks
    def split_from(
        self,
        file: Location,
        shares: str | Sequence[float] | None = None,
        *,
        redraw: bool = False,
        jobs: int | None = None,
    ) -> OfficialSplits:
        """Keep the official splits that a CSV file lists. This may move songs out of train.

        `shares` and `redraw` are for the songs that it does not list.
        """
        from corpus.index.splits import Shares
        from corpus.ingest.splits_file import apply_splits_file

        wanted = None if shares is None else Shares.parse(shares)
        done = apply_splits_file(self.database, file, wanted, redraw, jobs, self.progress)
        self.index(jobs=jobs)
        return done

    @forks
    def retokenize(
        self,
        references: Collection[str] | None = None,
        *,
        keep_grid: bool | None = None,
        jobs: int | None = None,
        index: bool = True,
        detach: bool = False,
    ) -> IngestSummary:
        """Redo the songs that have another tokenizer version, or other settings.

        With `keep_grid`, songs have their files' beats and barlines even where those are wrong.
        The corpus keeps it and `references` for later ingests. Songs keep their splits.
        """
        from corpus.ingest.redo import change_tokenizer

        self._broker(detach)
        change_tokenizer(self.database, references, keep_grid)
        return self.ingest(jobs=jobs, index=index, detach=detach)

    @forks
    def retry(self, *, jobs: int | None = None, detach: bool = False) -> IngestSummary:
        """Try again the tasks that failed, and the files that were rejected for crashing."""
        from corpus.ingest.redo import revive_crashed

        self._broker(detach)
        revive_crashed(self.database)
        return self.ingest(jobs=jobs, detach=detach)

    def migrate(self) -> None:
        """Create the database, or upgrade its schema."""
        from corpus.store.migrate import open_database

        self.close()
        self.database = open_database(self._location, create=True, upgrade=True)

    def work(self, *, concurrency: int | None = None, queues: Sequence[str] = ()) -> None:
        """Be a worker, by default for both queues, until SIGTERM or Ctrl-C."""
        from corpus.store.migrate import open_database

        broker = self._broker(required=True)
        assert broker
        database = open_database(self._location, create=True)  # it may start before any ingest

        from corpus.workers.worker import run_worker

        run_worker(database, broker, concurrency, queues, self.progress)

    @forks
    def remove(
        self,
        songs: Iterable[int | str] | int | str = (),
        where: Where = None,
        *,
        jobs: int | None = None,
    ) -> int:
        """Take out those of the named songs, or of all, that pass a filter. Returns how many."""
        from corpus.index.removal import remove_songs
        from corpus.store.filters import SongFilter

        count = remove_songs(self.database, _listed(songs), SongFilter.parse(where), self.progress)
        self.index(jobs=jobs)
        return count

    @forks
    def restore(
        self, songs: Iterable[int | str] | int | str = (), *, jobs: int | None = None
    ) -> int:
        """Bring back the named removed songs, or else all of them. Returns how many."""
        from corpus.index.removal import restore_songs

        count = restore_songs(self.database, _listed(songs))
        self.ingest(jobs=jobs)
        return count

    def queues(self) -> QueueStatus:
        """What is waiting, running and failed, and what each worker is doing."""
        from corpus.workers.status import queue_status

        return queue_status(self.database, self._broker_url)

    def label(self, file: Location) -> MatchReport:
        """Give the songs that a CSV file lists its labels, in place of any that they have."""
        from corpus.ingest.labels import read_labels, store_labels

        return store_labels(self.database, read_labels(file))

    def songs(
        self,
        where: Where = None,
        *,
        sort: str = "id",
        limit: int | None = None,
        columns: Sequence[str] = (),
    ) -> Rows:
        """The live songs that pass a filter. A `sort` of "-tempo" puts the fastest first."""
        from corpus.store.filters import SongFilter
        from corpus.store.query import select_rows
        from corpus.store.songs import list_songs

        return select_rows(self.database, list_songs(SongFilter.parse(where), sort, limit, columns))

    def song_ids(self, where: Where = None) -> list[int]:
        from corpus.store.filters import SongFilter
        from corpus.store.songs import song_ids

        with self.database.read() as connection:
            return song_ids(connection, SongFilter.parse(where))

    def filter_report(self, where: Where) -> FilterReport:
        """How many songs each condition removes."""
        from corpus.store.filters import SongFilter

        with self.database.read() as connection:
            return SongFilter.parse(where).report(connection)

    def find(self, song: int | str) -> int:
        """A song's id."""
        from corpus.store.songs import find_song

        with self.database.read() as connection:
            return find_song(connection, song)

    def token_ids(self, song: int | str) -> Ids:
        from corpus.analysis.tokens import token_ids

        return token_ids(self.database, self.find(song))

    def grid(self, song: int | str) -> Grid:
        """A song's notes, words and references, by measure and channel. A notebook draws it."""
        from corpus.analysis.grid import load_grid

        return load_grid(self.database, self.find(song))

    def analysis(self, song: int | str) -> Analysis:
        """A song's chords, keys and sections, as `analyze` gives a file's. The index finds them."""
        from corpus.analysis.lead_sheet import load_analysis

        return load_analysis(self.database, self.find(song))

    def source(self, song: int | str) -> bytes:
        """A song's MIDI file, as it was ingested."""
        from corpus.store.blobs import stream_sources

        return next(stream_sources(self.database, [self.find(song)]))[1]

    def sequences(self, where: Where = None) -> Iterator[tuple[int, Ids]]:
        """Each song's id and token ids."""
        from corpus.analysis.tokens import sequences
        from corpus.store.filters import SongFilter

        return sequences(self.database, SongFilter.parse(where))

    def stats(self, topic: str = "overview", where: Where = None) -> Rows:
        """The figures on one of the topics in docs/statistics.md."""
        from corpus.analysis.stats import statistics
        from corpus.store.filters import SongFilter

        return statistics(self.database, topic, SongFilter.parse(where))

    def patterns(
        self,
        where: Where = None,
        *,
        kind: str = "patterns",
        role: str | None = None,
        min_size: int | None = None,
        by: str = "families",
        limit: int = 20,
    ) -> Rows:
        """The most reused patterns, grooves, bags, rhythms, bass progressions or chords."""
        from corpus.analysis.patterns import most_reused
        from corpus.store.filters import SongFilter

        return most_reused(
            self.database,
            SongFilter.parse(where),
            kind=kind,
            role=role,
            min_size=min_size,
            by=by,
            limit=limit,
        )

    def occurrences(
        self, pattern: int | str, where: Where = None, *, limit: int | None = 20, offset: int = 0
    ) -> Occurrences:
        """Where a pattern, bag or progression, as an id or IR text, occurs in `limit` songs."""
        from corpus.analysis.occurrences import occurrences
        from corpus.store.filters import SongFilter

        song_filter = SongFilter.parse(where)
        return occurrences(self.database, pattern, song_filter, limit=limit, offset=offset)

    def search(
        self,
        pattern: int | str | None = None,
        *,
        midi: Location | bytes | None = None,
        song: int | str | None = None,
        notes: str | None = None,
        measures: tuple[int, int] | None = None,
        channel: int | None = None,
        role: str | None = None,
        where: Where = None,
        limit: int = 10,
        all_versions: bool = False,
    ) -> Hits:
        """Find a pattern, typed `notes`, or the notes of a file or stored song, in any key.

        The `pattern` may also be chords, such as "I V vi IV", "C G Am F" or "twelve-bar blues".
        `measures` (the first and the last), `channel` and `role` choose among the notes of a file
        or song. Each family has one hit, unless `all_versions` is set. See docs/search.md.
        """
        from corpus.analysis.search.queries import Query, search
        from corpus.store.filters import SongFilter

        query = Query(pattern, midi, song, notes, measures, channel, role)
        return search(self.database, query, SongFilter.parse(where), limit, all_versions)

    def save_hit(self, hit: Hit, path: Location) -> None:
        """Write all channels of the measures that matched best to a new MIDI file."""
        from corpus.analysis.search.queries import save_hit

        save_hit(self.database, hit, path)

    def sql(self, query: str) -> Rows:
        """Run one statement that only reads."""
        from corpus.index.runner import warn_if_stale
        from corpus.store.query import run_sql

        warn_if_stale(self.database, query, self.progress)
        return run_sql(self.database, query)

    @forks
    def export(
        self,
        out: Location = "export",
        *,
        kind: str = "tokens",
        split: str | None = None,
        where: Where = None,
        one_per_family: bool = False,
        jobs: int | None = None,
        **settings: Unpack[ExportSettings],
    ) -> Exported:
        """Write one split, or all that have songs. docs/export.md lists each kind's settings."""
        from corpus.export.kind import make_kind
        from corpus.export.runner import Export
        from corpus.store.filters import SongFilter

        folder, chosen = Path(out).expanduser(), make_kind(kind, settings)
        export = Export(self.database, kind, chosen, folder, jobs, self.progress)
        return export.run(SongFilter.parse(where, split), one_per_family)

    @forks
    def verify(
        self, where: Where = None, *, jobs: int | None = None, expression: bool = False
    ) -> Verification:
        """Check the stored tokens and rows of songs against their sources.

        With `expression`, also check that those words decode to within their tolerances.
        """
        from corpus.analysis.verify import verify
        from corpus.store.filters import SongFilter

        return verify(self.database, SongFilter.parse(where), jobs, self.progress, expression)

    @forks
    def evaluate(self, paths: Files, *, jobs: int | None = None) -> Evaluation:
        """Judge generated files, given as to `ingest`, against the train and test splits."""
        from corpus.evaluation.runner import evaluate
        from corpus.ingest.discover import discover

        return evaluate(self.database, discover(paths), jobs, self.progress)

    def serve(self, host: str = "127.0.0.1", port: int = 8000) -> None:
        """Run the web explorer until Ctrl-C, on connections of its own that cannot write."""
        from corpus.web.server import serve

        serve(self._location, self._broker_url, host, port, self.progress)

    def _twin(self) -> Corpus:
        """The same corpus, with nothing that another process would need this program's code for."""
        twin = Corpus(self._location)
        twin._broker_url = self._broker_url
        return twin

    def _broker(self, required: bool) -> Broker | None:
        """Checked before anything is written."""
        if self._broker_url:
            from corpus.workers.broker import open_broker

            return open_broker(self._broker_url, self._location)
        if required:
            raise CorpusError("workers need a broker; set CORPUS_BROKER to a redis:// URL")
        return None

    def _run(self, broker: Broker, index: bool, detach: bool) -> Run:
        from corpus.workers.runs import Run

        return Run(self.database, broker, self.progress, index, detach)


def _listed(songs: Iterable[int | str] | int | str) -> list[int | str]:
    return [songs] if isinstance(songs, int | str) else list(songs)
