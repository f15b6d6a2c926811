import json

import pytest

from corpus import Corpus
from corpus.tokenizer.text import to_words
from examples.compose import write_examples
from tests.corpora import named_solo, run


@pytest.fixture(scope="module")
def location(tmp_path_factory):
    folder = tmp_path_factory.mktemp("show")
    write_examples(folder)
    (folder / "Examples" / "hostile.mid").write_bytes(named_solo("\x1b[2J[bold]"))
    with Corpus(folder / "corpus.db") as corpus:
        corpus.ingest(folder, index=False)
    return folder / "corpus.db"


def test_rows_hold_every_word_and_note_once(location):
    rows = json.loads(run(location, "show", 1, "--format", "json").stdout)
    with Corpus(location) as corpus:
        words, score = to_words(corpus.token_ids(1)), corpus.grid(1).score
    expected = [word for word in words[words.index("bar") : -1] if not word.startswith("ch_")]
    assert " ".join(row["tokens"] for row in rows).split() == expected
    assert sum(row["note_count"] or 0 for row in rows) == len(score.steps)
    assert all(row["tokens"] or row["covered_by"] for row in rows)


@pytest.mark.parametrize("options", [[], ["--words"]])
def test_it_fits_the_terminal(location, options):
    text = run(location, "show", "Harbour Lights.mid", *options, env={"COLUMNS": "80"}).stdout
    assert "measure_" in text and "double_" in text
    assert max(map(len, text.splitlines())) <= 80


def test_measures_can_be_chosen(location):
    rows = json.loads(run(location, "show", 1, "--measures", "4-5", "--format", "json").stdout)
    assert {row["measure"] for row in rows} == {4, 5}
    assert "has measures 0 to" in run(location, "show", 1, "--measures", "900").stderr


def test_a_track_name_stays_text(location):
    assert r"\x1b[2J[bold]" in run(location, "show", "hostile").stdout


def test_a_backward_range_of_measures_is_named_as_such(location):
    assert "as in 4-8" in run(location, "show", 1, "--measures", "8-4").stderr
