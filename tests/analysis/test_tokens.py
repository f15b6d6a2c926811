import pytest

from corpus import CorpusError
from tests.corpora import run, tune, write_files
from tests.export.exports import change


@pytest.fixture
def stored(corpus, tmp_path):
    corpus.ingest(write_files(tmp_path, {f"{n}.mid": tune(n) for n in (1, 2)}), index=False)
    return corpus


def test_tokens_of_another_version_are_never_read_as_ours(stored):
    change(stored, "UPDATE songs SET tokenizer_version = '0' WHERE id = 2")
    for read in (lambda: stored.grid(2), lambda: stored.token_ids(2), stored.sequences):
        with pytest.raises(CorpusError, match=r"version 0.*corpus retokenize"):
            read()
    assert [song_id for song_id, _ in stored.sequences("id=1")] == [stored.grid(1).song_id]


def test_missing_tokens_are_a_clear_error(stored, database):
    change(stored, "DELETE FROM tokens WHERE song_id = 2")
    assert "song 2 has no tokens" in run(database, "show", 2).stderr
