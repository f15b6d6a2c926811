import shutil

import numpy as np
import pytest
from sqlalchemy import text

from corpus import Corpus, CorpusError
from corpus.store.blobs import compress, pack_ids
from tests.corpora import query, run, tune, write_files


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = write_files(tmp_path_factory.mktemp("midi"), {f"{n}.mid": tune(n) for n in (0, 9, 27)})
    with Corpus(folder / "corpus.db") as corpus:
        corpus.ingest(folder, index=False)
    return folder / "corpus.db"


@pytest.fixture
def copy(sound, tmp_path):
    with Corpus(shutil.copy(sound, tmp_path)) as corpus:
        yield corpus


def alter(corpus, sql, **values):
    with corpus.database.write() as connection:
        assert connection.execute(text(sql), values).rowcount


OWN_PATTERN = "(SELECT pattern_id FROM cells WHERE song_id = 2 AND channel = 2 AND measure = 0)"


@pytest.mark.parametrize(
    ("sql", "problem"),
    [
        ("UPDATE cells SET bag_id = 1 WHERE song_id = 2 AND measure = 3", "its cells"),
        ("DELETE FROM cells WHERE song_id = 2 AND measure = 7 AND channel = 2", "its cells"),
        ("INSERT INTO cells VALUES (2, 5, 0, 1, 1)", "its cells"),
        ("UPDATE packed_measures SET fields = fields + 1 WHERE song_id = 2", "its measures"),
        ("UPDATE packed_refs SET fields = fields + 8 WHERE song_id = 2", "its refs"),
        ("UPDATE channels SET role = 'x' WHERE song_id = 2 AND channel = 1", "its channels"),
        ("UPDATE songs SET note_count = 1 WHERE id = 2", "songs.note_count"),
        ("UPDATE songs SET tokenizer_version = '0' WHERE id = 2", "version 0"),
        ("DELETE FROM songs WHERE id = 2", "row in songs"),
        ("DELETE FROM tokens WHERE song_id = 2", "tokens are missing"),
        ("UPDATE tokens SET zstd = x'0102' WHERE song_id = 2", "do not decode"),
        ("UPDATE tokens SET zstd = (SELECT zstd FROM tokens LIMIT 1) WHERE song_id = 2", "onsets"),
        ("UPDATE source_bytes SET zstd = :other WHERE source_id = 2", "MD5"),
        ("DELETE FROM source_bytes WHERE source_id = 2", "source is missing"),
        (
            f"UPDATE packed_patterns SET ir = ir || ' ts_1.00' WHERE id = {OWN_PATTERN}",
            "of patterns",
        ),
        (f"DELETE FROM packed_patterns WHERE id = {OWN_PATTERN}", "of patterns"),
    ],
)
def test_an_altered_row_is_found(copy, sql, problem):
    alter(copy, sql, other=compress(tune(5)))
    [fault] = copy.verify().faults
    assert fault.song_id == 2
    assert problem in fault.problem


def test_an_altered_bag_is_found_in_each_song_that_uses_it(copy):
    alter(copy, "UPDATE bags SET ir = 'oct_9 rel_0'")
    assert [fault.song_id for fault in copy.verify().faults] == [1, 2, 3]
    assert [fault.song_id for fault in copy.verify("id=3").faults] == [3]


def test_any_altered_token_is_found(copy):
    ids = copy.token_ids(2)
    for place in range(0, len(ids), 5):
        altered = np.where(np.arange(len(ids)) == place, ids + 1, ids)
        alter(copy, "UPDATE tokens SET zstd = :blob WHERE song_id = 2", blob=pack_ids(altered))
        assert [fault.song_id for fault in copy.verify().faults] == [2]


def test_the_command_exits_by_its_finding(copy):
    assert run(copy.database, "verify").output == "All 3 songs match their sources.\n"
    alter(copy, "DELETE FROM cells WHERE song_id = 3")
    result = run(copy.database, "verify")
    assert result.exit_code == 1
    assert "9.mid" in result.stdout
    assert "1 of 3 songs" in result.stderr


def test_an_unfinished_ingest_is_not_called_a_fault(copy):
    alter(copy, "INSERT INTO staged_ir (shard, zstd) VALUES (0, x'')")
    with pytest.raises(CorpusError, match="unfinished"):
        copy.verify()


def test_real_files_verify(corpus, real_data):
    files = [*sorted((real_data / "lakh").glob("*/*.mid"))[::40], real_data / "awkward"]
    summary = corpus.ingest(files, index=False)
    assert summary.song_count > 170
    assert corpus.verify() == (summary.song_count, [])
    assert len(query(corpus, "SELECT DISTINCT kind FROM refs")) == 7
    assert query(corpus, "SELECT count(*), count(DISTINCT ir) FROM patterns") == [
        query(corpus, "SELECT count(DISTINCT pattern_id) FROM cells")[0] * 2
    ]
