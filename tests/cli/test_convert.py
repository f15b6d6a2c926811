import json
import re
from pathlib import Path

import pytest

import corpus
from corpus.convert import read_score
from tests.corpora import run, tune


@pytest.fixture
def midi(tmp_path):
    path = tmp_path / "tune.mid"
    path.write_bytes(tune(27))
    return path


@pytest.mark.parametrize("options", [[], ["--ids"]])
def test_a_file_comes_back_from_words_and_from_ids(midi, options):
    tokens = run(midi.parent / "none.db", "tokenize", midi, *options).stdout
    back = midi.parent / "back.mid"
    assert run(midi.parent / "none.db", "decode", "-", "-o", back, input=tokens).exit_code == 0
    assert read_score(back).same_as(read_score(midi))
    assert not (midi.parent / "none.db").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", ["ids", "words"])
def test_tokens_as_people_save_them(midi, encoding, form):
    tokens = corpus.tokenize(midi)
    listed = tokens.ids.tolist() if form == "ids" else tokens.words
    (midi.parent / "saved").write_text(json.dumps(listed, indent=1), encoding, newline="\r\n")
    assert run("", "decode", midi.parent / "saved", "-o", midi).exit_code == 0
    assert midi.read_bytes() == corpus.decode(tokens).to_midi()


def test_broken_tokens_are_refused_or_repaired(midi):
    tokens, out = str(corpus.tokenize(midi)).replace("\nend", " s_9"), midi.parent / "out.mid"
    refused = run("", "decode", "-", "-o", out, input=tokens)
    assert refused.exit_code == 1 and "`s_9` cannot come after" in refused.stderr
    assert not out.exists()
    repaired = run("", "decode", "-", "-o", out, "--repair", input=tokens)
    assert "skipped 1 ids and supplied 1" in repaired.stderr
    assert read_score(out).same_as(read_score(midi))


def test_repair_makes_a_file_of_nothing():
    assert corpus.decode("", repair=True).to_midi().startswith(b"MThd")


def test_a_file_that_is_no_song_is_named(midi):
    midi.write_text("<html>")
    result = run("", "tokenize", midi)
    assert result.exit_code == 1
    assert result.stderr == f"Error: cannot tokenize {midi}: not a MIDI file\n"


def test_the_example_in_the_manual_decodes():
    manual = (Path(__file__).parents[2] / "docs" / "tokens.md").read_text()
    score = corpus.decode(re.search(r"```\n(start .*?end)\n", manual, re.DOTALL)[1]).score
    measures, channels, _, pitches = score.onsets()
    assert score.measure_count == 6
    assert set(pitches[(measures == 4) & (channels == 2)]) == {60, 65, 69}
