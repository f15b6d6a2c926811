"""Exports of tasks: their rows, labels and grammar."""

import copy
import json

import numpy as np
import pytest

import corpus
from corpus import CorpusError, Sequences, TokenError, Vocabulary
from corpus.convert import read_music
from corpus.midi.writer import write_midi
from corpus.task.grammar import TaskGrammar
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.text import spell_out
from tests.corpora import run
from tests.export.exports import rows_of
from tests.prompting.laws import check_intact, check_rows, check_secrecy, onsets
from tests.score.playing import band, play

TASKS = ["accompany", "infill"]
SETTINGS = [
    {},
    {"context": 200, "overlap": 1, "references": "none"},
    {"context": 160, "bpe": 1_800, "controls": "key"},
    {"context": 260, "bpe": 2_700, "expression": True},
]
MELODY = "start tempo_90 role_melody program_73 pitch_72 bar meter_3/4 root_+0 t_0.00 bar cut_1.00"


def ids_of(text):
    return spell_out(text)[0]


def task_grammar(text):
    grammar = TaskGrammar(Vocabulary(base_size=v.TASK_SIZE).pieces, musical=False)
    grammar.push(ids_of(text))
    return grammar


def offered(grammar):
    return np.array(v.token_names(v.TASK_SIZE))[grammar.allowed()].tolist()


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
@pytest.mark.parametrize("task", TASKS)
def test_a_true_answer_is_allowed_and_rebuilds_the_song(songs, tmp_path, task, settings):
    train = songs.export(tmp_path, task=task, jobs=1, **settings).manifest.splits["train"]
    rows = check_rows(songs, tmp_path)
    assert max(len(row["input_ids"]) for row in rows) <= settings.get("context", 2_000)
    assert train.counts["songs"] == (4 if task == "accompany" else 5)
    assert train.counts["given_ids"] == sum(row["given_length"] for row in rows)


@pytest.mark.parametrize("task", TASKS)
def test_so_it_is_with_real_songs(real_files, tmp_path, task):
    with corpus.Corpus(tmp_path / "corpus.db") as songs:
        songs.ingest(real_files[::10], jobs=1)
        songs.export(tmp_path / "out", task=task, context=1_024, jobs=1)
        assert len(check_rows(songs, tmp_path / "out")) > 8
    random = np.random.default_rng(0)
    added = [check_intact(file, tmp_path / "out", task, random) for file in real_files[::10]]
    assert any(added)


@pytest.mark.parametrize("expression", [False, True])
def test_hidden_notes_have_no_say_in_the_given_ids(expression):
    music = read_music(write_midi(play(*band(16))), expression)
    for gap in (range(1, 2), range(4, 12), range(9, 15)):
        check_secrecy(music, gap, np.random.default_rng(0))


def test_nor_have_they_in_real_songs(real_files):
    for number, file in enumerate(real_files[::3]):
        check_secrecy(read_music(file, number % 2), range(4, 12), np.random.default_rng(0))


def test_labels_cover_only_the_answer(songs, tmp_path):
    songs.export(tmp_path, task="accompany", context=160, bpe=1_800, jobs=1)
    train, rows = Sequences(tmp_path), rows_of(tmp_path)
    labels = train.collate([train[number] for number in range(len(rows))])["labels"].tolist()
    for row, own in zip(rows, labels, strict=True):
        given, ids = row["given_length"], row["input_ids"]
        assert own == [-100] * given + ids[given:] + [-100] * (len(own) - len(ids))


def test_other_roles_can_be_given_and_rows_can_be_read(songs, tmp_path):
    options = "--task", "accompany", "--given", "drums,bass", "--container", "jsonl"
    assert run(str(songs.database), "export", "-o", tmp_path, *options).exit_code == 0
    rows = [json.loads(line) for line in next(tmp_path.glob("train/*")).read_text().splitlines()]
    assert len(rows) == 4
    with pytest.raises(CorpusError, match="made with --given drums,bass"):
        corpus.prompt(write_midi(play(*band())), tokenizer=tmp_path, given="melody")
    for row in rows:
        given, answer = row["tokens"].split(" end answer ")
        roles = [[word for word in part.split() if "role" in word] for part in (given, answer)]
        assert roles == [["role_drums", "role_bass"], ["role_chords", "role_melody"]]
        assert corpus.decode(row["tokens"]).score.same_as(corpus.decode(row["input_ids"]).score)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"task": "hum"}, "'hum' is no task"),
        ({"given": "bass"}, "only in the task accompany"),
        ({"task": "accompany", "given": "tuba"}, "'tuba' is no role"),
        ({"task": "accompany", "given": "drums,bass,chords,melody,ornament"}, "leave some"),
        ({"task": "accompany", "given": "ornament"}, "nothing to export"),
    ],
)
def test_a_bad_task_is_refused(songs, tmp_path, settings, cause):
    with pytest.raises(CorpusError, match=cause):
        songs.export(tmp_path / "out", jobs=1, **settings)
    assert not list(tmp_path.glob("out/*"))


def test_an_answer_keeps_to_the_given_measures_and_leaves_their_roles():
    assert offered(task_grammar(f"{MELODY} end")) == ["answer"]
    grammar = task_grammar(f"{MELODY} end answer")
    assert offered(grammar) == ["role_drums", "role_bass", "role_chords", "role_ornament"]
    grammar.push(ids_of("role_drums program_0 bar"))
    assert offered(grammar) == ["meter_3/4"]
    grammar.push(ids_of("meter_3/4"))
    assert "bar" in offered(grammar)
    assert "end" not in offered(grammar)
    twin = copy.deepcopy(grammar)
    grammar.push(ids_of("bar cut_1.00"))
    assert {"bar", "pause", "measure_1", "end"} & set(offered(grammar)) == {"end"}
    assert "end" not in offered(twin)
    with pytest.raises(TokenError, match=r"at position 19: an answer .* closes with `end`"):
        grammar.push(v.PAUSE_ID)


def test_a_row_that_is_cut_off_needs_repair():
    row = f"{MELODY} end answer role_drums program_0 bar meter_3/4 drum_36 t_0.00"
    with pytest.raises(TokenError, match="has 1 measures, where 2 are wanted"):
        corpus.decode(f"{row} end")
    assert list(onsets(corpus.decode(row, repair=True).score)) == [(0, 0, 0, 36), (0, 3, 0, 72)]
    with pytest.raises(TokenError, match="`gap` comes twice"):
        corpus.decode(f"{MELODY} gap end answer role_drums program_0 bar end")
