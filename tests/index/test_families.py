import hashlib
import json
from collections import Counter, defaultdict

from sqlalchemy import update

from benchmarks.families import leak, precision_and_recall, read_files
from corpus import Corpus
from corpus.index import links, runner
from corpus.index.families import MOVED_TO_TRAIN
from corpus.store.schema import songs
from tests.corpora import run, write_files
from tests.tokenizer.music import song, transposed
from tests.versions import arranged, by_name, melody, midi, version

FILES = {f"{seed}-{n}.mid": version(seed, n) for seed in range(24) for n in range(seed % 3 + 1)}
FAMILIES = sorted([f"{seed}-{n}" for n in range(seed % 3 + 1)] for seed in range(24))


def families_of(corpus):
    members = defaultdict(list)
    for name, family in sorted(by_name(corpus, "family_id").items()):
        members[family].append(name)
    return sorted(members.values())


def change(corpus, title, **values):
    with corpus.database.write() as connection:
        connection.execute(update(songs).filter_by(title=title).values(values))


def put_in(corpus, **splits):
    for title, split in splits.items():
        change(corpus, title, split=split)


def test_order_ids_units_and_workers_change_nothing(corpus, tmp_path, monkeypatch):
    folder = write_files(tmp_path / "midi", FILES)
    corpus.ingest(folder, jobs=1)
    assert families_of(corpus) == FAMILIES
    monkeypatch.setattr(links, "_SONGS_PER_UNIT", 5)
    with Corpus(tmp_path / "other.db") as other:
        other.ingest(sorted(folder.iterdir(), reverse=True), jobs=2)
        assert by_name(other, "id") != by_name(corpus, "id")
        assert families_of(other) == FAMILIES
        assert by_name(other, "split") == by_name(corpus, "split")
    assert set(by_name(corpus, "split").values()) == {"train", "validation", "test"}


def test_later_songs_join_the_stored_families_and_splits(corpus, tmp_path):
    corpus.ingest(write_files(tmp_path, {n: d for n, d in FILES.items() if "-0" in n}), jobs=1)
    before = by_name(corpus, "family_id || split")
    corpus.ingest(write_files(tmp_path, FILES), jobs=1)
    assert by_name(corpus, "family_id || split") == {
        name: before[family[0]] for family in FAMILIES for name in family
    }


def test_a_song_that_joins_two_splits_sends_all_to_train(corpus, database, tmp_path):
    corpus.ingest(write_files(tmp_path, {"a.mid": version(1), "b.mid": version(2)}), jobs=1)
    put_in(corpus, a="validation", b="test")
    write_files(tmp_path, {"medley.mid": midi(arranged(melody(1) + melody(2)))})
    assert f"2 {MOVED_TO_TRAIN}" in run(database, "ingest", tmp_path, "-j1").stdout
    assert set(by_name(corpus, "split").values()) == {"train"}

    corpus.remove("medley", jobs=1)
    assert families_of(corpus) == [["a"], ["b"]]
    assert set(by_name(corpus, "split").values()) == {"train"}


def test_new_names_regroup_songs_but_not_families(corpus, tmp_path):
    files = {"a.mid": version(1), "b.mid": version(2), "c.mid": version(3)}
    corpus.ingest(write_files(tmp_path / "midi", files), jobs=1)
    put_in(corpus, a="train", b="test", c="test")
    names = {hashlib.md5(files[n]).hexdigest(): ["ABBA/SOS.mid"] for n in ("a.mid", "b.mid")}
    (tmp_path / "names.json").write_text(json.dumps(names))
    corpus.ingest(metadata=tmp_path / "names.json", index=False)
    assert not runner.is_current(corpus.database)
    assert corpus.index(jobs=1) == {MOVED_TO_TRAIN: 1}
    assert by_name(corpus, "split") == {"a": "train", "b": "train", "c": "test"}
    assert len(families_of(corpus)) == 3


def test_a_song_that_arrives_while_a_unit_runs_is_not_missed(corpus, tmp_path, monkeypatch):
    corpus.ingest(write_files(tmp_path, {"a.mid": version(1), "b.mid": version(1, 1)}), index=False)
    change(corpus, "a", live=False)
    find_links = links._find_links

    def interrupted(*arguments):
        """The song of the lower id comes back and is linked, before the other is."""
        monkeypatch.undo()
        change(corpus, "a", live=True)
        while (work := runner.outstanding(corpus.database))[0] is not links.LINKING:
            runner.run_unit(corpus.database, work[0].name, work[1][0])
        runner.run_unit(corpus.database, links.LINKING.name, [1, 1])
        return find_links(*arguments)

    monkeypatch.setattr(links, "_find_links", interrupted)
    corpus.index(jobs=1)
    assert families_of(corpus) == [["a", "b"]]


def test_a_hit_with_many_versions_and_copies_without_a_tune(tmp_path):
    files = {f"hit-{n}.mid": version(1, n) for n in range(150)}
    drone, beat = song(bass=[{0: 40}] * 8), song(drums=[{0: 36, 2.5: 38}] * 8)
    files |= {"drone-0.mid": midi(drone), "drone-1.mid": midi(transposed(drone, 3))}
    files |= {"beat-0.mid": midi(beat), "beat-1.mid": midi(beat._replace(tempo=90))}
    with Corpus(tmp_path / "corpus.db") as corpus:
        corpus.ingest(write_files(tmp_path / "midi", files), jobs=1)
        assert [len(family) for family in families_of(corpus)] == [2, 2, 150]


def test_shares_apply_to_stored_songs_only_on_request(corpus, database, tmp_path):
    corpus.ingest(write_files(tmp_path, FILES), jobs=1)
    before = by_name(corpus, "split")
    assert "50/25/25" in run(database, "split", "2:1:1", "-j1").stderr
    assert by_name(corpus, "split") == before
    run(database, "split", "--redraw", "-j1")
    assert Counter(by_name(corpus, "split").values()) == {"train": 24, "validation": 12, "test": 12}


def test_real_versions(real_data, tmp_path):
    folders = [real_data / "lakh" / artist for artist in ("ABBA", "Sting", "The Doors")]
    paths = [path for folder in folders for path in folder.iterdir()]
    with Corpus(tmp_path / "corpus.db") as corpus:
        corpus.ingest(folders, jobs=1)
        files = read_files(corpus, {p: hashlib.md5(p.read_bytes()).hexdigest() for p in paths})
    precision, recall = precision_and_recall(files)
    assert precision >= 0.85
    assert recall >= 0.78
    assert leak(files) == 0
