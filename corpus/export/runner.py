"""One export, from the selection to the manifest."""

import json
from collections import Counter
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection

from corpus.errors import CorpusError
from corpus.export.containers import assemble
from corpus.export.folder import is_whole, publish, seal
from corpus.export.kind import Batch, Facts, Files, Kind
from corpus.export.manifest import MANIFEST, Checksums, Manifest, Split, vocabulary_hash
from corpus.export.selection import Selection, fingerprint, select_songs, why_empty
from corpus.export.shards import Written, all_columns, make_shard, plan_shards
from corpus.export.staging import staging_in
from corpus.index.runner import ensure_current, read_current
from corpus.ingest.pending import pending_count
from corpus.pool import parallel_map
from corpus.progress import Progress
from corpus.store.database import Database
from corpus.store.filters import SongFilter
from corpus.store.schema import SPLITS
from corpus.tokenizer import VERSION


class Exported(NamedTuple):
    """What an export's folder holds now, and what was added to it."""

    folder: Path
    manifest: Manifest
    written: list[str]  # splits
    unchanged: list[str]  # splits that were asked for, and there already


@dataclass(frozen=True)
class Export:
    database: Database
    kind_name: str
    kind: Kind
    folder: Path
    jobs: int | None
    progress: Progress

    def run(self, where: SongFilter, one_per_family: bool) -> Exported:
        selection, facts = self._snapshot(where, one_per_family)
        manifest = self._new_manifest(selection, one_per_family)
        with staging_in(self.folder, self.progress) as staging:
            earlier = self._earlier_export(manifest, selection)
            manifest = deepcopy(earlier) or manifest
            manifest.crossing_families = selection.crossing_families()
            unchanged = [name for name in selection.wanted if self._holds(manifest, name)]
            missing = [name for name in selection.wanted if name not in unchanged]
            files, staged = self._shared_files(manifest, earlier, selection, facts, staging)
            splits = (
                self._write_splits(selection, facts, missing, files, staging) if missing else {}
            )
            for split in splits.values():
                staged |= split.files
            joined = manifest.splits | splits
            manifest.splits = {name: joined[name] for name in SPLITS if name in joined}
            if staged:
                publish(staging, staged, manifest, earlier)
        if count := len(manifest.crossing_families):
            self.progress.say(
                f"Families that cross the splits: {count:,}; `corpus stats crossings` lists them"
            )
        return Exported(self.folder, manifest, list(splits), unchanged)

    def _snapshot(self, where: SongFilter, one_per_family: bool) -> tuple[Selection, Facts]:
        """All that the export takes from tables that may change, as of one moment."""
        with self.database.read() as connection:
            _require_no_pending(connection)
        ensure_current(self.database, self.jobs, self.progress)
        with read_current(self.database) as connection:
            _require_no_pending(connection)
            selection = select_songs(connection, where, one_per_family)
            if self.kind.learns and not selection.splits["train"]:
                reason = why_empty(connection, SongFilter.parse(selection.filters, "train"))
                raise CorpusError(f"there are no train songs to fit on: {reason}")
            read = {*selection.wanted, *(["train"] if self.kind.learns else [])}
            wanted = sorted(song.id for name in read for song in selection.splits[name])
            return selection, self.kind.look_up(connection, wanted)

    def _new_manifest(self, selection: Selection, one_per_family: bool) -> Manifest:
        columns = {name: column._asdict() for name, column in all_columns(self.kind).items()}
        settings, columns = json.loads(json.dumps([self.kind.settings(), columns]))  # as read back
        return Manifest(
            VERSION,
            vocabulary_hash(self.kind.base_size),
            self.kind_name,
            settings,
            selection.filters,
            one_per_family,
            columns,
            fitted_on=fingerprint(selection.splits["train"]) if self.kind.learns else None,
        )

    def _earlier_export(self, manifest: Manifest, selection: Selection) -> Manifest | None:
        """What the folder holds, provided that new splits would belong with it."""
        if not (self.folder / MANIFEST).exists():
            return None
        earlier = Manifest.read(self.folder)
        remedy = "choose another --out, or delete that export"
        if differences := earlier.differences(manifest):
            raise CorpusError(f"{self.folder} was exported with {'; '.join(differences)}: {remedy}")
        recorded = {name: split.fingerprint for name, split in earlier.splits.items()}
        recorded |= {"train": earlier.fitted_on} if earlier.fitted_on else {}
        for name, old in recorded.items():
            if old != fingerprint(selection.splits.get(name, [])):
                raise CorpusError(
                    f"the songs or families of the {name} split have changed since "
                    f"{self.folder} was exported: {remedy}"
                )
        return earlier

    def _holds(self, manifest: Manifest, split: str) -> bool:
        return split in manifest.splits and is_whole(self.folder, manifest.splits[split].files)

    def _shared_files(
        self,
        manifest: Manifest,
        earlier: Manifest | None,
        selection: Selection,
        facts: Facts,
        staging: Path,
    ) -> tuple[Files, Checksums]:
        """The kind's files, and the checksums of those that are staged."""
        if earlier and is_whole(self.folder, earlier.files):
            return {name: (self.folder / name).read_bytes() for name in earlier.files}, {}
        train = selection.splits["train"] if self.kind.learns else []
        files = self.kind.fit(Batch(self.database, "train", train, facts), self.jobs, self.progress)
        for name, content in files.items():
            (staging / name).write_bytes(content)
        manifest.files = seal(staging, [staging / name for name in files])
        is_whole(self.folder, manifest.files)  # so that a file in the way is refused early
        return files, dict(manifest.files)

    def _write_splits(
        self, selection: Selection, facts: Facts, names: list[str], files: Files, staging: Path
    ) -> dict[str, Split]:
        """A split in which every song is skipped is left out, unless all are."""
        shards = [s for name in names for s in plan_shards(self.kind, name, selection.splits[name])]
        convert = self.kind.converter(files)
        work = partial(make_shard, self.database, self.kind, convert, facts, staging)
        results: dict[str, list[Written]] = {name: [] for name in names}
        done, total = 0, sum(len(shard.songs) for shard in shards)
        for written, shard in zip(parallel_map(work, shards, self.jobs), shards, strict=True):
            results[shard.split].append(written)
            done += len(shard.songs)
            self.progress.update("Exporting", done, total)
        splits = {
            name: self._finish(staging / name, fingerprint(selection.splits[name]), parts)
            for name, parts in results.items()
        }
        empty = [_why_skipped(name, split) for name, split in splits.items() if not split.files]
        if len(empty) == len(selection.wanted):
            raise CorpusError(f"nothing to export: {'; '.join(empty)}")
        for reason in empty:
            self.progress.say(f"Left out: {reason}")
        return {name: split for name, split in splits.items() if split.files}

    def _finish(self, folder: Path, songs_fingerprint: str, parts: list[Written]) -> Split:
        counts, skipped = Counter[str](), Counter[str]()
        for part in parts:
            counts.update(part.counts)
            skipped.update(part.skipped)
        files = {}
        if paths := [part.path for part in parts if part.path]:
            assemble(folder, self.kind.container, paths)
            files = seal(folder.parent, list(folder.iterdir()))
        used = sum(1 << token for token in set[int]().union(*(part.used for part in parts)))
        reasons = dict(skipped.most_common())
        return Split(songs_fingerprint, dict(counts), reasons, files, f"{used:x}" if used else None)


def _require_no_pending(connection: Connection) -> None:
    if pending := pending_count(connection):
        raise CorpusError(
            f"{pending:,} files are not tokenized yet; wait for their ingest, "
            "or finish it with `corpus ingest`"
        )


def _why_skipped(name: str, split: Split) -> str:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in split.skipped.items())
    return f"no {name} song gives a row ({reasons or 'none was skipped'})"
