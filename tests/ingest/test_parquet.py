"""Data sets as Parquet tables, and files as bytes."""

import hashlib
import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpus import CorpusError
from corpus.convert import read_score
from corpus.ingest.contents import read_entry
from corpus.ingest.discover import Entry, discover
from corpus.limits import MAX_FILE_BYTES
from tests.corpora import query, run, tune, write_files
from tests.test_inputs import FORMS

SONGS = [tune(number) for number in range(3)]
MD5S = [hashlib.md5(data).hexdigest() for data in SONGS]


def table(columns, **options):
    pq.write_table(pa.table(columns), file := io.BytesIO(), **options)
    return file.getvalue()


def read(folder, data):
    (folder / "a.parquet").write_bytes(data)
    found = read_entry(Entry(str(folder / "a.parquet"), len(data), "stamp"), lambda _: None)
    return [(each.path.partition("!/")[2], each.reason or each.data) for each in found]


def test_a_table_is_ingested_once_with_its_names(corpus, tmp_path):
    columns = {
        "md5": [*MD5S, MD5S[0], "0" * 32],
        "cover": [b"PNG"] * 5,
        "music": [*SONGS, SONGS[0], None],
        "artist": ["AC/DC", None, "", None, None],
        "title": ["T.N.T.", "Solo", None, None, None],
    }
    write_files(tmp_path, {"set/train.parquet": table(columns, row_group_size=2)})
    summary = corpus.ingest(tmp_path / "set", jobs=1, index=False)
    assert (summary.ok, summary.duplicate, summary.rejected) == (3, 1, 1)
    assert query(corpus, "SELECT path, artist, title FROM songs ORDER BY id") == [
        (f"{tmp_path}/set/train.parquet!/{md5}.mid", *name)
        for md5, name in zip(MD5S, [("AC/DC", "T.N.T."), (None, "Solo"), (None, None)], strict=True)
    ]
    assert [corpus.source(md5) for md5 in MD5S] == SONGS
    assert corpus.ingest(tmp_path / "set/train.parquet", jobs=1, index=False).unchanged == 5


def test_a_link_to_a_blob_is_the_table_that_its_name_says(tmp_path):
    write_files(tmp_path, {"blobs/9f2c": table({"midi": SONGS})})
    (tmp_path / "train.parquet").symlink_to("blobs/9f2c")
    [entry] = discover([tmp_path / "train.parquet", tmp_path])
    assert [found.data for found in read_entry(entry, lambda _: None)] == SONGS


@pytest.mark.parametrize(
    ("columns", "names"),
    [
        ({"midi": pa.array(SONGS, pa.large_binary())}, [f"{md5}.mid" for md5 in MD5S]),
        ({"midi": pa.array(SONGS).dictionary_encode()}, [f"{md5}.mid" for md5 in MD5S]),
        (
            {"midi": [{"bytes": data, "path": f"A/{n}.kar"} for n, data in enumerate(SONGS)]},
            ["A/0.kar", "A/1.kar", "A/2.kar"],
        ),
        ({"File": ["a", "a.2.mid", "a.mid"], "x": SONGS}, ["a.mid", "a.2.mid", "a.3.mid"]),
        (
            {"score": SONGS[:1], "take": SONGS[1:2], "again": SONGS[2:], "path": ["a.mid"]},
            ["a.mid", "a.2.mid", "a.3.mid"],
        ),
    ],
)
def test_every_row_gets_a_name_of_its_own(tmp_path, columns, names):
    assert read(tmp_path, table(columns)) == list(zip(names, SONGS, strict=True))


def test_the_limits_hold(tmp_path):
    large = SONGS[0].ljust(MAX_FILE_BYTES + 1)
    found = read(tmp_path, table({"midi": [large, SONGS[1]]}))
    assert [result for _, result in found] == ["over the limit of 16 MiB", SONGS[1]]
    packed = table({"midi": pa.repeat(large, 17)}, compression="zstd", use_dictionary=False)
    assert read(tmp_path, packed) == [
        ("", "a Parquet file that unpacks to over 100 times its size")
    ]


def test_no_damage_loses_a_row_in_silence(tmp_path):
    songs = [b"MThd" + bytes([number]) for number in range(3)]
    whole = table({"midi": songs}, row_group_size=2, write_page_checksum=True, store_schema=False)
    for at in range(len(whole)):
        for data in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            results = [result for _, result in read(tmp_path, data)]
            assert results == songs or isinstance(results[-1], str), at


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (table({"path": ["a.mid"], "audio": [b"RIFF"]}), "no column holds the bytes of MIDI files"),
        (table({"ids": [[1, 2]]}), "no column holds the bytes of MIDI files"),
        (table({"midi": SONGS})[:-9], "damaged or truncated Parquet file"),
    ],
    ids=["audio", "ids", "cut"],
)
def test_a_table_without_midi_changes_nothing(tmp_path, data, cause):
    write_files(tmp_path, {"a.mid": SONGS[0], "b.parquet": data})
    result = run(tmp_path / "corpus.db", "ingest", tmp_path / "a.mid", tmp_path / "b.parquet")
    [line] = result.stderr.splitlines()
    assert result.exit_code == 1 and "b.parquet" in line and line.endswith(cause)
    assert not (tmp_path / "corpus.db").exists()


def test_bytes_are_ingested_with_or_without_names(corpus):
    assert corpus.ingest(SONGS[0], jobs=1, index=False).ok == 1
    summary = corpus.ingest(iter([*SONGS[:2], b"junk"]), jobs=1, index=False)
    assert (summary.ok, summary.unchanged, summary.rejected) == (1, 1, 1)
    summary = corpus.ingest({"Band/Hit.mid": SONGS[2], "Old.mid": SONGS[0]}, jobs=1, index=False)
    assert (summary.ok, summary.duplicate) == (1, 1)
    assert query(corpus, "SELECT path, artist, title FROM songs ORDER BY id") == [
        ("bytes://Old.mid", None, "Old"),
        (f"bytes://{MD5S[1]}.mid", None, None),
        ("bytes://Band/Hit.mid", "Band", "Hit"),
    ]
    with pytest.raises(CorpusError, match="not text"):
        corpus.ingest({"a.mid": "MThd"})


@pytest.mark.parametrize("form", FORMS)
def test_an_open_file_or_an_object_is_one_song(form):
    for given in (lambda midi: midi, lambda midi: [midi], lambda midi: {"a.mid": midi}):
        [entry] = discover(given(FORMS[form](SONGS[0])))
        assert read_score(entry.data).same_as(read_score(SONGS[0]))
