import json
from random import Random
from statistics import median

import pytest

from benchmarks.copying import transposed
from corpus import Corpus, CorpusError
from corpus.convert import read_score
from corpus.store.migrate import open_database
from tests.corpora import run, write_files
from tests.tokenizer.music import moved, song
from tests.versions import arranged, melody, midi

SCALE = [{beat / 2: 60 + step for beat, step in enumerate((0, 2, 4, 5, 7, 9, 11, 12))}] * 16
FILES = {
    **{f"train/{seed}.mid": midi(arranged(melody(seed))) for seed in range(4)},
    "train/scale.mid": midi(song(melody=SCALE + melody(4))),
    "test/5.mid": midi(arranged(melody(5))),
}


@pytest.fixture(scope="module")
def location(new_database, tmp_path_factory):
    location, folder = new_database(), tmp_path_factory.mktemp("midi")
    write_files(folder, FILES | {"splits.csv": b"path,split\ntrain,train\ntest,test"})
    with Corpus(location) as corpus:
        corpus.ingest(folder, jobs=1)
        corpus.split_from(folder / "splits.csv", jobs=1)
    return location


@pytest.fixture
def stored(location):
    with Corpus(location) as corpus:
        corpus.database = open_database(location, read_only=True)
        yield corpus


def judged(corpus, score):
    [row] = corpus.evaluate(midi(score), jobs=1).files
    assert row.source_family_id == row.source_id
    source = row.source_path and row.source_path.rpartition("/")[2]
    place = row.measure, source, row.source_measure, row.semitones
    return pytest.approx(row.copied_share, abs=1e-6), row.longest_copy, *place


def notes(cells):
    return sum(map(len, cells))


def test_a_transposed_song_is_all_copied(stored):
    assert judged(stored, arranged(melody(2), semitones=-5)) == (1, 32, 0, "2.mid", 0, -5)


def test_a_tune_over_a_new_bass_counts_for_its_own_notes(stored):
    share = notes(melody(1)) / (notes(melody(1)) + 64)
    score = song(bass=[{0: 28, 2: 45}] * 32, melody=melody(1))
    assert judged(stored, score) == (share, 32, 0, "1.mid", 0, 0)


def test_quotations_add_up_and_the_longest_is_named(stored):
    short, long = moved(melody(0)[4:9], 3), moved(melody(3)[10:18], -2)
    cells = melody(50, 5) + short + melody(51, 7) + long + melody(52, 3) + short
    share = (2 * notes(short) + notes(long)) / notes(cells)
    assert judged(stored, song(melody=cells)) == (share, 8, 17, "3.mid", 10, -2)


@pytest.mark.parametrize("cells", [melody(5), melody(60), SCALE], ids=["test", "new", "stock"])
def test_what_is_no_copy(stored, cells):
    assert judged(stored, song(melody=cells)) == (0, 0, None, None, None, None)


def test_the_summary_sets_the_files_beside_test(stored):
    riff = song(bass=[{0: 40, 2: 40}] * 8, melody=[{0: 70 + n} for n in range(8)])
    summary = stored.evaluate([midi(riff), b"junk"], jobs=1).summary
    figures = {(topic, name): values for topic, name, *values in summary}
    assert figures["size", "files"] == [1, 1]
    assert figures["repetition", "riff"][0] == 7 / 16
    assert figures["distance", "1"][0] == 1
    assert figures["density", "bass notes per quarter"] == [0.5, 0.5]
    assert figures["density", "drums notes per quarter"] == [0, 1]
    assert [figures["register", f"melody {end}"][0] for end in ("low", "high")] == [70, 77]
    assert figures["register", "chords low"] == [None, None]
    assert figures["copying", "median copied_share"] == [0, 0]
    for row in stored.stats("coverage", "split=test"):
        assert row["basis"] != "cells" or figures["repetition", row["kind"]][1] == row["share"]


def test_the_command_has_a_row_for_every_file(stored, location, tmp_path):
    with pytest.raises(CorpusError, match="no MIDI files"):
        stored.evaluate(tmp_path)
    drums = midi(song(drums=[{0: 36}] * 4))
    write_files(tmp_path, {"a.mid": FILES["train/0.mid"], "b.mid": b"<html>", "c.mid": drums})
    rows = json.loads(run(location, "evaluate", tmp_path, "--format", "json").stdout)
    assert [(row["copied_share"], row["longest_copy"], row["problem"]) for row in rows] == [
        (1, 32, None),
        (None, None, "not a MIDI file"),
        (None, 0, None),
    ]
    table = run(location, "evaluate", tmp_path).stdout
    assert "a.mid" in table and "median copied_share" in table
    assert len(stored.song_ids()) == len(FILES)


def test_real_songs(indexed):
    shares = {}
    for split in ("split=train", "split!=train"):
        scores = (read_score(indexed.source(id_)) for id_ in indexed.song_ids(split))
        rows = indexed.evaluate([midi(transposed(score, Random(0))) for score in scores]).files
        shares[split] = median(row.copied_share for row in rows)
    assert shares["split=train"] >= 0.9
    assert shares["split!=train"] <= 0.1
