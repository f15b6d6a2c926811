import hashlib
import os
import random
import shutil
import tarfile
import zipfile

import pytest

from corpus import Corpus, CorpusError
from corpus.ingest import contents
from corpus.limits import MAX_FILE_BYTES
from tests.corpora import content, query, tune, write_files

SONGS = {"Abba/Waterloo.mid": tune(1), "Abba/Waterloo.1.MID": tune(2), ".38/Hold.kar": tune(3)}


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path / "midi", SONGS | {"notes.txt": b"", "Abba/._Waterloo.mid": b"x"})


@pytest.fixture
def lite(tmp_path):
    with Corpus(tmp_path / "corpus.db") as corpus:
        yield corpus


def counts(summary):
    return summary.ok, summary.duplicate, summary.unchanged, summary.rejected


def test_songs_are_numbered_in_the_order_of_their_paths(corpus, folder):
    assert counts(corpus.ingest(folder)) == (3, 0, 0, 0)
    assert query(corpus, "SELECT path, md5, status, song_id FROM files ORDER BY song_id") == [
        (str(folder / name), hashlib.md5(SONGS[name]).hexdigest(), "ok", number)
        for number, name in enumerate(sorted(SONGS), 1)
    ]
    assert corpus.source("Hold") == tune(3)


def test_a_second_ingest_reads_nothing_and_adds_nothing(corpus, folder, monkeypatch):
    corpus.ingest(folder)
    before = content(corpus)
    monkeypatch.setattr(contents, "_read", lambda *_: 1 / 0)
    monkeypatch.chdir(folder)
    assert counts(corpus.ingest([".", "Abba"])) == (0, 0, 3, 0)
    assert content(corpus) == before


def test_identical_files_are_one_song(corpus, folder):
    write_files(folder, {"Copies/a.mid": tune(1)})
    assert counts(corpus.ingest(folder)) == (3, 1, 0, 0)
    write_files(folder, {"Copies/b.mid": tune(1)})
    assert counts(corpus.ingest(folder)) == (0, 1, 4, 0)
    assert query(corpus, "SELECT count(*), count(DISTINCT song_id) FROM files") == [(5, 3)]


def test_a_song_is_live_while_a_path_has_it(corpus, folder):
    write_files(folder, {"Copies/a.mid": tune(1)})
    corpus.ingest(folder)
    status = (folder / ".38/Hold.kar").stat()
    write_files(folder, {".38/Hold.kar": tune(4), "Abba/Waterloo.mid": tune(5)})
    os.utime(folder / ".38/Hold.kar", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert counts(corpus.ingest(folder)) == (2, 0, 2, 0)
    assert corpus.song_ids() == [2, 3, 4, 5]
    assert query(corpus, "SELECT artist FROM songs WHERE id IN (1, 3) ORDER BY id") == [
        (".38",),
        ("Copies",),
    ]
    write_files(folder, {".38/Hold.kar": tune(3)})
    corpus.ingest(folder)
    assert corpus.song_ids() == [1, 2, 3, 5]


def test_a_path_that_became_unreadable_keeps_its_song(lite, folder):
    lite.ingest(folder)
    (folder / ".38/Hold.kar").unlink()
    (folder / ".38/Hold.kar").symlink_to("/nowhere")
    assert lite.ingest(folder).rejected == 1
    assert lite.song_ids() == [1, 2, 3]


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_archives_are_read_once(lite, folder, tmp_path, kind, monkeypatch):
    archive = shutil.make_archive(str(tmp_path / "songs"), kind, folder)
    assert counts(lite.ingest(archive)) == (3, 0, 0, 0)
    assert {row["path"] for row in lite.songs()} == {f"{archive}!/{name}" for name in SONGS}
    assert {row["artist"] for row in lite.songs()} == {"Abba", ".38"}
    monkeypatch.setattr(contents, "_read", lambda *_: 1 / 0)
    assert counts(lite.ingest(archive)) == (0, 0, 3, 0)


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "xztar"])
@pytest.mark.parametrize("kept", [0, 0.5, 0.99])
def test_a_truncated_archive_is_reported_until_it_is_whole(lite, tmp_path, kind, kept):
    folder = write_files(tmp_path / "midi", {f"{n}.mid": tune(n) for n in range(8)})
    archive = tmp_path / shutil.make_archive(str(tmp_path / "songs"), kind, folder)
    whole = archive.read_bytes()
    # A plain tar ends in padding, so cut it between two members.
    end = tarfile.open(archive).getmembers()[-1].offset if kind == "tar" else len(whole)  # noqa: SIM115
    archive.write_bytes(whole[: end if kind == "tar" and kept > 0.5 else int(kept * end)])
    for _ in range(2):
        assert lite.ingest(archive).rejections == {"damaged or truncated archive": [str(archive)]}
    archive.write_bytes(whole)
    lite.ingest(archive)
    assert query(lite, "SELECT status, count(*) FROM files GROUP BY 1") == [("ok", 8)]


def test_a_damaged_zip_member_spares_the_others(lite, tmp_path):
    with zipfile.ZipFile(tmp_path / "songs.zip", "w") as archive:
        archive.writestr("a.mid", tune(1, name="Spoilt"))
        archive.writestr("b.mid", tune(2))
    file = tmp_path / "songs.zip"
    file.write_bytes(file.read_bytes().replace(b"Spoilt", b"Spilt!"))
    summary = lite.ingest(file)
    assert summary.ok == 1
    assert summary.rejections == {"damaged or encrypted archive member": [f"{file}!/a.mid"]}


def test_oversized_files_are_refused_and_not_stored(lite, tmp_path):
    folder = write_files(tmp_path / "midi", {"big.mid": tune().ljust(MAX_FILE_BYTES + 1, b"\0")})
    for kind in ("zip", "tar"):
        shutil.make_archive(str(tmp_path / "songs"), kind, folder)
    assert {k: len(v) for k, v in lite.ingest(tmp_path).rejections.items()} == {
        "over the limit of 16 MiB": 3
    }
    assert query(lite, "SELECT * FROM sources") == []


def test_odd_things_in_a_folder(corpus, tmp_path):
    latin = {os.fsdecode(b"caf\xe9.mid"): tune(1), os.fsdecode(b"caf\xe8.mid"): tune(2)}
    folder = write_files(tmp_path / "midi", latin | {"empty.mid": b"", "x.mid/a.mid": tune(3)})
    os.mkfifo(folder / "pipe.mid")
    (folder / "loop").symlink_to(folder)
    (folder / "self.mid").symlink_to("self.mid")
    (folder / "gone.mid").symlink_to("nothing")
    assert counts(corpus.ingest(folder)) == (3, 0, 0, 4)
    reasons = dict(query(corpus, "SELECT title, reason FROM files"))
    assert reasons["pipe"] == "not a regular file"
    assert reasons["gone"] == "unreadable: No such file or directory"
    assert reasons["self"] == "unreadable: Too many levels of symbolic links"
    assert corpus.source(os.fsdecode(b"caf\xe8")) == tune(2)


def test_a_file_named_outright_needs_no_suffix(lite, tmp_path):
    assert lite.ingest(write_files(tmp_path, {"song": tune()}) / "song").ok == 1


def test_a_missing_path_creates_no_database(lite, tmp_path):
    with pytest.raises(CorpusError, match=r"no such file or folder: .*typo"):
        lite.ingest(tmp_path / "typo")
    assert not list(tmp_path.iterdir())


def test_very_long_names_stay_apart(corpus, tmp_path):
    noise = random.Random(0).randbytes(3_000).hex()
    with zipfile.ZipFile(tmp_path / "songs.zip", "w") as archive:
        for number in (1, 2):
            archive.writestr(f"{noise}/{number}/{noise}/Abba/Waterloo.mid", tune(number))
    corpus.ingest(tmp_path / "songs.zip")
    assert [song["title"] for song in corpus.songs()] == ["Waterloo"] * 2
