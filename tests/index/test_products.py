import numpy as np
import pytest
from alembic import command
from sqlalchemy import Column, Integer, MetaData, Table, text

from corpus import CorpusError
from corpus.index import backlog, links, runner, song_data, songs, versions
from corpus.index.products import PRODUCTS, Product
from corpus.store import schema
from corpus.store.database import Database
from corpus.store.migrate import alembic_config
from tests.corpora import query, run, tune, write_files
from tests.index.recount import VIEWS

TUNES = {f"{n}.mid": tune(n) for n in (0, 9, 27, 54)} | {"fast.mid": tune(27, tempo=150)}
# For each product, a change that only making it again will undo.
MARKS = {
    "reuse": "UPDATE pattern_counts SET cell_count = 999",
    "tallies": "UPDATE song_tallies SET cells_repeat_bass = 999",
    "contours": "UPDATE song_contours SET contours = substr(contours, 1, 1)",
    "shingles": "UPDATE song_shingles SET shingles = substr(shingles, 1, 4)",
    "harmony": "UPDATE keys SET tonic = 99",
    "forms": "UPDATE song_forms SET form = 'Z'",
    "links": "UPDATE song_links SET links = (SELECT contours FROM song_contours LIMIT 1)",
}
SHOWN_BY = {
    "reuse": [f"SELECT * FROM {view}" for view in (*VIEWS.values(), "rhythms")],
    **{
        name: [f"SELECT * FROM song_{name}"]
        for name in ("tallies", "contours", "shingles", "forms", "links")
    },
    "harmony": [f"SELECT * FROM {table}" for table in ("chords", "keys", "sections")],
    "families": ["SELECT id, family_id, split FROM songs"],
}

held_notes = Table(
    "held_notes", MetaData(), Column("song_id", Integer, primary_key=True), Column("beats", Integer)
)


def held_note_rows(batch):
    """An analysis of note lengths, which tokens lack."""
    files = [song.source.performance for song in batch]
    beats = [file.notes.duration_ticks.sum() // file.ticks_per_quarter for file in files]
    return {held_notes: {"song_id": [song.id for song in batch], "beats": np.array(beats)}}


@pytest.fixture
def tunes(corpus, tmp_path):
    corpus.ingest(write_files(tmp_path / "midi", TUNES), jobs=1)
    return corpus


@pytest.fixture
def release():
    """Changes the program's products for one test, as a later release would."""
    original = PRODUCTS.copy()

    def change(*new, bump=None):
        PRODUCTS[:] = [p._replace(version=p.version + (p.name == bump)) for p in PRODUCTS]
        PRODUCTS.extend(new)

    yield change
    PRODUCTS[:] = original


def execute(corpus, sql):
    with corpus.database.write() as connection:
        connection.execute(text(sql))


def made(corpus):
    return {name: [sorted(query(corpus, q)) for q in queries] for name, queries in SHOWN_BY.items()}


def run_first_unit(corpus):
    stage, units = runner.outstanding(corpus.database)
    runner.run_unit(corpus.database, stage.name, units[0])
    return stage


def test_a_product_follows_those_that_it_is_made_from():
    names = [product.name for product in PRODUCTS]
    assert len(set(names)) == len(names)
    for place, product in enumerate(PRODUCTS):
        assert set(product.made_from) <= set(names[:place])


def test_a_higher_version_rebuilds_that_product_and_no_other(tunes, database, release):
    right = made(tunes)
    for mark in MARKS.values():
        execute(tunes, mark)
    expected = made(tunes)
    assert all(expected[name] != right[name] for name in MARKS)
    for name in ("shingles", "reuse", "tallies", "contours", "forms", "harmony"):
        release(bump=name)
        assert "run `corpus index`" in run(database, "stats").stderr
        assert tunes.index(jobs=1)[f"songs given new {name}"] == 5
        expected |= {name: right[name], "links": right["links"]}  # which follow the shingles
        assert made(tunes) == expected
    assert expected == right


def test_families_are_found_again_for_a_higher_version(tunes, release):
    right = made(tunes)
    execute(tunes, "UPDATE songs SET family_id = 1")
    tunes.index(jobs=1)
    assert made(tunes) != right
    release(bump="families")
    tunes.index(jobs=1)
    assert made(tunes) == right


def test_a_new_product_is_made_for_stored_songs_and_then_kept_like_any(
    tunes, database, release, tmp_path, monkeypatch
):
    with tunes.database.write() as connection:
        held_notes.create(connection)
    maker = f"{__name__}:held_note_rows"
    release(Product("held notes", 1, (held_notes,), maker, reads_source=True))
    monkeypatch.setattr(songs, "SONGS_PER_UNIT", 2)
    song_data.warm_up(decoder=True)
    assert [run_first_unit(tunes), run_first_unit(tunes)] == [versions.ADOPTING, backlog.REBUILDING]
    half_done = run(database, "sql", "SELECT song_id FROM held_notes", "--format", "csv")
    assert half_done.stdout.split() == ["song_id", "1", "2"]
    assert "out of date" in half_done.stderr

    with tunes.database.write() as connection:
        songs.forget_songs(connection, [1, 5])
    report = tunes.index(jobs=1)
    assert (report["songs given new held notes"], report["songs indexed"]) == (2, 2)
    tunes.ingest(write_files(tmp_path / "more", {"new.mid": tune(77, drums=False)}), jobs=1)
    tunes.remove(2)
    rows = sorted(query(tunes, "SELECT * FROM held_notes"))
    assert rows == [(1, 96), (3, 96), (4, 96), (5, 96), (6, 64)]


def test_an_ingest_into_an_outdated_index_mixes_nothing(tunes, release, tmp_path):
    execute(tunes, MARKS["tallies"])
    release(bump="tallies")
    summary = tunes.ingest(write_files(tmp_path / "more", {"new.mid": tune(77)}), jobs=1)
    assert summary.index["songs given new tallies"] == 5
    assert query(tunes, "SELECT cells_repeat_bass FROM song_tallies") == [(6,)] * 6


def test_songs_are_not_compared_until_all_have_their_new_shingles(tunes, release, monkeypatch):
    right = made(tunes)
    release(bump="shingles")
    monkeypatch.setattr(songs, "SONGS_PER_UNIT", 3)
    run_first_unit(tunes)
    run_first_unit(tunes)
    runner.run_unit(tunes.database, links.LINKING.name, [1, 5])  # late, from an earlier run
    assert query(tunes, "SELECT * FROM song_links") == []
    tunes.index(jobs=1)
    assert made(tunes) == right


def test_an_older_program_leaves_a_newer_index_alone(tunes, tmp_path):
    execute(tunes, "UPDATE index_versions SET version = version + 1 WHERE product = 'shingles'")
    before = made(tunes)
    more = write_files(tmp_path / "more", {"new.mid": tune(77)})
    for action in (tunes.index, tunes.stats, lambda: tunes.remove(1), lambda: tunes.ingest(more)):
        with pytest.raises(CorpusError, match="shingles from a newer version"):
            action()
    assert made(tunes) == before


def test_a_unit_that_a_newer_program_overtook_writes_nothing(tunes, release, monkeypatch):
    release(bump="contours")
    run_first_unit(tunes)
    write = tunes.database.write

    def overtaken(**options):
        monkeypatch.undo()
        execute(tunes, "UPDATE index_versions SET version = 99 WHERE product = 'contours'")
        return write(**options)

    monkeypatch.setattr(tunes.database, "write", overtaken)
    with pytest.raises(CorpusError, match="newer version"):
        run_first_unit(tunes)
    assert query(tunes, "SELECT * FROM song_contours") == []


def test_the_numbered_tallies_of_the_first_schema_get_their_names(database):
    with Database(database).write() as connection:
        command.upgrade(alembic_config(connection), "0001")
        numbers = ", ".join(map(str, range(227)))
        connection.execute(text(f"INSERT INTO song_tallies VALUES (1, {numbers})"))
        command.upgrade(alembic_config(connection), "0002")
        row = connection.execute(text("SELECT * FROM song_tallies")).one()
        stored = connection.execute(schema.index_versions.select()).all()
    assert (row.cells_repeat_bass, row.distances_5_to_7, row.intervals_up_0) == (6, 59, 142)
    assert (row.covered_any_drums, row.reference_lengths_64_or_more) == (191, 226)
    assert dict(stored) == dict.fromkeys(SHOWN_BY.keys() - {"harmony", "forms"}, 1)
