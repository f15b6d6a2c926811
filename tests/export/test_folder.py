import os
import resource
import signal
from pathlib import Path

import psutil
import pytest

from corpus import CorpusError
from corpus.export.staging import staging_in
from corpus.progress import SILENT
from corpus.tokenizer import vocabulary as v
from tests.corpora import run, start, write_files
from tests.export.exports import change, files_of


@pytest.fixture
def complete(small, tmp_path):
    small.export(tmp_path / "complete")
    return files_of(tmp_path / "complete")


def test_exporting_again_adds_only_what_is_missing(small, out, complete):
    small.export(out, split="train")
    small.export(out, split="test")
    next((out / "test").iterdir()).unlink()
    (out / "vocabulary.json").unlink()
    lines = run(small.database, "export", "--out", out).stdout.splitlines()
    assert ["already there" in line for line in lines] == [True, False, False]
    assert files_of(out) == complete


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"context": 512}, "context none, not 512"),
        ({"seed": 1}, "seed 0, not 1"),
        ({"container": "flat"}, "container"),
        ({"references": "none"}, "references"),
        ({"where": "tempo>90"}, "filters"),
        ({"one_per_family": True}, "one_per_family"),
    ],
)
def test_other_settings_are_refused(small, out, options, message):
    small.export(out, split="train")
    before = files_of(out)
    with pytest.raises(CorpusError, match=message):
        small.export(out, split="test", **options)
    assert files_of(out) == before


@pytest.mark.parametrize(
    "first", [{"split": "train"}, {"split": "validation", "bpe": v.ONSET_SIZE + 9}]
)
def test_a_song_that_has_left_train_cannot_join_test(small, out, first):
    small.export(out, **first)
    change(small, "UPDATE songs SET split = 'test' WHERE id = 3")
    with pytest.raises(CorpusError, match="train split have changed"):
        small.export(out, **first | {"split": "test"})


@pytest.mark.parametrize(
    "name",
    ["manifest.json", "vocabulary.json", "test", "test/a.mid", "test/test-00000-of-00001.parquet"],
)
def test_a_file_in_the_way_is_left_and_nothing_is_added(small, out, name):
    (out / name).parent.mkdir(parents=True)
    (out / name).write_bytes(b"{}")
    with pytest.raises(CorpusError, match=name.partition("/")[0]):
        small.export(out)
    assert files_of(out) == {name: b"{}"}


def test_other_files_stay_and_an_edited_shard_is_not_replaced(small, out):
    small.export(out, split="test")
    for path in (out / "README.md", out / "test/notes.txt"):
        path.write_text("mine")
    small.export(out)
    next(out.glob("train/*")).write_text("mine")
    with pytest.raises(CorpusError, match="left as it is"):
        small.export(out)
    assert list(files_of(out).values()).count(b"mine") == 3


def export_until_killed(corpus, out, steps):
    """Export in a child that dies before that many files have been synced or moved."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    countdown = iter(range(steps, -1, -1))

    def deadly(function):
        def call(*arguments):
            if not next(countdown):
                os.kill(os.getpid(), signal.SIGKILL)
            return function(*arguments)

        return call

    try:
        os.fsync, Path.rename = deadly(os.fsync), deadly(Path.rename)
        corpus.export(out, jobs=1)
        os._exit(0)
    finally:
        os._exit(1)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("is_fresh", [True, False])
def test_a_kill_at_any_step_harms_nothing_and_is_made_good(small, tmp_path, complete, is_fresh):
    for steps in range(100):
        out = tmp_path / str(steps)
        if not is_fresh:
            small.export(out, split="test")
        before = files_of(out)
        code = export_until_killed(small, out, steps)
        if code == 0:
            break
        after = files_of(out)
        assert code == -signal.SIGKILL
        assert after.get("manifest.json") == before.get("manifest.json")
        before.pop("README.md", None)
        assert before.items() <= after.items()
        small.export(out)
        assert files_of(out) == complete
    assert 5 < steps < 99


def test_two_exports_into_one_folder_take_turns(small, out, complete):
    with staging_in(out, SILENT):
        commands = [
            start(small.database, "export", "--out", out, "--filter", f"split{test}train")
            for test in ("=", "!=")
        ]
        for command in commands:
            assert any("Waiting for another export" in line for line in command.stderr)
    for command in commands:
        command.communicate()
        assert command.returncode == 0
    assert files_of(out) == complete


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux reads its mounts from a file")
def test_exports_over_a_network_never_share_a_folder(small, out, tmp_path, complete, monkeypatch):
    def mount_as(kind):
        write_files(tmp_path, {"self/mounts": f"server:/ {out} {kind} rw 0 0\n".encode()})
        write_files(tmp_path, {"filesystems": b""})
        monkeypatch.setattr(psutil, "PROCFS_PATH", str(tmp_path))

    for theirs, ours in [("nfs4", "nfs4"), ("nfs4", "ext4"), ("ext4", "nfs4")]:
        mount_as(theirs)
        with staging_in(out, SILENT) as staging:
            (staging / "shard").write_text("half made")
            before = files_of(out)
            mount_as(ours)
            with pytest.raises(CorpusError, match="perhaps on another machine"):
                small.export(out)
            assert files_of(out) == before
    small.export(out)
    assert files_of(out) == complete


def test_a_full_disk_is_one_line_and_harms_nothing(small, out):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**15, 2**15))  # enough for SQLite's index

    options = "--out", out, "--container", "jsonl", "--context", 48, "--references", "none"
    run(small.database, "export", "--split", "test", *options)
    before = files_of(out)
    command = start(small.database, "export", *options, preexec_fn=limit_files)
    assert command.communicate()[1] == "Error: [Errno 27] File too large\n"
    assert files_of(out) == before
