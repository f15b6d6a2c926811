"""One evaluation. Songs of the test split go through it too, to show what real music scores."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from statistics import fmean, median
from typing import Any, NamedTuple

from sqlalchemy import select

from corpus import pipeline
from corpus.analysis.repetition import share
from corpus.errors import CorpusError
from corpus.evaluation.copies import Copying, find_copies
from corpus.evaluation.landmarks import find_landmarks
from corpus.evaluation.model import Comparison, EvaluatedFile, Evaluation
from corpus.evaluation.passages import Piece
from corpus.evaluation.profile import Figure, Profile, describe, profile_of
from corpus.index.model import EncodedSong
from corpus.index.runner import read_current
from corpus.ingest.contents import Found, read_entry
from corpus.ingest.discover import Entry
from corpus.pool import parallel_map
from corpus.progress import Progress
from corpus.store.blobs import stream_sources
from corpus.store.database import Database
from corpus.store.schema import songs
from corpus.store.settings import tokenizer_settings
from corpus.store.song_rows import Settings

_MOST_TEST_SONGS = 500
_FILES_PER_TASK = 32
_NOTES_PER_PASS = 10_000_000  # which bounds the memory. Each pass reads the corpus once
_LONG_COPY = 8


class _Read(NamedTuple):
    path: str
    piece: Piece | None = None
    profile: Profile | None = None
    problem: str | None = None


def evaluate(
    database: Database, entries: Sequence[Entry], jobs: int | None, progress: Progress
) -> Evaluation:
    if not entries:
        raise CorpusError("there are no MIDI files to evaluate; they must end in .mid or the like")
    with read_current(database) as connection:
        live = select(*songs.c["id", "family_id", "path"]).where(songs.c.live)
        found = connection.execute(live.filter_by(split="train").order_by("id"))
        train = {song.id: song for song in found}
        sample = live.filter_by(split="test").order_by("md5").limit(_MOST_TEST_SONGS)
        test = connection.scalars(sample).all()
        settings = Settings(keep_grid=tokenizer_settings(connection).keep_grid)
    if not train:
        raise CorpusError("the corpus has no train songs to compare with; see `corpus split`")
    files = chain(
        (Found("", "", data) for _, data in stream_sources(database, test)),
        (found for entry in entries for found in read_entry(entry, lambda _: None)),
    )
    rows, profiles = [], []
    for batch in _passes(_read_all(files, len(test) + len(entries), settings, jobs, progress)):
        pieces = [each.piece for each in batch if each.piece]
        copies = iter(find_copies(database, pieces, [*train], jobs, progress) if pieces else ())
        for path, _, profile, problem in batch:
            unread = EvaluatedFile(path, problem=problem)
            rows.append(_row(path, profile, next(copies), train) if profile else unread)
            profiles.append(profile)
    ours, theirs = (
        chain(describe([*filter(None, profiles[part])]), _describe_copying(rows[part]))
        for part in (slice(len(test), None), slice(len(test)))
    )
    summary = [Comparison(*own, value) for own, (*_, value) in zip(ours, theirs, strict=True)]
    return Evaluation(rows[len(test) :], summary)


def _read_all(
    files: Iterator[Found], count: int, settings: Settings, jobs: int | None, progress: Progress
) -> Iterator[_Read]:
    read = partial(_read, settings)
    read([Found("", "", pipeline.sample())])  # loads the kernels, for the workers
    tasks = iter(lambda: list(islice(files, _FILES_PER_TASK)), [])
    for done, each in enumerate(chain.from_iterable(parallel_map(read, tasks, jobs)), 1):
        progress.update("Reading", done, max(done, count))
        yield each


def _read(settings: Settings, files: list[Found]) -> list[_Read]:
    results = pipeline.tokenize_sources(enumerate(found.data for found in files), settings)
    read = []
    for number, found in enumerate(files):
        if isinstance(song := found.reason or results[number], str):
            read.append(_Read(found.path, problem=song))
            continue
        score = song.transcription.score
        profile = profile_of(EncodedSong(number, score, song.encoding))
        read.append(_Read(found.path, Piece(score, find_landmarks(score)), profile))
    return read


def _passes(files: Iterable[_Read]) -> Iterator[list[_Read]]:
    batch, notes = [], 0
    for each in files:
        batch.append(each)
        notes += len(each.piece.score.steps) + each.piece.score.measure_count if each.piece else 0
        if notes > _NOTES_PER_PASS:
            yield batch
            batch, notes = [], 0
    yield batch


def _row(path: str, profile: Profile, copying: Copying, train: Mapping[int, Any]) -> EvaluatedFile:
    notes, longest, source = copying
    figures = path, profile.measures, share(notes, profile.pitched_notes), longest.measure_count
    if source is None:
        return EvaluatedFile(*figures)
    song, place = train[source], (longest.source_measure, longest.semitones)
    return EvaluatedFile(*figures, longest.measure, source, song.family_id, song.path, *place)


def _describe_copying(rows: Sequence[EvaluatedFile]) -> Iterator[Figure]:
    shares = [row.copied_share for row in rows if row.copied_share is not None]
    for name, average in (("median", median), ("mean", fmean)):
        yield "copying", f"{name} copied_share", round(average(shares), 6) if shares else None
    long = sum((row.longest_copy or 0) >= _LONG_COPY for row in rows)
    yield "copying", f"files with a copy of {_LONG_COPY} measures", share(long, len(shares))
