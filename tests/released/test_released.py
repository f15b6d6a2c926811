"""What a release wrote still opens and means the same. `make` says how the archives come about."""

import json
from contextlib import closing

import pytest

from corpus import CorpusError, decode, read_split
from corpus.ingest.discover import discover
from corpus.ingest.register import register
from corpus.store.blobs import unpack_ids
from corpus.store.database import Database
from corpus.store.schema import archives
from corpus.tokenizer import VERSION
from tests.corpora import query, write_files
from tests.released import golden
from tests.released.stored import QUERIES, notes_digest, with_text
from tests.versions import version


def stored(corpus):
    return {name: [*map(list, query(corpus, sql))] for name, sql in QUERIES.items()}


def test_a_database_is_upgraded_whole(old_corpus, expected):
    with pytest.raises(CorpusError, match="corpus migrate"):
        old_corpus.song_ids()
    old_corpus.migrate()
    rows = {name: expected[name] for name in QUERIES}
    assert stored(old_corpus) == rows
    tokens = query(old_corpus, "SELECT id, zstd FROM songs JOIN tokens ON song_id = id WHERE live")
    notes = {str(id_): notes_digest(decode(unpack_ids(zstd))) for id_, zstd in tokens}
    assert notes == expected["notes"]
    with pytest.raises(CorpusError, match="corpus retokenize"):
        old_corpus.sequences()

    old_corpus.retokenize(jobs=1)
    assert stored(old_corpus) == rows
    assert old_corpus.song_ids("merged_share>=0") == old_corpus.song_ids()
    for table in ("chords", "keys", "sections"):
        analysed = query(old_corpus, f"SELECT DISTINCT song_id FROM {table} ORDER BY 1")
        assert analysed == [(song_id,) for song_id in sorted(old_corpus.song_ids())]
    assert old_corpus.restore(jobs=1) == 1
    assert [(s["title"], s["split"]) for s in old_corpus.songs("label=ballad")] == [
        ("Slow River", "train")
    ]


def test_an_archive_that_counted_as_read_is_checked_again(old_corpus, database, tmp_path):
    [entry] = discover([write_files(tmp_path, {"cut.tar": bytes(512)}) / "cut.tar"])
    with closing(Database(database)) as old, old.write() as connection:
        connection.execute(archives.insert().values(path=entry.path, stamp=entry.stamp))
    old_corpus.migrate()
    found = register(old_corpus.database, [entry])
    assert found.unread == [(entry.path, "damaged or truncated archive")]


@pytest.mark.parametrize("name", ["plain", "bpe"])
def test_an_export_decodes_to_the_same_notes(release, expected, name):
    tokenizer = release / name if name == "bpe" else None
    notes = {}
    for split in ("train", "validation", "test"):
        rows = read_split(release / name, split)
        for song_id, ids in zip(rows["song_id"], rows["input_ids"], strict=True):
            assert (ids.max() >= 1_499) == (name == "bpe")
            notes[str(song_id)] = notes_digest(decode(ids, tokenizer=tokenizer))
    assert notes == expected["notes"]


def test_other_ids_or_hashes_need_another_version():
    assert golden.digests() == json.loads(golden.FILE.read_text()).get(VERSION), golden.__doc__


def test_no_song_leaves_train_when_songs_are_compared_anew(old_corpus):
    old_corpus.migrate()
    in_train = set(old_corpus.song_ids("split=train"))
    old_corpus.retokenize(jobs=1)
    versions = dict(query(old_corpus, "SELECT product, version FROM index_versions"))
    assert in_train and versions["links"] > 1
    assert in_train <= set(old_corpus.song_ids("split=train"))


def test_songs_that_left_train_before_the_upgrade_are_remembered(old_corpus, release, tmp_path):
    old_corpus.migrate()
    old_corpus.retokenize(jobs=1)
    old_corpus.split("1/0/9999", jobs=1)
    removed = (release / "music/Examples/Slow River.mid").read_bytes()
    files = {"again.mid": with_text(removed, "again"), "new.mid": version(1)}
    old_corpus.ingest(write_files(tmp_path / "later", files), jobs=1)
    assert [song["split"] for song in old_corpus.songs("artist=later")] == ["train", "test"]
    assert query(old_corpus, "SELECT title FROM former_splits WHERE song_id = 6") == [
        ("Paper Waltz",)
    ]


def test_names_from_metadata_outlast_a_move_after_the_upgrade(old_corpus, release, tmp_path):
    old_corpus.migrate()
    old_corpus.retokenize(jobs=1)
    examples = release / "music/Examples"
    files = {"a.mid": "Night Train.mid", "b.mid": "Porch Swing.mid"}
    folder = write_files(
        tmp_path / "New", {n: (examples / f).read_bytes() for n, f in files.items()}
    )
    old_corpus.ingest(folder, jobs=1)
    assert [(s["artist"], s["title"]) for s in old_corpus.songs("path~/New/")] == [
        ("The Sleepers", "Nachtzug"),
        ("New", "b"),
    ]
