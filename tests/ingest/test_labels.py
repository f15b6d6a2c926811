import hashlib

import pytest

from corpus import CorpusError
from tests.corpora import query, run, tune, write_files

FILES = {"a/one.mid": tune(1), "a/two.mid": tune(2), "b/two.mid": tune(3), "b/four.mid": tune(4)}


@pytest.fixture
def load(corpus, tmp_path):
    corpus.ingest([write_files(tmp_path, FILES) / name for name in FILES], jobs=1, index=False)

    def load(text, encoding="utf-8"):
        (tmp_path / "labels.csv").write_text(text, encoding)
        return corpus.label(tmp_path / "labels.csv")

    return load


def chosen(corpus, where):
    return sorted(
        "/".join(row[0].split("/")[-2:]) for row in corpus.songs(where, columns=["path"]).values
    )


def test_labels_are_matched_and_filtered_on(corpus, load):
    md5 = hashlib.md5(FILES["a/one.mid"]).hexdigest()
    rows = [f"{md5},,Jazz", f"{md5},,live", ",b/four.mid,classical", ",two.mid,x", ",no.mid,x"]
    assert load("\n".join(["md5,path,label", *rows])) == (2, 1, 1)
    assert chosen(corpus, "label=jazz, label=live") == ["a/one.mid"]
    assert chosen(corpus, "label~CLASS") == ["b/four.mid"]
    assert chosen(corpus, "label!=jazz|classical") == ["a/two.mid", "b/two.mid"]


def test_a_second_file_replaces_the_labels_of_its_own_songs(corpus, load):
    load("path,label\none.mid,a\na/two.mid,b\nfour.mid,c\n")
    load("Predictions\n\nFile;Genre;Prediction\none.mid;x;Música\nfour.mid;x;\n", "utf-16")
    assert sorted(query(corpus, "SELECT label FROM labels")) == [("Música",), ("b",)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,score\none.mid,1", "a column md5 or path, and one label"),
        ("path,label\nnone.mid,a", "no label is for a file of this corpus"),
        ("path,label\none.mid,rock, pop", "line 2 has more values than the header"),
        ("path,label\none.mid," + "x" * 201, "line 2 has a label of over 200 characters"),
    ],
    ids=range(4),
)
def test_a_bad_file_changes_nothing(corpus, load, text, message):
    load("path,label\none.mid,kept")
    with pytest.raises(CorpusError, match=message):
        load(text)
    assert query(corpus, "SELECT label FROM labels") == [("kept",)]


def test_the_command(database, load, tmp_path):
    (tmp_path / "p.csv").write_text("path,label\none.mid,jazz\n")
    result = run(database, "label", tmp_path / "p.csv")
    assert result.stdout == "Label entries: 1 matched, 0 unmatched, 0 ambiguous\n"
    assert "'label!=jazz' removed 1" in run(database, "songs", "--filter", "label!=jazz").stderr
