import io
import re
from xml.etree.ElementTree import fromstring

import mido
import pytest

from corpus.analysis import lineage
from corpus.store.database import DatabaseError
from corpus.web.app import open_app
from tests.corpora import query, run, tune, write_files

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def client(corpus, database, tmp_path):
    files = {f"{MARKUP}.mid": tune(0, name=f"<b>\x01{MARKUP}"), "broken.mid": b"no music"}
    corpus.ingest(write_files(tmp_path / "midi", files | {"other.mid": tune(27)}))
    with open_app(database, hosts=["localhost"]) as app:
        yield app.test_client()


def test_every_page_answers_and_markup_stays_text(client, corpus):
    song = f"/songs/{corpus.find('onerror')}"
    lists = [f"/patterns?kind={kind}" for kind in ("patterns", "grooves", "bags", "progressions")]
    others = ["/", "/songs", "/files", "/queues", "/patterns/0 7 0 7", f"{song}/cells/1/2"]
    for address in (song, *lists, *others):
        reply = client.get(address)
        assert reply.status_code == 200, address
        assert MARKUP not in reply.text and "<b>\\x01" not in reply.text
        assert "default-src 'none'" in reply.headers["Content-Security-Policy"]
    assert "&lt;img src=x" in client.get(song).text
    assert "not a MIDI file" in client.get("/files").text
    assert "onerror" not in client.get("/songs?q=other.mid").text
    assert "cannot read the filter" in client.get("/songs?filter=tempo").text
    assert client.get("/songs/99").status_code == 404
    assert client.get("/", headers={"Host": "example.org"}).status_code == 400


def test_the_connection_cannot_write(client, corpus):
    database = client.application.extensions["corpus"].database
    refusals = DatabaseError, database.engine.dialect.loaded_dbapi.Error
    with pytest.raises(refusals, match=r"read-?only"), database.write() as connection:
        connection.connection.driver_connection.execute("DELETE FROM songs")
    assert len(corpus.song_ids()) == 2


def test_a_stale_index_is_announced(client, corpus, tmp_path):
    assert "<dd>2</dd>" in client.get("/").text
    corpus.ingest(write_files(tmp_path / "more", {"new.mid": tune(99)}), index=False)
    for address in ("/", "/patterns", "/songs", f"/songs/{corpus.find('new.mid')}"):
        assert re.search("out of date|were counted at", client.get(address).text), address


def test_file_page_and_notebook_have_one_picture(client, corpus, database, tmp_path):
    song = corpus.find("onerror")
    grid = corpus.grid(song)
    run(database, "show", song, "--svg", tmp_path / "song.svg")
    svg = (tmp_path / "song.svg").read_text(encoding="utf-8")
    assert svg == grid._repr_svg_() and svg in client.get(f"/songs/{song}").text
    assert len(fromstring(svg).findall(".//*[@data-measure]")) == len(grid.cells)
    midi = mido.MidiFile(file=io.BytesIO(client.get(f"/songs/{song}/decoded.mid").data))
    onsets = sum(message.type == "note_on" and message.velocity > 0 for message in midi)
    assert onsets == len(client.get(f"/songs/{song}/notes.json").json["starts"]) == 96


def test_sources_sound_and_list_their_copies(indexed):
    for song in indexed.song_ids()[::4]:
        grid = indexed.grid(song)
        links = [(place, pair[1]) for place in grid.cells for pair in lineage.sources(grid, place)]
        assert links and all(source in grid.cells for _, source in links)
        assert all(place in lineage.copies(grid, source) for place, source in links[::100])


def test_a_progression_occurs_as_often_as_it_is_counted(indexed):
    common = "SELECT ir, cell_count FROM progression_reuse ORDER BY cell_count DESC LIMIT 5"
    for ir, count in query(indexed, common):
        found = indexed.occurrences(ir, limit=None).found
        assert sum(len(each.measures) for each in found) == count
