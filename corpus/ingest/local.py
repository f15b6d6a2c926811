"""An ingest on this machine: one process registers files while others tokenize them."""

import mmap
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from corpus.index.runner import run_stages, staged_text, update_index
from corpus.ingest.discover import Entry
from corpus.ingest.metadata import Metadata
from corpus.ingest.pending import MAX_ATTEMPTS, MachineTrouble, pending_batches, record_death
from corpus.ingest.register import Registered, register
from corpus.ingest.summary import IngestSummary, summarize
from corpus.pool import Death, Pool, survived
from corpus.progress import SILENT, Progress
from corpus.store.database import Database
from corpus.store.settings import adopt_tokenizer

_POLL_SECONDS = 0.02
_SMALLEST_SHARE = 32


def ingest(
    database: Database,
    entries: Sequence[Entry],
    metadata: Metadata | None = None,
    jobs: int | None = None,
    progress: Progress = SILENT,
    index: bool = True,
) -> IngestSummary:
    """Register the entries, and finish all pending work, whichever run left it."""
    adopt_tokenizer(database)
    share_read = memoryview(mmap.mmap(-1, 8)).cast("d")  # the registrar writes it too

    def run_register(_: None) -> Registered:
        return register(database, entries, metadata, partial(share_read.__setitem__, 0))

    with Pool(run_register, jobs=1) as registrar:
        registrar.submit(None)
        outcome: list[Registered] = []

        def share_registered() -> float | None:
            outcome.extend(survived(result) for _, result in registrar.collect(0))
            return None if outcome else share_read[0]

        ids = tokenize_pending(database, jobs, progress, share_registered, index)
    if not index:
        run_stages(database, [staged_text(database)], jobs, progress)
    summary = summarize(database, outcome[0], ids)
    return replace(summary, index=update_index(database, jobs, progress)) if index else summary


def tokenize_pending(
    database: Database,
    jobs: int | None = None,
    progress: Progress = SILENT,
    share_registered: Callable[[], float | None] = lambda: None,
    index: bool = False,
) -> list[int]:
    """Tokenize until nothing is pending and `share_registered` gives None. Returns the ids."""

    def process(batch: list[int]) -> None:
        from corpus.ingest.batch import process_batch

        process_batch(database, batch, index=index)

    ids: list[int] = []
    waiting: deque[list[int]] = deque()
    troubles = Counter[int]()
    done, is_loaded = 0, False
    with Pool(process, jobs) as pool:
        while True:
            share = share_registered()
            batches = pending_batches(database, after=ids[-1] if ids else 0)
            if (batches or share) and not is_loaded:
                _load_kernels(index)
                is_loaded = True
                continue  # more has been registered meanwhile
            waiting += batches
            ids += (source_id for batch in batches for source_id in batch)
            while waiting and pool.has_room:
                if share is None:
                    _taper(waiting, pool.jobs)
                pool.submit(waiting.popleft())
            if share is None and not pool.busy:
                return ids
            for batch, result in pool.collect(None if not pool.has_room else _POLL_SECONDS):
                retries = []
                if isinstance(result, Death):
                    retries = _retries(database, batch, result, troubles)
                waiting.extendleft(reversed(retries))  # first, to learn soon if all would die
                done += len(batch) - sum(map(len, retries))
                progress.update("Tokenizing", done, round(len(ids) / (share or 1)))


def _retries(
    database: Database, batch: list[int], death: Death, troubles: Counter[int]
) -> list[list[int]]:
    """A lack of memory that lasts ends the ingest. One that passes does not."""
    try:
        return record_death(database, batch, death.cause)
    except MachineTrouble:
        troubles[batch[0]] += 1
        if troubles[batch[0]] == MAX_ATTEMPTS:
            raise
        return [batch]


def _taper(waiting: deque[list[int]], jobs: int) -> None:
    """Shorten the next batch if little work is left, so that all processes finish together."""
    size = max(_SMALLEST_SHARE, sum(map(len, waiting)) // (jobs + 1))
    if jobs > 1 and len(waiting[0]) > 1.5 * size:
        batch = waiting.popleft()
        waiting.extendleft([batch[size:], batch[:size]])


def _load_kernels(index: bool) -> None:
    """Done late, so that an ingest with nothing to do never imports Numba."""
    from corpus import pipeline
    from corpus.ingest import batch  # noqa: F401 (or each worker imports it)

    if index:
        from corpus.index import song_data

        song_data.warm_up()
    else:
        pipeline.warm_up()
