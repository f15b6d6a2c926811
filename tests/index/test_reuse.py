import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import text

from corpus import Corpus, CorpusError
from corpus.analysis.stats import TOPICS
from corpus.index import reuse, runner, song_data
from tests.corpora import query, run, tune, write_files
from tests.index.recount import VIEWS, assert_counts_are_right, stored_reuse

TUNES = {f"{n}.mid": tune(n, drums=n != 9) for n in (0, 9, 27, 54, 228)}


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path / "midi", TUNES)


@pytest.fixture
def tunes(corpus, folder):
    corpus.ingest(folder)
    return corpus


def alter(corpus, sql):
    with corpus.database.write() as connection:
        assert connection.execute(text(sql)).rowcount


def all_counts(corpus):
    counts = {kind: stored_reuse(corpus, kind) for kind in VIEWS}
    return counts, sorted(query(corpus, "SELECT * FROM song_tallies"))


def test_real_songs_are_counted_right(indexed):
    assert_counts_are_right(indexed)
    assert query(indexed, "SELECT max(song_count) FROM pattern_reuse")[0][0] > 10


def test_two_halves_give_the_counts_of_one_ingest(indexed, corpus, real_files, monkeypatch):
    monkeypatch.setattr(reuse, "_USES_PER_ROUND", 1)
    half = len(real_files) // 2
    corpus.ingest(real_files[:half])
    corpus.ingest(real_files[half : half + 5], index=False)
    corpus.ingest(real_files[half + 5 :])
    assert all_counts(corpus) == all_counts(indexed)


def test_a_stale_index_is_refused_until_it_is_updated(corpus, database, folder):
    corpus.ingest(folder, index=False)
    for command in (["stats"], ["stats", "coverage"], ["stats", "splits"], ["patterns"]):
        result = run(database, *command)
        assert (result.exit_code, result.stdout) == (1, "")
        assert "run `corpus index`" in result.stderr
    with pytest.raises(CorpusError, match="out of date"):
        corpus.occurrences("s_0 t_0.00")
    assert "out of date" in run(database, "sql", "SELECT * FROM bag_reuse").stderr
    assert "5 songs indexed" in run(database, "index").stdout
    assert run(database, "index").stdout == "Index: up to date\n"
    assert run(database, "sql", "SELECT * FROM bag_reuse").stderr == ""
    assert_counts_are_right(corpus)


def test_counts_follow_families_that_merge_and_part(tunes):
    for family, expected in (("1", 1), ("id", 5)):
        alter(tunes, f"UPDATE songs SET family_id = {family}")
        assert not runner.is_current(tunes.database)
        tunes.index()
        assert query(tunes, "SELECT max(family_count) FROM pattern_reuse") == [(expected,)]
        assert_counts_are_right(tunes)


def test_a_song_counts_only_while_a_path_has_it(tunes, folder):
    for data in (tune(77), TUNES["0.mid"]):
        write_files(folder, {"0.mid": data})
        assert tunes.ingest(folder).index["songs taken out"] == 1
        assert_counts_are_right(tunes)


def test_units_may_run_twice_at_once_and_late(corpus, folder):
    corpus.ingest(folder, index=False)
    done = []

    def run_doubly():
        while work := runner.outstanding(corpus.database):
            units = [(work[0].name, unit) for unit in json.loads(json.dumps(work[1]))]
            with ThreadPoolExecutor(2) as pool:
                twice = [each for each in units for _ in range(2)]
                list(pool.map(lambda each: runner.run_unit(corpus.database, *each), twice))
            done.extend(units)

    song_data.warm_up(decoder=True)
    run_doubly()
    write_files(folder, {"9.mid": tune(77)})
    corpus.ingest(folder, index=False)
    for late in done[::-1]:
        runner.run_unit(corpus.database, *late)
    run_doubly()
    assert_counts_are_right(corpus)


def test_a_merge_that_was_overtaken_commits_nothing(tunes, folder, monkeypatch):
    tunes.ingest(write_files(folder, {"a.mid": tune(77)}), index=False)
    while (work := runner.outstanding(tunes.database))[0] is not reuse.COUNTING:
        runner.run_unit(tunes.database, work[0].name, work[1][0])
    write = tunes.database.write

    def overtaken(**options):
        monkeypatch.undo()
        tunes.remove([1, "a.mid"])
        return write(**options)

    monkeypatch.setattr(tunes.database, "write", overtaken)
    runner.run_unit(tunes.database, reuse.COUNTING.name, work[1][0])
    assert runner.is_current(tunes.database)
    assert_counts_are_right(tunes)


@pytest.mark.parametrize("difference", ["version", "settings"])
def test_tokenizers_are_not_mixed_and_a_redo_is_counted_once(tunes, difference):
    before = all_counts(tunes)
    alter(tunes, f"UPDATE songs SET tokenizer_{difference} = 'other' WHERE id < 3")
    for action in (tunes.index, tunes.stats, tunes.patterns):
        with pytest.raises(CorpusError, match="different tokenizers"):
            action()
    alter(tunes, "UPDATE sources SET status = 'pending' WHERE id < 3")
    tunes.ingest()
    assert all_counts(tunes) == before


def test_removed_songs_leave_the_counts_and_stay_out(tunes, database, folder):
    before = all_counts(tunes)
    assert run(database, "remove", "27.mid", "1").stdout == "Removed 2 songs.\n"
    assert run(database, "remove", "--filter", "not has_drums").stdout == "Removed 1 song.\n"
    assert_counts_are_right(tunes)
    tunes.ingest(write_files(folder, {"copy.mid": TUNES["27.mid"]}))
    assert query(tunes, "SELECT count(*) FROM files WHERE status = 'removed'") == [(4,)]
    assert query(tunes, "SELECT count(DISTINCT song_id) FROM cells") == [(2,)]
    assert not tunes.verify().faults

    assert run(database, "remove", "--undo", "27.mid").stdout == "Restored 1 song.\n"
    assert len(tunes.song_ids()) == 3
    assert tunes.restore() == 2
    assert_counts_are_right(tunes)
    assert all_counts(tunes)[1] == before[1]


def test_a_restored_song_returns_to_its_split(corpus, tmp_path):
    corpus.ingest(write_files(tmp_path / "midi", {"alone.mid": tune(27)}))
    alter(corpus, "UPDATE songs SET split = 'test'")
    corpus.remove(1)
    corpus.restore()
    assert query(corpus, "SELECT split FROM songs") == [("test",)]


def test_removing_every_song_leaves_empty_statistics(tunes, database):
    assert tunes.remove(where="id>0") == 5
    assert_counts_are_right(tunes)
    for topic in TOPICS:
        assert run(database, "stats", topic).exit_code == 0


def test_a_song_with_damaged_tokens_can_be_removed(tunes):
    alter(tunes, "DELETE FROM tokens WHERE song_id = 2")
    assert tunes.remove(2) == 1
    assert_counts_are_right(tunes)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name the songs"),
        (["--filter", ""], "name the songs"),
        (["1", "nowhere"], "no song matches"),
        ([".mid"], "several songs"),
        (["--undo", "1"], "no removed song"),
    ],
)
def test_a_doubtful_removal_removes_nothing(folder, tmp_path, arguments, message):
    with Corpus(tmp_path / "corpus.db") as corpus:
        corpus.ingest(folder, index=False)
        result = run(tmp_path / "corpus.db", "remove", *arguments)
        assert result.exit_code == 1
        assert message in result.stderr
        assert len(corpus.song_ids()) == 5
