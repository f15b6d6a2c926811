"""Music that has been in train stays there, whatever became of its song."""

from collections import Counter

import pytest
from sqlalchemy import delete, update

from corpus import pipeline
from corpus.errors import RejectedFile
from corpus.index import products
from corpus.index.families import MOVED_TO_TRAIN
from corpus.store.schema import index_versions, song_shingles
from tests.corpora import query, write_files
from tests.released.stored import with_text
from tests.versions import by_name, version

SEEDS = range(12)
# With these shares, music that is dealt anew goes to test.
ALL_TO_TEST = "1/0/9999"


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path / "midi", {f"{seed}.mid": version(seed) for seed in SEEDS})


@pytest.fixture
def dealt(corpus, folder):
    """Each seed's split."""
    corpus.migrate()
    corpus.split("2/1/1")
    corpus.ingest(folder, jobs=1)
    corpus.split(ALL_TO_TEST)
    splits = by_name(corpus, "split")
    assert Counter(splits.values()) == {"train": 6, "validation": 3, "test": 3}
    return splits


def splits_of_other_versions(corpus, tmp_path):
    """They have other names, so only their notes can tell."""
    files = {f"other {seed}.mid": version(seed, 1) for seed in SEEDS} | {"new.mid": version(99)}
    corpus.ingest(write_files(tmp_path / "later", files), jobs=1)
    splits = {name.removeprefix("other "): s for name, s in by_name(corpus, "split").items()}
    assert splits.pop("new") == "test"
    return splits


def test_edited_files_keep_their_splits(corpus, folder, dealt):
    write_files(folder, {f"{seed}.mid": with_text(version(seed), "mine") for seed in SEEDS})
    summary = corpus.ingest(folder, jobs=1)
    assert (summary.ok, summary.index.get(MOVED_TO_TRAIN, 0)) == (12, 0)
    assert by_name(corpus, "split") == dealt
    assert by_name(corpus, "family_id") == by_name(corpus, "id")


def test_versions_of_removed_songs_take_their_splits(corpus, dealt, tmp_path):
    corpus.remove(where="id>0", jobs=1)
    assert splits_of_other_versions(corpus, tmp_path) == dealt


def test_a_namesake_of_a_song_whose_file_was_spoilt(corpus, folder, dealt):
    write_files(folder, {f"{seed}.mid": b"" for seed in SEEDS})
    assert corpus.ingest(folder, jobs=1).song_count == 0
    write_files(folder, {f"{seed}.1.mid": version(50 + seed) for seed in SEEDS})
    corpus.ingest(folder, jobs=1)
    assert by_name(corpus, "split") == {f"{name}.1": split for name, split in dealt.items()}


@pytest.mark.parametrize("removed", [False, True])
def test_songs_that_a_later_tokenizer_rejects(corpus, dealt, tmp_path, monkeypatch, removed):
    read_midi, refused = pipeline.read_midi, {version(seed) for seed in SEEDS}

    def stricter(data, **options):
        if data in refused:
            raise RejectedFile("no longer readable")
        return read_midi(data, **options)

    if removed:
        corpus.remove(where="id>0", jobs=1)
        with corpus.database.write() as connection:
            connection.execute(delete(song_shingles))
    monkeypatch.setattr(pipeline, "read_midi", stricter)
    assert corpus.retokenize(["repeat"], jobs=1).song_count == 0
    assert splits_of_other_versions(corpus, tmp_path) == dealt


def test_former_songs_follow_a_new_method_of_comparing(corpus, dealt, tmp_path):
    corpus.remove(where="id>0", jobs=1)
    name = next(each.name for each in products.PRODUCTS if song_shingles in each.tables)
    with corpus.database.write() as connection:
        connection.execute(update(song_shingles).values(shingles=b"past"))
        connection.execute(update(index_versions).filter_by(product=name).values(version=0))
    assert splits_of_other_versions(corpus, tmp_path) == dealt


def test_a_redraw_forgets_former_songs(corpus, dealt):
    corpus.remove(where="split=train", jobs=1)
    corpus.split(redraw=True, jobs=1)
    corpus.restore(jobs=1)
    assert query(corpus, "SELECT count(*) FROM songs WHERE split = 'test'") == [(11,)]
