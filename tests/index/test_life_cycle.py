"""A corpus under random commands, beside a model that knows which music each file holds."""

import hashlib
import random

from corpus import read_split
from tests.corpora import query, write_files
from tests.released.stored import with_text
from tests.versions import version

STEPS = ("add", "edit", "spoil", "move", "remove", "undo", "label", "retokenize", "export")


def md5(data):
    return hashlib.md5(data).hexdigest()


class Life:
    def __init__(self, corpus, folder, seed):
        self.corpus, self.folder, self.random = corpus, folder, random.Random(seed)
        self.files = {}  # each path's music, which is the seed of its melody
        self.music = {}  # by MD5
        self.labels = {}  # by path
        self.trained = set()
        self.count = 0

    def fresh(self):
        self.count += 1
        return self.count

    def new_path(self):
        """No two have one name, so notes alone must keep the splits apart."""
        return self.folder / f"midi/Artist {self.random.randrange(3)}/Song {self.fresh()}.mid"

    def some_paths(self):
        return self.random.sample(sorted(self.files), 3)

    def write(self, path, music):
        data = with_text(version(music, self.random.randrange(3)), str(self.fresh()))
        write_files(path.parent, {path.name: data})
        self.files[path] = self.music[md5(data)] = music

    def ingest(self):
        self.corpus.ingest(self.folder / "midi", jobs=1, index=self.random.random() < 0.8)

    def add(self):
        for _ in range(4):
            self.write(self.new_path(), self.random.randrange(14))
        self.ingest()

    def edit(self):
        for path in self.some_paths():
            self.write(path, self.files[path])
        self.ingest()

    def spoil(self):
        for path in self.some_paths():
            path.write_bytes(b"")
        self.ingest()

    def move(self):
        for path in (path for path in self.some_paths() if path.stat().st_size):
            new = self.new_path()
            new.parent.mkdir(exist_ok=True)
            self.files[path.rename(new)] = self.files.pop(path)
            self.labels[new] = self.labels.pop(path, None)
        self.ingest()

    def remove(self):
        if self.corpus.song_ids("split=train"):
            self.corpus.remove(where="split=train", jobs=1)
        self.add()

    def undo(self):
        self.corpus.restore(jobs=1)

    def label(self):
        live = {song["path"] for song in self.corpus.songs()}
        given = {p: f"label {self.fresh()}" for p in self.some_paths() if str(p) in live}
        if given:
            rows = "".join(f"{path},{label}\n" for path, label in given.items())
            (self.folder / "labels.csv").write_text(f"path,label\n{rows}")
            self.corpus.label(self.folder / "labels.csv")
            self.labels |= given

    def retokenize(self):
        self.corpus.retokenize(self.random.sample(["repeat", "riff", "pattern"], 2), jobs=1)

    def export(self):
        if self.corpus.song_ids():
            out = self.folder / f"export {self.fresh()}"
            self.corpus.export(out, jobs=1)
            splits = [path.name for path in out.iterdir() if path.is_dir()]
            self.check_splits([(m, s) for s in splits for m in read_split(out, s)["md5"]])

    def check_splits(self, rows):
        self.trained |= {self.music[m] for m, split in rows if split == "train"}
        held_out = {self.music[m] for m, split in rows if split in ("validation", "test")}
        assert not held_out & self.trained

    def check(self):
        self.check_splits(query(self.corpus, "SELECT md5, split FROM songs WHERE live"))
        assert dict(query(self.corpus, "SELECT path, md5 FROM files")) == {
            str(path): md5(path.read_bytes()) for path in self.files
        }
        sql = "SELECT path, title, label FROM songs LEFT JOIN labels ON id = song_id WHERE live"
        expected = {(str(path), path.stem, self.labels.get(path)) for path in self.files}
        assert set(query(self.corpus, sql)) <= expected


def test_music_that_was_in_train_is_never_held_out(corpus, tmp_path):
    life = Life(corpus, tmp_path, seed=0)
    corpus.migrate()
    corpus.split("1/1/1")
    for step in ["add", "add", *life.random.sample(2 * STEPS, 2 * len(STEPS))]:
        print(step)
        getattr(life, step)()
        life.check()
    assert life.trained
    assert corpus.song_ids("split!=train")
    assert corpus.verify(jobs=1).faults == []
