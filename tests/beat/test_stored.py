"""A corpus and all that is made from it use one grid."""

import numpy as np
import pytest

from corpus import decode, read_split, tokenize
from corpus.analysis.played import played
from corpus.midi.writer import write_midi
from tests.beat.test_grid import played_band
from tests.corpora import query, run, write_files
from tests.score.playing import band, play

PLAYED, BARLINES = played_band(97)
FILES = {
    "a.mid": write_midi(play(*band(16))),
    "b.mid": write_midi(play(*band(20, start=0.4), meters=[(0, 1, 4)])),
    "c.mid": write_midi(PLAYED),
}


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path / "songs", FILES)


def grids(corpus):
    return [song["grid"] for song in corpus.songs()]


def test_songs_say_whose_grid_they_have_and_when_its_barlines_are(corpus, database, folder):
    output = run(database, "ingest", folder, "-j1", "--no-index").output
    assert "Grids: 1 the file's own, 1 mended, 1 tracked" in output
    assert grids(corpus) == ["file", "mended", "tracked"]
    assert corpus.song_ids("grid=tracked") == [3]
    seconds = query(corpus, "SELECT seconds FROM measures WHERE song_id = 3 ORDER BY measure")
    assert np.ravel(seconds)[-32:] == pytest.approx(BARLINES, abs=0.03)
    assert corpus.verify(jobs=1, expression=True) == (3, [])


@pytest.mark.parametrize("keep_grid", [False, True])
def test_exports_and_playback_have_the_stored_grid(corpus, folder, tmp_path, keep_grid):
    corpus.migrate()
    corpus.retokenize(keep_grid=keep_grid, jobs=1)
    corpus.ingest(folder, jobs=1)
    corpus.split("1/0/0", redraw=True, jobs=1)
    corpus.export(out=tmp_path / "tokens", expression=True, jobs=1)
    rows = read_split(tmp_path / "tokens", "train")
    exported = dict(zip(rows["song_id"], rows["input_ids"], strict=True))
    for (song_id, ids), data in zip(corpus.sequences(), FILES.values(), strict=True):
        assert np.array_equal(ids, tokenize(data, keep_grid=keep_grid).ids)
        assert played(corpus.database, song_id).score.same_as(decode(ids).score)
        assert np.array_equal(decode(exported[song_id]).score.steps, decode(ids).score.steps)
    corpus.export(tmp_path / "rolls", kind="pianoroll", role="drums", jobs=1)
    rolls = read_split(tmp_path / "rolls", "train")
    assert (len({bar.tobytes() for bar in rolls["bar"]}) == 1) != keep_grid


def test_a_corpus_remembers_to_keep_the_files_grids(corpus, database, folder):
    corpus.ingest(folder / "b.mid", jobs=1)
    run(database, "retokenize", "--keep-grid", "-j1")
    corpus.retokenize("none", jobs=1)
    corpus.ingest(folder, jobs=1)
    assert grids(corpus) == ["file"] * 3
    assert corpus.verify(jobs=1) == (3, [])
    run(database, "retokenize", "--find-grid", "-j1")
    assert grids(corpus) == ["mended", "file", "tracked"]
    assert query(corpus, "SELECT settings FROM tokenizer") == [("",)]


def test_one_call_can_keep_the_files_grid(folder):
    kept, found = (run("unused", "tokenize", folder / "b.mid", *f) for f in (["--keep-grid"], []))
    assert "meter_1" in kept.output
    assert "meter_1" not in found.output
