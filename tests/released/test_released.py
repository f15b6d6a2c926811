"""What a release wrote still opens and means the same. `make` says how the archives come about."""

import json
from contextlib import closing

import pytest

from corpus import CorpusError, decode, read_split
from corpus.ingest.discover import discover
from corpus.ingest.register import register
from corpus.store.database import Database
from corpus.store.schema import archives
from corpus.tokenizer import VERSION
from tests.corpora import query, write_files
from tests.released import golden
from tests.released.stored import QUERIES, notes_digest


def stored(corpus):
    return {name: [*map(list, query(corpus, sql))] for name, sql in QUERIES.items()}


def test_a_database_is_upgraded_whole(old_corpus, expected):
    with pytest.raises(CorpusError, match="corpus migrate"):
        old_corpus.song_ids()
    old_corpus.migrate()
    rows = {name: expected[name] for name in QUERIES}
    assert stored(old_corpus) == rows
    notes = {str(id_): notes_digest(decode(ids)) for id_, ids in old_corpus.sequences()}
    assert notes == expected["notes"]

    old_corpus.retokenize(jobs=1)
    assert stored(old_corpus) == rows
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
