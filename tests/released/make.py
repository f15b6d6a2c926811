"""Makes a release's archive: `python -m tests.released.make 0.1.0`, with that release installed.

The archive holds the example songs, an SQL dump of their corpus, two exports of it, and in
expected.json what the release itself read from those. An archive is never made again.
"""

import json
import shutil
import sqlite3
import sys
import tarfile
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from corpus import Corpus, decode
from examples.compose import write_examples
from tests.released.stored import FOLDER, QUERIES, notes_digest, with_text


def _fill(corpus, music, scratch):
    write_examples(music)
    shutil.copy(music / "Examples/Copper Sky.mid", music / "Examples/Copy.mid")
    (music / "Examples/Broken.mid").write_bytes(b"not MIDI")
    (scratch / "names.csv").write_text("path,artist,title\nNight Train.mid,The Sleepers,Nachtzug\n")
    corpus.ingest(music, metadata=scratch / "names.csv")
    edited = music / "Examples/Paper Waltz.mid"
    edited.write_bytes(with_text(edited.read_bytes(), "edited"))
    corpus.ingest(music)
    labels = ["Night Train.mid,blues", "Night Train.mid,fast", "Slow River.mid,ballad"]
    (scratch / "labels.csv").write_text("\n".join(["path,label", *labels]))
    corpus.label(scratch / "labels.csv")
    corpus.remove("Slow River")


def _anonymous(member):
    return member.replace(mtime=0, uid=0, gid=0, uname="", gname="", deep=False)


def make(release, scratch):
    kept = scratch / "kept"
    with Corpus(scratch / "corpus.db") as corpus:
        _fill(corpus, kept / "music", scratch)
        corpus.export(kept / "plain")
        corpus.export(kept / "bpe", bpe=1_600)
        expected = {name: [*map(list, corpus.sql(sql).values)] for name, sql in QUERIES.items()}
        expected["notes"] = {id_: notes_digest(decode(ids)) for id_, ids in corpus.sequences()}
    with closing(sqlite3.connect(scratch / "corpus.db")) as connection:
        dump = "\n".join(connection.iterdump())
    for name, text in (("corpus.sql", dump), ("expected.json", json.dumps(expected, indent=1))):
        (kept / name).write_text(text.replace(str(kept), ""))
    with tarfile.open(FOLDER / f"{release}.tar.xz", "x:xz") as archive:
        for path in sorted(kept.iterdir()):
            archive.add(path, path.name, filter=_anonymous)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        make(sys.argv[1], Path(folder).resolve())
