import hashlib
import json
import subprocess
import sys
from dataclasses import dataclass, fields
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

from corpus import CorpusError, ExportSettings, Sequences, decode
from corpus.export.kind import EXPORT_KINDS, Column, Kind, Skipped, make_kind
from corpus.export.tokens import Tokens
from corpus.ingest.discover import discover
from corpus.ingest.register import register
from corpus.tokenizer import vocabulary as v
from tests.corpora import query, run, tune
from tests.export.exports import assign_splits, change, files_of, rows_of


def test_rows_are_the_stored_songs_of_their_split(corpus, tunes, out):
    corpus.ingest(tunes, jobs=1)
    assign_splits(corpus)
    manifest = corpus.export(out).manifest
    for split, size in [("train", 12), ("validation", 4), ("test", 4)]:
        rows = rows_of(out, split)
        names = "song_id", "md5", "family_id", "measure_count"
        stored = f"SELECT id, md5, family_id, measure_count FROM songs WHERE split = '{split}'"
        assert sorted(tuple(row[n] for n in names) for row in rows) == sorted(query(corpus, stored))
        assert all(row["input_ids"] == corpus.token_ids(row["song_id"]).tolist() for row in rows)
        counts = manifest.splits[split].counts
        assert (counts["songs"], counts["rows"]) == (size, size)
        assert counts["ids"] == sum(len(row["input_ids"]) for row in rows)


def test_the_manifest_has_the_checksum_of_every_file(small, out):
    small.export(out, bpe=v.ONSET_SIZE + 20, where="tempo>=82")
    files = files_of(out)
    manifest = json.loads(files.pop("manifest.json"))
    del files["README.md"]  # which is the user's to edit
    listed = manifest["files"]
    for split in manifest["splits"].values():
        listed |= split["files"]
    assert listed == {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    assert (manifest["filters"], manifest["settings"]["bpe"]) == (["tempo>=82"], v.ONSET_SIZE + 20)
    assert list(json.loads(files["vocabulary.json"]))[: v.ONSET_SIZE] == v.token_names(v.ONSET_SIZE)


@pytest.mark.parametrize("container", Tokens.containers)
def test_exports_are_identical_whatever_the_jobs_and_order(small, tmp_path, monkeypatch, container):
    monkeypatch.setattr(Tokens, "notes_per_shard", 300)
    options = {"container": container, "context": 48, "bpe": v.ONSET_SIZE + 20}
    small.export(tmp_path / "one", jobs=1, **options)
    for split in ("test", "train", "validation"):
        small.export(tmp_path / "other", split=split, jobs=3, **options)
    assert files_of(tmp_path / "one") == files_of(tmp_path / "other")


def test_all_containers_hold_the_same_rows(small, tmp_path, monkeypatch):
    monkeypatch.setattr(Tokens, "notes_per_shard", 300)
    for container in Tokens.containers:
        small.export(tmp_path / container, container=container, context=48, bpe=v.ONSET_SIZE + 20)
    rows, shards = rows_of(tmp_path / "parquet", "train"), sorted(tmp_path.glob("jsonl/train/*"))
    assert len(shards) > 2
    for container in Tokens.containers:
        read = [ids.tolist() for ids in Sequences(tmp_path / container)]
        assert read == [row["input_ids"] for row in rows]
    lines = [json.loads(line) for shard in shards for line in shard.read_text().splitlines()]
    for line in lines:
        song = decode(line["input_ids"], tokenizer=tmp_path / "jsonl")
        assert decode(line.pop("tokens")).score.same_as(song.score)
    assert lines == rows
    ids = np.fromfile(tmp_path / "flat/train/ids.u16", "<u2")
    offsets = np.fromfile(tmp_path / "flat/train/offsets.u64", "<u8")
    flat = rows_of(tmp_path / "flat", "train")
    for row, (start, stop) in zip(flat, pairwise(offsets), strict=True):
        row["input_ids"] = ids[start:stop].tolist()
        assert row.pop("length") == stop - start
    assert flat == rows


def test_the_seed_shuffles_windows_across_songs(small, tmp_path):
    orders = []
    for seed in (0, 1):
        small.export(tmp_path / str(seed), split="train", context=48, references=[], seed=seed)
        orders.append([(r["song_id"], r["first_measure"]) for r in rows_of(tmp_path / str(seed))])
    assert orders[0] != orders[1] and sorted(orders[0]) == sorted(orders[1])
    neighbours = [one[0] == other[0] for one, other in pairwise(orders[0])]
    assert len(neighbours) > 20 and np.mean(neighbours) < 0.25


@pytest.mark.parametrize("container", ["parquet", "jsonl"])
def test_datasets_loads_the_folder(small, out, container):
    import datasets

    small.export(out, container=container, bpe=v.ONSET_SIZE + 20)
    (out / "notes.txt").write_text("mine")
    loaded = datasets.load_dataset(str(out))
    assert loaded.num_rows == {"train": 12, "validation": 4, "test": 4}
    assert list(loaded["test"]["input_ids"]) == [ids.tolist() for ids in Sequences(out, "test")]


@pytest.mark.parametrize("context", [None, 1000])
def test_references_can_be_left_out(lakh, tmp_path, context):
    used = {}
    for references in ("none", "riff,repeat"):
        out = tmp_path / references
        lakh.export(out, split="test", references=references, context=context)
        rows = rows_of(out)
        families = {family for row in rows for family in v.FAMILY_OF_ID[row["input_ids"]]}
        used[references] = {v.FAMILIES[family].name for family in families}
        for row in [] if context else rows:
            stored = decode(lakh.token_ids(row["song_id"]))
            assert decode(row["input_ids"]).score.same_as(stored.score)
    assert used["riff,repeat"] - used["none"] == {"repeat", "repeat_same", "riff", "len"}
    assert not used["none"] & {"measure", "double", "transpose", "pattern", "harmony"}


def test_one_per_family_keeps_the_best_version_that_passes_the_filter(small, out):
    change(small, "UPDATE songs SET grid_fit = 0.9, note_count = 50")
    change(small, "UPDATE songs SET grid_fit = 1 WHERE id IN (3, 7)")
    change(small, "UPDATE songs SET note_count = 60 WHERE id IN (4, 6)")
    change(small, "UPDATE songs SET grid_fit = 1, note_count = 20 WHERE id = 13")
    small.export(out, split="train", where="id<=14, id!=7", one_per_family=True)
    assert sorted(row["song_id"] for row in rows_of(out)) == [3, 6, 8, 14]


def test_dense_measures_are_counted(lakh, out):
    counts = lakh.export(out, split="test", context=100).manifest.splits["test"].counts
    starts = [(row["song_id"], row["first_measure"]) for row in rows_of(out)]
    shared = {one for one, other in pairwise(sorted(starts)) if one == other}
    assert counts["split_measures"] == len(shared) > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--context 8", "the least is 48"),
        ("--overlap 2", "needs a context"),
        ("--bpe 100", "base ids"),
        ("--bpe 70000", "to 65536"),
        ("--references repeat,rif", "'rif' is no kind of reference"),
        ("--as sheet", "no kind of export"),
        ("--split dev", "the splits are train, validation, test"),
        ("--split test --filter tempo>500", "'tempo>500' removed 20"),
        ("--filter id=9 --bpe 5000", "no train songs to fit on"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(small, out, arguments, message):
    result = run(small.database, "export", "--out", out, *arguments.split())
    assert result.exit_code == 1
    assert message in result.stderr.splitlines()[-1]
    assert not out.exists()


def test_songs_of_another_tokenizer_are_refused(small, out):
    change(small, "UPDATE songs SET tokenizer_version = '0'")
    with pytest.raises(CorpusError, match="version 0"):
        small.export(out)


def test_a_song_that_has_lost_its_tokens_is_named(small, out):
    change(small, "DELETE FROM tokens WHERE song_id = 3")
    with pytest.raises(CorpusError, match="song 3 has no tokens"):
        small.export(out)
    assert not files_of(out)


def test_whole_songs_need_no_slow_import(small, out):
    code = (
        f"import corpus, sys; corpus.Corpus({str(small.database)!r}).export({str(out)!r});"
        "assert not (slow := {'numba', 'pandas', 'scipy', 'tokenizers'} & set(sys.modules)), slow"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@dataclass(frozen=True)
class Grids(Kind):
    below: int = 100

    def columns(self):
        return {"roll": Column("bool", (2, 3)), "steps": Column("int8", (None, 2))}

    def converter(self, files):
        def convert(batch):
            for song in batch.songs:
                row = {"roll": np.eye(2, 3), "steps": np.full((song.id, 2), -song.id)}
                yield [row] if song.id < self.below else Skipped("too late")

        return convert


def test_a_kind_gives_arrays_and_skips_songs(small, tmp_path, monkeypatch):
    monkeypatch.setitem(EXPORT_KINDS, "grids", "Grids")
    monkeypatch.setitem(sys.modules, "corpus.export.grids", SimpleNamespace(Grids=Grids))
    splits = small.export(tmp_path / "a", kind="grids", below=4).manifest.splits
    assert list(splits) == ["train", "validation"]
    assert splits["train"].skipped == {"too late": 11}
    [row] = rows_of(tmp_path / "a", "train")
    assert row["roll"] == [[True, False, False], [False, True, False]]
    assert row["steps"] == [[-3, -3]] * 3
    with pytest.raises(CorpusError, match="12 too late"):
        small.export(tmp_path / "b", kind="grids", below=0)
    with pytest.raises(CorpusError, match="grids exports have no context"):
        small.export(tmp_path / "b", kind="grids", context=512)


def test_every_setting_of_a_kind_has_a_type():
    settings = {f.name for name in EXPORT_KINDS for f in fields(make_kind(name, {})) if f.init}
    assert settings == ExportSettings.__annotations__.keys()


def test_an_unfinished_ingest_is_not_exported_in_part(small, out):
    (out.parent / "late.mid").write_bytes(tune(1))
    register(small.database, discover([out.parent / "late.mid"]))
    with pytest.raises(CorpusError, match="1 files are not tokenized yet"):
        small.export(out)
    small.ingest(jobs=1)
    assert small.export(out, jobs=1).written


def test_a_stale_index_is_updated_first(corpus, tunes, out):
    corpus.ingest(tunes, index=False, jobs=1)
    corpus.export(out, split="train", jobs=1)
    train = query(corpus, "SELECT id, family_id FROM songs WHERE split = 'train' ORDER BY id")
    assert sorted((row["song_id"], row["family_id"]) for row in rows_of(out)) == train != []
