"""Bringing the index up to date. `stage` describes the interface."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import Connection, select

from corpus.errors import CorpusError
from corpus.index import backlog, families, former, links, reuse, songs, versions
from corpus.index.products import PRODUCTS
from corpus.index.stage import Report, Stage, Unit
from corpus.pool import parallel_map
from corpus.progress import SILENT, Progress
from corpus.store import schema
from corpus.store.database import Database

Work = tuple[Stage, Sequence[Unit]]

# Families and splits follow the songs, and reuse counts follow those.
STAGES: tuple[Stage, ...] = (
    versions.ADOPTING,
    songs.FORGETTING,
    songs.INDEXING,
    backlog.REBUILDING,
    former.REMEMBERING,
    links.LINKING,
    songs.STORING_TEXT,
    families.GROUPING,
    reuse.NEW_FAMILIES,
    reuse.MOVES,
    reuse.COUNTING,
)


class StaleIndex(CorpusError):
    """The index does not describe the songs as they are now."""


def outstanding(database: Database) -> Work | None:
    """The first stage that has units, with them. Refuses songs of mixed tokenizers."""
    with database.read() as connection:
        return _outstanding(connection)


def run_unit(database: Database, stage_name: str, unit: Unit) -> Report:
    stage = next(stage for stage in STAGES if stage.name == stage_name)
    return stage.run(database, unit) or {}


def update_index(
    database: Database, jobs: int | None = None, progress: Progress = SILENT
) -> Report:
    """Run all outstanding units on this machine, and add up what they report."""
    total: Counter[str] = Counter()
    while work := outstanding(database):
        # Comparing has few and long units, so storing fills the cores that it leaves idle.
        beside = [staged_text(database)] if work[0] is links.LINKING else []
        total += run_stages(database, [work, *beside], jobs, progress)
    return total


def staged_text(database: Database) -> Work:
    """What is left to complete `patterns` and `bags`, which is done even without an index."""
    with database.read() as connection:
        return songs.STORING_TEXT, songs.STORING_TEXT.units(connection)


def run_stages(
    database: Database, works: Sequence[Work], jobs: int | None, progress: Progress
) -> Counter[str]:
    """Run these units side by side. The first stage names the progress."""
    tasks = [(stage.name, unit) for stage, units in works for unit in units]
    for stage, units in works:
        if units:
            stage.warm_up()
    total: Counter[str] = Counter()
    reports = parallel_map(lambda task: run_unit(database, *task), tasks, jobs, in_order=False)
    for done, report in enumerate(reports, 1):
        total.update(report)
        progress.update(works[0][0].name, done, len(tasks))
    return total


def is_current(database: Database) -> bool:
    return outstanding(database) is None


@contextmanager
def read_current(database: Database) -> Iterator[Connection]:
    """A read transaction, for commands that must refuse a stale index."""
    with database.read() as connection:
        if _outstanding(connection):
            raise StaleIndex("the index is out of date; run `corpus index`, or let it finish")
        yield connection


def require_current(database: Database) -> None:
    with read_current(database):
        pass


def warn_if_stale(database: Database, query: str, progress: Progress) -> None:
    """For users' own SQL, which may look at the index's tables and views in any state."""
    names = (table.name.removeprefix("packed_") for each in PRODUCTS for table in each.tables)
    try:
        if any(name in query.lower() for name in ("_reuse", *names)):
            require_current(database)
    except CorpusError as error:
        progress.say(f"Warning: {error}")


def ensure_current(
    database: Database, jobs: int | None = None, progress: Progress = SILENT
) -> None:
    """For commands that may update the index first, such as exports."""
    if not is_current(database):
        progress.say("The index is out of date, so it is updated first.")
        for what, count in update_index(database, jobs, progress).items():
            progress.say(f"{count:,} {what}")


def _outstanding(connection: Connection) -> Work | None:
    _require_one_tokenizer(connection)
    return next(((stage, units) for stage in STAGES if (units := stage.units(connection))), None)


def _require_one_tokenizer(connection: Connection) -> None:
    query = select(*schema.songs.c["tokenizer_version", "tokenizer_settings"]).distinct()
    found = connection.execute(query.where(schema.songs.c.live)).all()
    if len(found) > 1:
        named = " and ".join(f"version {version} ({kinds})" for version, kinds in sorted(found))
        raise StaleIndex(
            f"the songs come from different tokenizers, {named}, which no index may mix; "
            "run `corpus retokenize` to make them alike"
        )
