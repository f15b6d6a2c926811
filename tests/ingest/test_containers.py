"""A file that holds several songs is read whole, or reported."""

import gzip
import io
import pickle
import tarfile
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpus import Corpus
from corpus.ingest.contents import read_entry
from corpus.ingest.discover import discover
from tests.corpora import tune, write_files
from tests.midi.hex_files import ONE_NOTE, midi

SONGS = {f"{n}.mid": midi(ONE_NOTE, f"00 90 4{n} 50") for n in range(5)}
DAMAGED = "damaged or truncated archive"


def zipped(files, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return file.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return file.getvalue()


def parquet(songs, compression):
    pq.write_table(pa.table({"midi": songs}), file := io.BytesIO(), compression=compression)
    return file.getvalue()


def read(folder, name, data):
    """The names that were read, and the reasons given."""
    [entry] = discover([write_files(folder, {name: data}) / name])
    found = list(read_entry(entry, lambda _: None))
    names = {each.path.partition("!/")[2] for each in found if not each.reason}
    return names, [each.reason for each in found if each.reason]


@pytest.mark.parametrize(
    ("name", "whole", "stride"),
    [
        ("songs.zip", zipped(SONGS), 1),
        ("deflated.zip", zipped(SONGS, zipfile.ZIP_DEFLATED), 3),
        ("songs.tar", tarred(SONGS), 61),
        ("songs.tar.gz", gzip.compress(tarred(SONGS), mtime=0), 3),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_no_damage_loses_a_member_in_silence(tmp_path, name, whole, stride):
    assert read(tmp_path, name, whole) == (SONGS.keys(), [])
    for at in range(0, len(whole), stride):
        flipped = whole[:at] + bytes([whole[at] ^ 0x41]) + whole[at + 1 :]
        blanked = whole[:at] + bytes(len(whole[at:][:1024])) + whole[at + 1024 :]
        # The last members of a plain tar, if all turned to zeros, look like its padding.
        for data in (flipped, whole[:at], *[blanked] * (at < 3 * 1024)):
            names, reasons = read(tmp_path, name, data)
            assert names == SONGS.keys() or reasons, at


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("joined.tar", tarred(SONGS) + tarred({"more.mid": tune()})),
        ("joined.zip", zipped(SONGS) + zipped({"more.mid": tune()})),
        ("half-fetched.tar", tarred(SONGS)[:2048].ljust(2**21, b"\0")),
        ("ends-in-another.zip", zipped(SONGS | {"in.zip": zipped(SONGS)}).rpartition(b"in.zip")[0]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_archive_that_only_seems_to_end_is_reported(tmp_path, name, data):
    assert read(tmp_path, name, data)[1] == [DAMAGED]


def test_a_zip_written_to_a_pipe_or_behind_a_program_is_whole(tmp_path):
    class Pipe(io.BytesIO):
        def tell(self):
            raise OSError

    with zipfile.ZipFile(pipe := Pipe(), "w") as archive:
        for name, data in SONGS.items():
            archive.writestr(name, data)
        archive.writestr("é/", b"")
    for data in (pipe.getvalue(), b"MZ" * 40 + zipped(SONGS)):
        assert read(tmp_path, "songs.zip", data) == (SONGS.keys(), [])


def test_containers_that_are_not_opened_are_reported(tmp_path):
    inside = {"a.mid": tune(), "in.zip": zipped(SONGS), "b.mid.gz": gzip.compress(tune(1))}
    others = {"c.parquet": b"PAR1", "d.7z": b"7z", "e.MID.gz": b"", "f.tar.zst": b""}
    files = {"all.zip": zipped(inside), "all.tar": tarred(inside), "notes.txt.gz": b"", **others}
    with Corpus(tmp_path / "corpus.db") as corpus:
        summary = corpus.ingest(write_files(tmp_path / "midi", files), jobs=1, index=False)
    reported = [path.partition("midi/")[2] for each in summary.rejections.values() for path in each]
    nested = [f"all.{kind}!/{name}" for kind in ("zip", "tar") for name in ("in.zip", "b.mid.gz")]
    assert sorted(reported) == sorted([*nested, *others])
    assert summary.song_count == 1


def test_a_file_that_only_contains_midi_bytes_is_no_song(tmp_path):
    songs = [tune(number) for number in range(5)]
    files = {
        **{f"{each}.mid": parquet(songs, each) for each in ("none", "snappy", "zstd")},
        "zip.mid": zipped({"a.mid": songs[0]}),
        "tar.mid": tarred(SONGS),
        "gzip.mid": gzip.compress(songs[0], 0),
        "pickle.mid": pickle.dumps(songs[:2]),
        "snappy-alone.mid": pa.compress(b"".join(songs), "snappy", asbytes=True),
        "game.mid": b"GAME" + songs[0] + bytes(range(256)) * 20,
        "joined.mid": b"".join(songs),
        "cut-and-joined.mid": songs[0][:200] + songs[1],
    }
    with Corpus(tmp_path / "corpus.db") as corpus:
        summary = corpus.ingest(write_files(tmp_path / "midi", files), jobs=1, index=False)
    assert summary.song_count == 0
    assert {reason.partition(";")[0]: len(each) for reason, each in summary.rejections.items()} == {
        "a Parquet file, not a MIDI file": 3,
        "an archive, not a MIDI file": 2,
        "a compressed file, not a MIDI file": 1,
        "MIDI bytes inside another kind of file": 3,
        "several MIDI files joined together": 2,
    }
