"""A data set's official splits."""

import hashlib

import pytest

from corpus import CorpusError, OfficialSplits
from tests.corpora import query, run, write_files
from tests.released.stored import with_text
from tests.versions import by_name, version

# Each letter is a song, and each digit a version of it. Only the notes relate them.
SEEDS = dict(zip("abcdef", range(6), strict=True))


def files(*names):
    return {f"{name}.mid": version(SEEDS[name[-2]], int(name[-1])) for name in names}


@pytest.fixture
def add(corpus, tmp_path):
    """Songs that nothing else places go to train."""
    corpus.migrate()
    corpus.split("1/0/0")
    return lambda contents: corpus.ingest(write_files(tmp_path / "midi", contents), jobs=1)


@pytest.fixture
def keep(corpus, tmp_path):
    def split_from(*rows, header="path,split", **options):
        (tmp_path / "splits.csv").write_text("\n".join([header, *rows]))
        return corpus.split_from(tmp_path / "splits.csv", jobs=1, **options)

    return split_from


def held_out(corpus):
    return {name: split for name, split in by_name(corpus, "split").items() if split != "train"}


def test_official_splits_outlast_later_work(corpus, add, keep, tmp_path):
    add(files("a0", "a1", "b0", "b1", "c0", "c1", "d0"))
    corpus.remove("c1", jobs=1)
    md5 = hashlib.md5(version(SEEDS["c"])).hexdigest().upper()
    rows = "a0.mid,train", "midi/a1.mid,TEST", "b0,val", f"{md5},test", "e0.mid,test", "d1,test"
    family = by_name(corpus, "family_id")["a0"]
    assert keep(*rows) == OfficialSplits(4, 0, 2, 4, [family])
    expected = {"a1": "test", "b0": "validation", "b1": "validation", "c0": "test"}
    assert held_out(corpus) == expected

    # d0 has been in train, and so stays there though its new version is officially in test.
    add(files("a2", "b2", "c2", "d1", "e0", "e1", "f0"))
    expected |= {"b2": "validation", "c2": "test", "d1": "test", "e0": "test", "e1": "test"}
    assert held_out(corpus) == expected

    (tmp_path / "midi/e0.mid").rename(tmp_path / "midi/moved.mid")
    add({"a1.mid": with_text(version(0, 1), "edited"), "other/b0.mid": version(50)})
    corpus.restore(jobs=1)
    corpus.retokenize(["repeat"], jobs=1)
    expected |= {"moved": expected.pop("e0"), "c1": "test"}
    assert (corpus.find("other/b0.mid"),) not in query(
        corpus, "SELECT song_id FROM official_splits"
    )
    corpus.remove("other/b0.mid", jobs=1)
    assert held_out(corpus) == expected

    families = by_name(corpus, "family_id")
    crossing = [(families["a0"], 2, 0, 1), (families["d0"], 1, 0, 1)]
    assert [tuple(row)[:4] for row in corpus.stats("crossings").values] == crossing
    assert [row["train"] for row in corpus.stats("crossings", "title=d1")] == [1]
    manifest = corpus.export(tmp_path / "out", split="test", jobs=1).manifest
    assert manifest.crossing_families == [families["a0"], families["d0"]]

    corpus.split(redraw=True, jobs=1)
    assert held_out(corpus) == {}


def test_a_folder_stands_for_its_files_and_copies_take_the_first_split(corpus, add, keep):
    add(files("train/a0", "test/a0", "test/b0", "test/deep/c0", "test/d0"))
    done = keep("train/,train", "midi/test,test", "d0.mid,validation")
    assert done == OfficialSplits(4, 1, 0, 3, [])
    add(files("test/e0"))
    assert held_out(corpus) == {"b0": "test", "c0": "test", "d0": "validation", "e0": "test"}


def test_a_doubt_draws_no_song_out_of_train(corpus, add, keep):
    add(files("a0", "a1") | {"Other/a1.mid": version(9)})
    assert keep("a0.mid,test").moved_out_of_train == 2
    assert corpus.song_ids("split=train") == [corpus.find("Other/a1.mid")]


def test_the_commands_report_moves_and_crossings(corpus, database, add, tmp_path):
    add(files("a0", "a1", "b0"))
    (tmp_path / "s.csv").write_text("midi_filename;split\r\na0.mid;train\r\na1.mid;test\r\n")
    crossing = "Families that cross the splits: 1; `corpus stats crossings` lists them"
    said = run(database, "split", "--from", tmp_path / "s.csv").stderr.splitlines()
    assert said[-2:] == ["Songs moved out of train: 1", crossing]
    assert crossing in run(database, "export", "-o", tmp_path / "out", "-j", 1).stderr
    assert "Songs moved out of train: 1" in run(database, "split", "1/0/999", "--redraw").stderr


def test_a_bad_file_changes_nothing(corpus, add, keep):
    add(files("a0", "x/b0") | {"y/b0.mid": version(9)})
    assert keep("1.2E+31,a0.mid,test", header="md5,path,split").listed == 1
    tables = ("songs", "official_splits", "listed_splits", "split_shares")
    before = [query(corpus, f"SELECT * FROM {name}") for name in tables]
    for rows, cause in {
        ("a0.mid,train", "x/b0.mid,tset"): "line 3 has the split 'tset'",
        ("a0.mid,train", "x/b0.mid,"): "line 3 has the split ''",
        ("a0.mid,train", ",test"): "line 3 names no file",
        ("a0.mid,train", "a0.mid,test"): "line 3 gives 'a0.mid' a second split",
        ("a0.mid,train", "b0.mid,test"): "'b0.mid' in .* fits several files",
        ("z.mid,train",): "lists no file of this corpus",
        (): "it lists no files",
    }.items():
        with pytest.raises(CorpusError, match=cause):
            keep(*rows, shares="1/1/1", redraw=True)
    with pytest.raises(CorpusError, match="line 2 has the MD5 '12E31'"):
        keep("12E31,train", header="md5,split")
    assert [query(corpus, f"SELECT * FROM {name}") for name in tables] == before
