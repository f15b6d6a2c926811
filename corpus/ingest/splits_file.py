"""A table of a data set's official splits."""

from collections import defaultdict
from typing import NamedTuple

from sqlalchemy import Connection

from corpus.errors import CorpusError
from corpus.index.families import regroup
from corpus.index.official import matches, pin
from corpus.index.resplit import changing_splits, crossing_families
from corpus.index.runner import ensure_current
from corpus.index.splits import Shares
from corpus.ingest.listing import Headings, read_listing, records, row_key, stored_files
from corpus.progress import Progress
from corpus.store.bulk import append
from corpus.store.database import Database, Location
from corpus.store.file_keys import MD5
from corpus.store.schema import SPLITS, listed_splits

_HEADINGS: Headings = {"split": ("split", "subset", "set", "partition")}
_SPELLINGS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_MAX_ENTRY_BYTES = 2_000  # PostgreSQL can index no more


class OfficialSplits(NamedTuple):
    """What a table of official splits did."""

    listed: int  # stored files, counting copies once
    conflicting: int  # of those, the ones whose copies are listed in several splits
    unmatched: int  # entries, which are kept for later ingests
    moved_out_of_train: int  # songs
    crossing_families: list[int]  # the ids of those that now have songs in several splits


def apply_splits_file(
    database: Database,
    file: Location,
    shares: Shares | None,
    redraw: bool,
    jobs: int | None,
    progress: Progress,
) -> OfficialSplits:
    entries = read_listing(file, _from_csv)
    ensure_current(database, jobs, progress)
    with changing_splits(database, shares, redraw) as (connection, left_train):
        counts = _store(connection, file, entries)
        if regroup(connection, may_leave_train=True) is None:
            raise CorpusError("songs are being added; run this again once their ingest has ended")
        return OfficialSplits(*counts, left_train(connection), crossing_families(connection))


def _from_csv(text: str) -> dict[str, str]:
    entries: dict[str, str] = {}
    for line, row in records(text, _HEADINGS):
        key, said = row_key(row).rstrip("/"), row["split"]
        if not key and not said:
            continue
        if not key or len(key.encode()) > _MAX_ENTRY_BYTES:
            raise ValueError(f"line {line} names no file; give its MD5, or the end of its path")
        if not row.get("path") and not MD5.fullmatch(key):
            remedy = "give 32 hexadecimal digits, or head the column path"
            raise ValueError(f"line {line} has the MD5 '{key[:40]}'; {remedy}")
        if not (split := _SPELLINGS.get(said.casefold())):
            raise ValueError(f"line {line} has the split '{said[:40]}'; give {', '.join(SPLITS)}")
        if entries.setdefault(key, split) != split:
            raise ValueError(f"line {line} gives '{key}' a second split; keep one of the rows")
    if not entries:
        raise ValueError("it lists no files")
    return entries


def _store(connection: Connection, file: Location, entries: dict[str, str]) -> tuple[int, int, int]:
    """Returns the first three fields of OfficialSplits."""
    stored = stored_files(connection)
    claims, used, owners = defaultdict(set), set(), dict[str, int]()
    for row, entry, is_own in matches(stored, entries):
        if is_own and owners.setdefault(entry, row.source_id) != row.source_id:
            raise CorpusError(f"'{entry}' in {file} fits several files; give more of its path")
        claims[row.source_id].add(entries[entry])
        used.add(entry)
    if stored and not claims:
        raise CorpusError(
            f"{file} lists no file of this corpus; ingest them, and give MD5s or the ends of paths"
        )
    kept = sorted(entries.keys() - owners.keys())
    columns = {"entry": kept, "split": [entries[entry] for entry in kept]}
    append(connection, listed_splits, columns, "(entry) DO UPDATE SET split = excluded.split")
    splits = {id_: min(each, key=SPLITS.index) for id_, each in sorted(claims.items())}
    pin(connection, splits, [*owners])
    return len(claims), sum(len(each) > 1 for each in claims.values()), len(entries) - len(used)
