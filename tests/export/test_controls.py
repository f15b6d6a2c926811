import json
import pickle
from itertools import groupby

import numpy as np
import pytest

from corpus import Corpus, CorpusError, Sequences, Vocabulary, decode, prompt, read_split
from corpus.harmony.model import SECTION_NAMES
from corpus.index.triads import REST, triad_numeral
from corpus.midi.writer import write_midi
from corpus.tokenizer import vocabulary as v
from tests.corpora import run, write_files
from tests.export.exports import change, files_of, rows_of
from tests.score.playing import PROGRESSION, part, play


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


@pytest.fixture(scope="module")
def looping(tmp_path_factory):
    """Sixteen bars of I vi IV V in D, whose sections are set by hand."""
    bars = [(4 * bar, *PROGRESSION[bar % 4]) for bar in range(16)]
    bass = [(start + beat, root - 10) for start, root, _ in bars for beat in range(4)]
    chords = [(start, pitch + 2, 4) for start, _, chord in bars for pitch in chord]
    bass += [(start + 0.25 * (1 + start // 4 % 11), root + 2) for start, root, _ in bars]
    folder = tmp_path_factory.mktemp("looping")
    write_files(folder, {"song.mid": write_midi(play(part(bass, 33), part(chords)))})
    with Corpus(folder / "corpus.db") as corpus:
        corpus.ingest(folder / "song.mid", jobs=1)
        change(corpus, "UPDATE songs SET split = 'train'")
        change(corpus, "DELETE FROM sections")
        named = "(1, 0, 4, 'A', NULL, 0), (1, 4, 4, 'B', 'verse', 0), (1, 8, 8, 'C', 'chorus', 0)"
        change(corpus, f"INSERT INTO sections VALUES {named}")
        yield corpus


@pytest.mark.parametrize(
    "options",
    [{}, {"context": 64}, {"context": 64, "bpe": v.CONTROL_SIZE + 1}, {"expression": True}],
)
def test_rows_begin_with_their_sections_and_first_chords(looping, out, options):
    looping.export(out, controls="chords,section", **options)
    vocabulary, rows = Vocabulary.load(out), rows_of(out)
    sections = ["other"] * 4 + ["verse"] * 4 + ["chorus"] * 8
    assert (len(rows) > 1) == ("context" in options)
    for row in rows:
        own = slice(row["first_measure"], row["first_measure"] + row["measure_count"])
        expected = [f"section_{name}" for name, _ in groupby(sections[own])]
        expected += [f"chord_{numeral}" for numeral in (["I", "vi", "IV", "V"] * 4)[own][:8]]
        expected += ["resume" if own.start else "start"]
        assert words_of(vocabulary, row["input_ids"])[: len(expected)] == expected
        assert len(row["input_ids"]) <= options.get("context", 1000)
        assert decode(row["input_ids"], tokenizer=out).score.measure_count == row["measure_count"]


def test_a_prompt_states_sections_and_a_loop_of_chords(looping, out):
    looping.export(out, controls="chords,section")
    wishes = {"chords": "Imaj7 vi7 IV V7/I", "section": ["other", "verse", "chorus"]}
    [row] = rows_of(out)
    ids = prompt(looping.source(1), 2, tokenizer=out, controls=wishes).ids
    assert ids[:12].tolist() == row["input_ids"][:12]
    vocabulary = Vocabulary.load(out)
    for wish, words in [(["i", "VII", "i"], ["chord_i", "chord_bVII"] * 4), ("V", ["chord_V"])]:
        assert words_of(vocabulary, vocabulary.control_ids({"chords": wish})) == words


def test_every_section_and_triad_of_the_index_has_a_word():
    assert (*SECTION_NAMES, "other") == v.SECTIONS
    assert tuple(map(triad_numeral, range(REST))) == v.NUMERALS


def test_a_bad_control_gets_one_line_and_changes_nothing(small, out):
    for names, cause in [("key,mood", "'mood' is no control"), ("label", "no train song has a")]:
        result = run(small.database, "export", "-o", out / "deeper", "--controls", names)
        assert result.exit_code == 1
        assert cause in result.stderr.splitlines()[-1]
        assert not out.exists()
    small.export(out, controls=["key", "density", "section", "chords", "user"])
    for wishes, cause in [
        ({"mood": 1}, "no control"),
        ({"label": "rock"}, "without `--controls label`"),
        ({"key": "H major"}, "no key"),
        ({"key": ["C", "G"]}, "at most 1"),
        ({"density": "high"}, "a number of notes"),
        ({"density": None}, "a number of notes"),
        ({"user": 16}, "0 to 15"),
        ({"section": "hook"}, "choose from intro"),
        ({"chords": "C G Am F"}, "as numerals"),
        ({"chords": 7}, "as numerals"),
        ({"chords": "I V " * 5}, "at most 8"),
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
