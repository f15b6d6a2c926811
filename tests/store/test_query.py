import pytest

from corpus import Corpus, CorpusError
from tests.corpora import content, query, tune, write_files


@pytest.fixture(scope="module")
def corpus(new_database, tmp_path_factory):
    with Corpus(new_database()) as corpus:
        corpus.ingest(write_files(tmp_path_factory.mktemp("midi"), {"a.mid": tune(meter=(6, 8))}))
        yield corpus


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM cells",
        "UPDATE songs SET title = 'x' RETURNING id",
        "WITH gone AS (DELETE FROM cells RETURNING 1) SELECT * FROM gone",
        "WITH one AS (SELECT 1) DELETE FROM cells",
        "SELECT 1; DELETE FROM cells",
        "COMMIT; DELETE FROM cells",
        "DROP TABLE bags",
        "CREATE TEMP TABLE mine (x INTEGER)",
        "SELECT * INTO mine FROM songs",
        "UPDATE sqlite_master SET sql = ''",
        "PRAGMA user_version = 7",
        "PRAGMA query_only = OFF",
        "VACUUM INTO '{file}'",
        "ATTACH '{file}' AS other",
        "COPY songs TO '{file}'",
        "SELECT lo_export(lo_from_bytea(0, 'x'), '{file}')",
        "SELECT nextval('paths_id_seq')",
        "",
        "SELEKT 1",
    ],
)
def test_only_reading_is_allowed(corpus, tmp_path, sql):
    before = content(corpus)
    with pytest.raises(CorpusError, match="give one") as refusal:
        list(corpus.sql(sql.format(file=tmp_path / "written")))
    assert "\n" not in str(refusal.value)
    assert content(corpus) == before
    assert not list(tmp_path.iterdir())


def test_queries_as_people_write_them(corpus):
    assert query(corpus, "-- all\nSELECT title FROM songs WHERE path LIKE '%.mid';\n") == [("a",)]
    count = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 4500)"
    assert len(query(corpus, f"{count} SELECT * FROM n")) == 4500
    assert query(corpus, """SELECT key FROM json_each('{"a": 1}')""") == [("a",)]
    assert list(corpus.sql("SELECT 1 AS id, 2 AS id")) == [{"id": 1, "id_2": 2}]
    if corpus.database.is_sqlite:
        assert [row["name"] for row in corpus.sql("PRAGMA table_info(bags)")] == ["id", "ir"]


def test_the_database_can_be_written_after_a_query(corpus):
    query(corpus, "SELECT 1")
    with corpus.database.write() as connection:
        assert connection.exec_driver_sql("UPDATE songs SET title = title").rowcount == 1


def test_the_tables_spell_out_the_song(corpus):
    assert query(corpus, "SELECT measure_count, note_count, cell_count FROM songs") == [
        (8, 144, 24)
    ]
    assert query(
        corpus, "SELECT midi_channel, program, name FROM channels WHERE role = 'bass'"
    ) == [(1, 33, "Lead")]
    assert query(
        corpus, "SELECT start, length, meter, bass_pitch FROM measures WHERE measure < 2 ORDER BY 1"
    ) == [(0, 3, "6/8", 36), (3, 3, "6/8", 43)]
    assert query(
        corpus,
        """SELECT DISTINCT patterns.ir, bags.ir FROM cells
        JOIN patterns ON patterns.id = pattern_id JOIN bags ON bags.id = bag_id
        WHERE channel = 2 AND measure = 0""",
    ) == [("s_0 t_0.00" + " ts_0.50" * 5, "oct_3 rel_0")]
    assert query(
        corpus, "SELECT DISTINCT channel, drum, source_channel FROM refs WHERE kind = 'measure'"
    ) == [(None, None, None)]
