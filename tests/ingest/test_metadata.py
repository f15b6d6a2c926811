import hashlib
import json

import pytest

from corpus import CorpusError
from corpus.ingest.metadata import read_metadata
from tests.corpora import query, tune, write_files

ONE, TWO = (hashlib.md5(tune(number)).hexdigest() for number in (1, 2))
CLEAN = f'md5,artist,title\n{ONE},Björk,"Oh, So Quiet"\n{TWO},Prince,1999\n'


def names(corpus):
    return [(song["artist"], song["title"]) for song in corpus.songs()]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("ö", "o\u0308").encode(),
        f"My songs, 2024\n\n{CLEAN},,\n\n".encode(),
        f"{CLEAN}{CLEAN}".encode(),
        f"sep=;\nMD5;Artist;Title\n{ONE.upper()};Björk;Oh, So Quiet\n{TWO};Prince;1999;\n".encode(),
        f"Song Title\tyear\t md5 \tartist_name\nOh, So Quiet\t\t{ONE}\tBjörk \n"
        f"1999\t1982\t{TWO}\tPrince".encode(),
    ],
)
def test_csv_as_people_save_it(tmp_path, data):
    (tmp_path / "names.csv").write_bytes(data)
    assert read_metadata(tmp_path / "names.csv") == {
        ONE: ("Björk", "Oh, So Quiet"),
        TWO: ("Prince", "1999"),
    }


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "needs a header"),
        (b"artist,title\nAbba,SOS\n", "needs a header"),
        (tune(), "needs a header"),
        (b"path,title\na.mid,Oh, So Quiet\n", "line 2 has more values"),
        (b"path,title\na.mid,One\na.mid,Two\n", "line 3 .* second name"),
        (b'path,title\na.mid,"One\nb.mid,Two\n', "line 3: .*quote"),
        (b'{"abc": 1}', "list of paths"),
        (b'{"abc": [', "line 1"),
    ],
)
def test_unclear_files_are_refused(tmp_path, data, cause):
    (tmp_path / "names").write_bytes(data)
    with pytest.raises(CorpusError, match=cause):
        read_metadata(tmp_path / "names")


def test_lakhs_list_names_new_and_stored_songs(corpus, tmp_path):
    listed = {
        ONE: ["sos.mid", "Various/abba1.mid", "ABBA/SOS.1.mid", "A/ABBA - SOS.mid"],
        TWO: ["Prince/1999.mid"],
        "0" * 32: ["Nobody/Nothing.mid"],
    }
    (tmp_path / "md5_to_paths.json").write_text(json.dumps(listed))
    corpus.ingest(write_files(tmp_path / "0", {f"{ONE}.mid": tune(1)}))
    assert names(corpus) == [(None, None)]
    later = write_files(tmp_path / "1", {f"{TWO}.mid": tune(2)})
    assert corpus.ingest(later, metadata=tmp_path / "md5_to_paths.json").metadata == (2, 1, 0)
    write_files(tmp_path, {f"1/{TWO}.mid": tune(2), "Downloads/untitled.mid": tune(1)})
    corpus.ingest(tmp_path)
    assert names(corpus) == [("ABBA", "SOS"), ("Prince", "1999")]


def test_paths_match_by_their_ends_unless_they_fit_several_files(corpus, tmp_path):
    files = {"a/intro.mid": tune(1), "b/intro.mid": tune(2), "b/ä.mid": tune(3)}
    corpus.ingest(write_files(tmp_path, files))
    (tmp_path / "names.csv").write_text(
        "file,artist,title\nintro.mid,Wrong,Wrong\n.\\b\\ä.mid,Right,\ntro.mid,Wrong,Wrong\n"
    )
    assert corpus.ingest(metadata=tmp_path / "names.csv").metadata == (1, 1, 1)
    assert names(corpus) == [("a", "intro"), ("b", "intro"), ("Right", "ä")]
    assert query(corpus, "SELECT title FROM files WHERE artist = 'Right'") == [("ä",)]


def test_a_path_may_have_been_given_curly_apostrophes(tmp_path):
    (tmp_path / "names.csv").write_text("path,title\nDon\u2019t.mid,Stop\n")
    assert read_metadata(tmp_path / "names.csv") == {"Don't.mid": (None, "Stop")}


def test_a_name_given_to_a_copy_names_the_song(corpus, tmp_path):
    corpus.ingest(write_files(tmp_path, {"a/first.mid": tune(1), "b/copy.mid": tune(1)}))
    (tmp_path / "names.csv").write_text("path,artist,title\nb/copy.mid,Abba,SOS\n")
    corpus.ingest(metadata=tmp_path / "names.csv")
    assert names(corpus) == [("Abba", "SOS")]
