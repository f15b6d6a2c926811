import pytest
from sqlalchemy import update

from corpus import Corpus, CorpusError
from corpus.ingest import batch
from corpus.ingest.pending import MAX_ATTEMPTS
from corpus.ingest.redo import change_tokenizer
from corpus.store.schema import songs, sources, tokenizer
from tests.corpora import content, query, run, tune, write_files


@pytest.fixture
def few(tmp_path):
    files = {f"{n}.mid": tune(n * 7_919) for n in range(5)}
    return write_files(tmp_path / "few", files | {"bad.mid": b"no music"})


def settings(corpus):
    return query(corpus, "SELECT DISTINCT tokenizer_settings FROM songs")


def test_new_settings_keep_the_splits_and_hold_for_later_ingests(corpus, database, few):
    corpus.ingest(few, jobs=1)
    with corpus.database.write() as connection:
        connection.execute(update(songs).values(split="test"))
    before = content(corpus), query(corpus, "SELECT * FROM pattern_reuse ORDER BY 1")
    assert "Files: 5 ok" in run(database, "retokenize", "--references", "none", "-j1").output
    assert query(corpus, "SELECT * FROM refs") == []
    assert corpus.verify(jobs=1) == (5, [])
    assert corpus.retokenize().file_count == 0
    run(database, "retokenize", "--references", "all", "-j1")
    assert (content(corpus), query(corpus, "SELECT * FROM pattern_reuse ORDER BY 1")) == before

    run(database, "retokenize", "--references", "repeat, measure", "-j1")
    corpus.ingest(write_files(few, {"new.mid": tune(1)}), jobs=1)
    assert settings(corpus) == [("measure,repeat",)]


def test_an_unfinished_redo_is_refused_by_the_index_and_resumes(corpus, few):
    corpus.ingest(few, jobs=1)
    change_tokenizer(corpus.database, ())
    batch.process_batch(corpus.database, [1, 2])
    with pytest.raises(CorpusError, match="corpus retokenize"):
        corpus.index()
    assert corpus.retokenize(jobs=1).ok == 3
    assert settings(corpus) == [("",)]


def test_a_batch_that_is_overtaken_by_new_settings_writes_nothing(corpus, few, monkeypatch):
    corpus.ingest(few, jobs=1, index=False)
    change_tokenizer(corpus.database, ["riff"])
    tables = batch._tables
    with monkeypatch.context() as patch:
        patch.setattr(
            batch, "_tables", lambda *a: change_tokenizer(corpus.database, ()) or tables(*a)
        )
        batch.process_batch(corpus.database, [1, 2])
    assert corpus.ingest(jobs=1, index=False).ok == 5
    assert settings(corpus) == [("",)]


def test_a_corpus_from_an_older_tokenizer(corpus, few):
    corpus.ingest(few, jobs=1)
    before = content(corpus)
    with corpus.database.write() as connection:
        connection.execute(update(tokenizer).values(version="0"))
        connection.execute(update(songs).values(tokenizer_version="0", token_count=0))
    with pytest.raises(CorpusError, match=r"version 0.*corpus retokenize"):
        corpus.ingest(write_files(few, {"new.mid": tune(1)}))
    summary = corpus.retokenize(jobs=1)
    assert (summary.ok, summary.rejected) == (5, 1)
    assert content(corpus) == before


def test_an_unknown_kind_changes_nothing(tmp_path, few):
    with Corpus(tmp_path / "corpus.db") as corpus:
        corpus.ingest(few, jobs=1, index=False)
        before = content(corpus)
        with pytest.raises(CorpusError, match="'rif' is no kind"):
            corpus.retokenize(["rif"])
        assert content(corpus) == before


def test_retry_takes_only_the_files_that_crashed(corpus, few):
    corpus.ingest(few, jobs=1, index=False)
    with corpus.database.write() as connection:
        crashed = update(sources).values(status="rejected", attempts=MAX_ATTEMPTS)
        connection.execute(crashed.where(sources.c.id == 2))
    summary = corpus.retry(jobs=1)
    assert (summary.ok, summary.rejected) == (1, 0)
