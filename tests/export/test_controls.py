import json
import pickle

import numpy as np
import pytest

from corpus import CorpusError, Sequences, Vocabulary, decode, read_split
from corpus.tokenizer import vocabulary as v
from tests.corpora import run
from tests.export.exports import change, files_of, rows_of


@pytest.fixture
def labelled(small):
    change(small, "INSERT INTO labels SELECT id, 'rock' FROM songs WHERE id > 4")
    change(small, "INSERT INTO labels SELECT id, 'live, 1970' FROM songs WHERE id > 14")
    change(small, "INSERT INTO labels SELECT id, 'unseen' FROM songs WHERE split = 'test'")
    return small


def words_of(vocabulary, ids):
    return np.array(v.token_names())[vocabulary.expand(ids)].tolist()


@pytest.mark.parametrize("options", [{}, {"context": 62, "bpe": v.CONTROL_SIZE + 3}])
def test_rows_begin_with_what_a_user_would_state(labelled, out, options):
    labelled.export(out, controls="density,user,key,label", **options)
    vocabulary = pickle.loads(pickle.dumps(Vocabulary.load(out)))
    assert vocabulary.labels == ["rock", "live, 1970"]
    for row in rows_of(out):
        ids, score = row["input_ids"], decode(row["input_ids"], tokenizer=out).score
        wishes = {
            "density": len(score.steps) / 4 / score.measure_count,
            "key": row["key"],
            "label": [label for label in row["song_labels"] if label != "unseen"],
        }
        controls = vocabulary.control_ids(wishes)
        assert ids[: len(controls)] == controls
        assert ids[len(controls)] in (v.START_ID, v.RESUME_ID)
        assert len(ids) + 4 <= options.get("context", 1000)  # with room for the user's own
    wishes = {"user": 3, "key": "D# minor", "density": 9, "label": "rock"}
    stated = words_of(vocabulary, vocabulary.control_ids(wishes))
    assert stated == ["label_0", "key_Ebm", "density_8", "user_3"]


def test_a_bad_control_gets_one_line_and_changes_nothing(small, out):
    for names, cause in [("key,mood", "'mood' is no control"), ("label", "no train song has a")]:
        result = run(small.database, "export", "-o", out, "--controls", names)
        assert result.exit_code == 1
        assert cause in result.stderr.splitlines()[-1]
        assert not list(out.glob("*"))
    small.export(out, controls=["key", "density", "user"])
    for wishes, cause in [
        ({"mood": 1}, "no control"),
        ({"label": "rock"}, "without `--controls label`"),
        ({"key": "H major"}, "no key"),
        ({"key": ["C", "G"]}, "at most 1"),
        ({"density": "high"}, "a number of notes"),
        ({"density": None}, "a number of notes"),
        ({"user": 16}, "0 to 15"),
    ]:
        with pytest.raises(CorpusError, match=cause):
            Vocabulary.load(out).control_ids(wishes)


@pytest.mark.parametrize("container", ["parquet", "jsonl", "flat"])
def test_rows_carry_artist_title_labels_and_key(labelled, out, container):
    change(labelled, "UPDATE songs SET artist = CASE WHEN id = 19 THEN 'Björk' END")
    labelled.export(out, container=container)
    rows, songs = read_split(out, "test"), {song["id"]: song for song in labelled.songs()}
    for place, song_id in enumerate(rows["song_id"]):
        for name in ("artist", "title", "key"):
            assert rows[name][place] == (songs[song_id][name] or "")
        expected = ["live, 1970"] * (song_id > 14).item() + ["rock", "unseen"]
        assert rows["song_labels"][place].tolist() == expected


def test_only_a_songs_first_window_starts_and_only_its_last_ends(small, out):
    small.export(out, context=48)
    counts = {song["id"]: song["measure_count"] for song in small.songs()}
    rows = rows_of(out)
    assert len(rows) > len(counts)
    for row in rows:
        is_last = row["first_measure"] + row["measure_count"] == counts[row["song_id"]]
        assert row["input_ids"][0] == (v.RESUME_ID if row["first_measure"] else v.START_ID)
        assert row["input_ids"][-1] == (v.END_ID if is_last else v.PAUSE_ID)


def test_the_sampler_offers_what_the_export_used_and_no_more(small, out):
    small.export(out, references="none")
    train, used = Sequences(out), {token for row in rows_of(out) for token in row["input_ids"]}
    assert len(train.vocabulary) == v.ONSET_SIZE
    grammar, offered = train.vocabulary.grammar(), set()
    for token in train[0]:
        assert grammar.allowed()[token]
        offered.update(np.flatnonzero(grammar.allowed()).tolist())
        grammar.push(token)
    assert offered <= used
    assert v.FIRST_IDS[v.MEASURE] not in offered


def test_reused_merges_keep_their_ids_and_gain_those_that_they_lack(labelled, tmp_path):
    size, first = v.ONSET_SIZE + 20, tmp_path / "first"
    labelled.export(first, bpe=size)
    labelled.export(tmp_path / "same", tokenizer=first, where="tempo>=90")
    assert files_of(tmp_path / "same")["tokenizer.json"] == files_of(first)["tokenizer.json"]
    assert all(row in rows_of(first) for row in rows_of(tmp_path / "same"))

    more = labelled.export(tmp_path / "more", tokenizer=first, context=58, controls="label").folder
    old, new = Vocabulary.load(first), Vocabulary.load(more)
    assert (new.names()[:size], new.stop_ids) == (old.names(), [v.END_ID, size + 1])
    assert {row["input_ids"][-1] for row in rows_of(more)} <= set(new.stop_ids)
    assert notes_in(more) == notes_in(first)
    assert str(first) not in json.dumps(json.loads(files_of(more)["manifest.json"]))

    change(labelled, "INSERT INTO labels SELECT id, 'all' FROM songs")
    labelled.export(tmp_path / "last", tokenizer=more, controls="label")
    assert Vocabulary.load(tmp_path / "last").labels == [*new.labels, "all"]
    for options, cause in [({"bpe": size}, "fitted or reused"), ({}, "exported with")]:
        with pytest.raises(CorpusError, match=cause):
            labelled.export(tmp_path / "same", tokenizer=more, where="tempo>=90", **options)


def notes_in(folder):
    vocabulary = Vocabulary.load(folder)
    return sum(
        len(decode(r["input_ids"], tokenizer=vocabulary).score.steps) for r in rows_of(folder)
    )
