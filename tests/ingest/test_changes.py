"""Files that are edited, moved or renamed between two ingests."""

import hashlib
import os
import shutil
import zipfile

import pytest

from corpus.ingest import register
from tests.corpora import query, tune, write_files

BEFORE = {"a.mid": ("Abba", "SOS", "pop"), "b.mid": ("Bach", "b", "baroque")}


def described(corpus):
    sql = "SELECT path, artist, title, label FROM songs LEFT JOIN labels ON id = song_id WHERE live"
    return {path.rpartition("/")[2]: tuple(rest) for path, *rest in query(corpus, sql)}


def stored_paths(corpus):
    return sorted(path for (path,) in query(corpus, "SELECT path FROM files"))


@pytest.fixture
def folder(corpus, tmp_path):
    """Two labelled songs. Metadata names the first, and the artist of the second."""
    folder = write_files(tmp_path / "Old", {"a.mid": tune(1), "b.mid": tune(2)})
    table = tmp_path / "table.csv"
    table.write_text("path,artist,title,label\na.mid,Abba,SOS,pop\nb.mid,Bach,,baroque\n")
    corpus.ingest(folder, metadata=table, index=False, jobs=1)
    corpus.label(table)
    return folder


def ingest(corpus, folder, files=None):
    return corpus.ingest(write_files(folder, files or {}), index=False, jobs=1)


def test_an_edit_keeps_labels_and_metadata_also_when_undone(corpus, folder, tmp_path):
    ingest(corpus, folder, {"a.mid": tune(3)})
    assert described(corpus) == BEFORE
    corpus.label(write_files(tmp_path, {"l.csv": b"path,label\na.mid,disco"}) / "l.csv")
    ingest(corpus, folder, {"a.mid": tune(1)})
    assert described(corpus) == BEFORE | {"a.mid": ("Abba", "SOS", "disco")}


def test_files_that_are_emptied_and_then_mended_keep_their_own(corpus, folder):
    assert ingest(corpus, folder, {"a.mid": b"", "b.mid": b""}).song_count == 0
    ingest(corpus, folder, {"a.mid": tune(1), "b.mid": tune(4)})
    assert described(corpus) == BEFORE


@pytest.mark.parametrize("per_commit", [1, 2])
def test_files_that_swap_names_take_theirs_along(corpus, folder, monkeypatch, per_commit):
    monkeypatch.setattr(register, "_FILES_PER_COMMIT", per_commit)
    ingest(corpus, folder, {"a.mid": tune(2), "b.mid": tune(1)})
    assert described(corpus) == {"b.mid": BEFORE["a.mid"], "a.mid": ("Bach", "a", "baroque")}


def test_a_moved_file_has_its_new_path_and_name_unless_metadata_named_it(corpus, folder, tmp_path):
    new = folder.rename(tmp_path / "New")
    (new / "b.mid").rename(new / "Air.mid")
    summary = ingest(corpus, new)
    assert (summary.duplicate, summary.unchanged) == (0, 2)
    assert stored_paths(corpus) == [str(new / "Air.mid"), str(new / "a.mid")]
    assert described(corpus) == {"a.mid": BEFORE["a.mid"], "Air.mid": ("Bach", "Air", "baroque")}
    assert corpus.song_ids() == [1, 2]


def test_a_path_goes_only_when_it_is_gone_and_its_bytes_are_elsewhere(corpus, folder, tmp_path):
    copy = tmp_path / "Copy"
    assert ingest(corpus, copy, {"c.mid": tune(1)}).duplicate == 1
    assert len(stored_paths(corpus)) == 3
    shutil.rmtree(folder)
    ingest(corpus, copy)
    assert stored_paths(corpus) == [str(copy / "c.mid"), str(folder / "b.mid")]


def test_a_path_that_is_not_utf_8_is_not_taken_for_gone(corpus, tmp_path):
    ingest(corpus, tmp_path / "Old", {os.fsdecode(b"caf\xe9.mid"): tune(1)})
    ingest(corpus, tmp_path / "Copy", {"cafe.mid": tune(1)})
    assert len(stored_paths(corpus)) == 2


def test_a_file_renamed_to_its_md5_keeps_its_name(corpus, tmp_path):
    ingest(corpus, tmp_path / "Wham!", {"Freedom.mid": tune(1)})
    name = f"{hashlib.md5(tune(1)).hexdigest()}.mid"
    (tmp_path / "Wham!/Freedom.mid").rename(tmp_path / name)
    ingest(corpus, tmp_path)
    assert described(corpus) == {name: ("Wham!", "Freedom", None)}


def test_members_move_within_an_archive_and_with_it(corpus, tmp_path):
    for member in ("Wham!/Fredom.mid", "Wham!/Freedom.mid"):
        with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
            archive.writestr(member, tune(1))
        ingest(corpus, tmp_path)
        assert stored_paths(corpus) == [f"{tmp_path}/a.zip!/{member}"]
    assert ingest(corpus, tmp_path / "Loose", {"c.mid": tune(1)}).duplicate == 1
    (tmp_path / "a.zip").rename(tmp_path / "b.zip")
    ingest(corpus, tmp_path)
    assert stored_paths(corpus) == [f"{tmp_path}/Loose/c.mid", f"{tmp_path}/b.zip!/{member}"]
