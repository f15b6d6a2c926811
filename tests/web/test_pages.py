import io
import itertools
import re
import threading
from contextlib import closing, contextmanager
from xml.etree.ElementTree import fromstring

import mido
import pytest
from flask.testing import FlaskClient
from markupsafe import Markup

from corpus import Corpus
from corpus.analysis import lineage
from corpus.analysis.grid import load_grid
from corpus.analysis.palette import STYLES
from corpus.limits import MAX_FILE_BYTES
from corpus.store.database import DatabaseError
from corpus.web.app import open_app
from corpus.web.memo import Memo, StillCounting
from tests.corpora import query, run, tune, write_files
from tests.export.exports import change

MARKUP = "<img src=x onerror=alert(1)>"


class PatientClient(FlaskClient):
    """Like a browser, it asks again while a page is being counted."""

    def open(self, *arguments, **options):
        while (reply := super().open(*arguments, **options)).status_code == 202:
            assert "Refresh" in reply.headers
        return reply


@contextmanager
def visit(location):
    with open_app(location, hosts=["localhost"]) as app:
        yield PatientClient(app, app.response_class)


def text_of(reply):
    return " ".join(Markup(reply.text).striptags().split())


@pytest.fixture
def real(real_data, tmp_path):
    """A corpus of a few songs that have each had a fault, and a client of it."""
    names = "Dancing Queen.1.mid", "Money, Money, Money.mid"
    with Corpus(location := tmp_path / "corpus.db") as corpus:
        corpus.ingest([real_data / "lakh" / "ABBA" / name for name in names])
        with visit(location) as client:
            yield corpus, client


@pytest.fixture
def visitor(examples, location):
    with visit(location) as client:
        yield client


@pytest.fixture
def client(corpus, database, tmp_path):
    files = {f"{MARKUP}.mid": tune(0), "broken.mid": b"no music"}
    corpus.ingest(write_files(tmp_path / "midi", files | {"other.mid": tune(27)}))
    with visit(database) as client:
        yield client


def test_every_page_answers_and_markup_stays_text(client, corpus):
    song = f"/songs/{corpus.find('onerror')}"
    lists = [f"/patterns?kind={kind}" for kind in ("patterns", "grooves", "bags", "progressions")]
    others = ["/", "/songs", "/files", "/queues", "/patterns/0 7 0 7", f"{song}/cells/1/2"]
    drawn = [f"{song}/picture.svg", f"{song}/passage?measures=0-3&channel=2"]
    searches = [f"/search?{way}={MARKUP}" for way in ("chords", "notes", "song")]
    for address in (song, *lists, *others, *drawn, *searches, "/search?song=1"):
        reply = client.get(address)
        assert reply.status_code == 200, address
        assert MARKUP not in reply.text
        assert "default-src 'none'" in reply.headers["Content-Security-Policy"]
    assert "<" not in client.get(f"{song}/decoded.mid").headers["Content-Disposition"]
    assert "&lt;img src=x" in client.get(song).text
    assert "not a MIDI file" in client.get("/files").text
    assert "onerror" not in client.get("/songs?q=other.mid").text
    assert "cannot read the filter" in client.get("/songs?filter=tempo").text
    assert client.get("/songs/99").status_code == 404
    assert client.get("/", headers={"Host": "example.org"}).status_code == 400


def test_a_track_name_stays_text(visitor, examples):
    song = f"/songs/{examples.find('One.mid')}"
    parts = ("", "/cells/0/0", "/passage?channel=0", "/picture.svg")
    pages = [visitor.get(song + part).text for part in parts]
    for page in (*pages, visitor.get(f"{song}/drawing.json").json["lines"]):
        assert "&lt;i&gt;" in page and "<i>" not in page
    fromstring(pages[-1])  # XML forbids the name's control character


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
        assert re.search("out of date", client.get(address).text), address
    corpus.index()
    first = client.get("/").text
    assert "<dd>3</dd>" in first and "notice" not in first


def test_figures_outlast_a_workers_heartbeat_but_no_change_to_songs(postgres, tmp_path):
    counts = itertools.count()

    def figure(_):
        return next(counts)

    with Corpus(postgres.new_database()) as corpus:
        corpus.ingest(write_files(tmp_path, {"a.mid": tune()}), jobs=1)
        with closing(Memo(corpus.database)) as memo:
            for statement, expected in [
                ("INSERT INTO workers VALUES ('idle', '[]', 1, 0)", 0),
                ("UPDATE workers SET alive_until = 1", 0),
                ("UPDATE songs SET split = 'test'", 1),
                ("DELETE FROM paths", 2),
            ]:
                change(corpus, statement)
                assert memo.get(figure) == (expected, None)


def test_names_are_found_without_accents_and_an_empty_list_has_a_cause(client, corpus):
    change(corpus, "UPDATE songs SET artist = 'Björk' WHERE title = 'other'")
    assert "Björk" in client.get("/songs?q=bjork+OTHER").text
    assert "'tempo>900' removed 2" in text_of(client.get("/songs?filter=has_bass,tempo>900"))


def test_file_page_and_notebook_have_one_picture(client, corpus, database, tmp_path):
    song = corpus.find("onerror")
    grid = corpus.grid(song)
    run(database, "show", song, "--svg", tmp_path / "song.svg")
    svg = (tmp_path / "song.svg").read_text(encoding="utf-8")
    assert svg == grid._repr_svg_() and svg == client.get(f"/songs/{song}/picture.svg").text
    assert len(fromstring(svg).findall(".//*[@data-measure]")) == len(grid.cells)
    midi = mido.MidiFile(file=io.BytesIO(client.get(f"/songs/{song}/decoded.mid").data))
    onsets = sum(message.type == "note_on" and message.velocity > 0 for message in midi)
    assert onsets == len(client.get(f"/songs/{song}/notes.json").json["starts"]) == 96


def test_sources_sound_and_list_their_copies(indexed):
    for song in indexed.song_ids()[::4]:
        grid = indexed.grid(song)
        links = [(place, pair[1]) for place in grid.cells for pair in lineage.sources(grid, place)]
        assert links and all(source in grid.cells for _, source in links)
        for place, source in links[::100]:
            exact, moved, partial = lineage.copies(grid, source)
            assert place in exact + moved + partial
            assert (place in exact) == (notes_of(grid, place) == notes_of(grid, source))


def notes_of(grid, place):
    onsets = grid.score.cell(*place)
    return grid.score.steps[onsets].tolist(), grid.score.pitches[onsets].tolist()


def test_a_reference_is_quoted_as_the_tokens_spell_it(indexed):
    kinds = set()
    for grid in map(indexed.grid, indexed.song_ids()[::4]):
        for each in {reference for cell in grid.cells.values() for reference in cell.references}:
            kinds.add(each.kind)
            first = grid.cells.get((each.measure, each.channel))
            words = first.words if first else grid.measure_words[each.measure]
            assert f" {each.words} " in f" {' '.join(words)} "
    assert len(kinds) == 7


def test_a_progression_occurs_as_often_as_it_is_counted(indexed):
    common = "SELECT ir, cell_count FROM progression_reuse ORDER BY cell_count DESC LIMIT 5"
    for ir, count in query(indexed, common):
        found = indexed.occurrences(ir, limit=None).found
        assert sum(len(each.measures) for each in found) == count


def test_cells_are_described_truly(real):
    corpus, client = real
    song = corpus.find("Dancing")
    chord, drums = (text_of(client.get(f"/songs/{song}/cells/3/{channel}")) for channel in (2, 0))
    assert "polysynth · 3 notes: A3 C♯4 E4" in chord and "Dancing" not in chord
    assert re.search(r"\d+ with the same notes: .* \d+ with part of it", chord)
    assert "24 of its 28 notes are written out" in drums
    picture = fromstring(corpus.grid(song).svg(range(3, 4)))
    assert picture.find(".//*[@data-measure]").get("fill") == STYLES["new"].tint
    both = text_of(client.get(f"/songs/{song}/cells/41/2"))
    assert re.search(r"says harmony_\d+_\d+ Measure \d+ says pattern_\d+_\d+", both)
    cells = f"/songs/{corpus.find('Money')}/cells/82"
    assert "semitone" in client.get(f"{cells}/1").text
    assert "semitone" not in client.get(f"{cells}/0").text


@pytest.mark.parametrize("kind", ["patterns&role=melody", "bags&role=bass", "grooves", "bags"])
def test_a_card_opens_a_page_of_as_many_songs(visitor, kind):
    link = r'href="(/patterns/[^"]+)">(\d+) times? in (\d+) song'
    cards = re.findall(link, visitor.get(f"/patterns?kind={kind}").text)
    assert cards
    for address, times, songs in cards[:8]:
        assert re.search(rf"songs? ?{songs} times? ?{times} ", text_of(visitor.get(address)))


def test_the_id_of_a_progression_opens_its_page(visitor, examples):
    row = next(iter(examples.patterns(kind="progressions")))
    assert f"<code>{row['ir']}</code>" in visitor.get(f"/patterns/{row['progression_id']}").text


def test_an_empty_corpus_says_how_to_ingest(corpus, database):
    corpus.ingest([])
    with visit(database) as client:
        for address in ("/", "/songs", "/search", "/patterns", "/files"):
            page = client.get(address).text
            assert "corpus ingest FOLDER" in page and "<table" not in page


def test_files_are_listed_though_none_became_a_song(corpus, database, tmp_path):
    corpus.ingest(write_files(tmp_path / "midi", {"broken.mid": b"no music"}))
    with visit(database) as client:
        assert "broken.mid" in client.get("/files").text and "no songs" in client.get("/").text


def test_a_page_past_the_end_leads_to_the_last(visitor):
    for first in ("/songs?sort=title", "/files?status=ok", "/patterns/0 7 0 7?role=bass"):
        reply = visitor.get(f"{first}&page=9", follow_redirects=True)
        assert reply.request.args["page"] == "1" and '<th scope="row"' in reply.text


def test_one_of_a_thing_is_singular(visitor, examples):
    song = f"/songs/{examples.find('One.mid')}"
    for address in (song, f"{song}/picture.svg", f"{song}/cells/0/0", f"{song}/passage"):
        assert not re.search(r"\b1 (measure|note|channel)s", visitor.get(address).text)
    assert "1 measure " in visitor.get(song).text


def test_the_parts_of_a_huge_song_make_up_the_whole(examples):
    whole, cells, measure = examples.grid("Wall.mid"), [], 0
    while measure < whole.score.measure_count:
        part = load_grid(examples.database, whole.song_id, around=measure)
        assert part.measures.start == measure and len(part.cells) < len(whole.cells)
        cells, measure = [*cells, *part.cells.items()], part.measures.stop
    assert cells == list(whole.cells.items())


def test_a_search_says_what_is_wrong_with_it(visitor, tmp_path):
    (tmp_path / "secret.mid").write_bytes(tune(27))
    for arguments, cause in {
        "notes=C4 H4": "cannot read the note",
        "song=1&measures=9-2": "as in 8 or 8-15",
        "song=1&measures=900": "has measures 0 to",
        "song=1&channel=two": "as a whole number",
        "notes=C D E&filter=tempo": "cannot read the filter",
        f"chords={tmp_path / 'secret.mid'}": "chord",
    }.items():
        page = visitor.get(f"/search?{arguments}").text
        assert cause in re.search(r'role="alert" >(.*)', page)[1] and 'id="hits"' not in page
    upload = {"midi": (io.BytesIO(bytes(MAX_FILE_BYTES + 2**17)), "large.mid")}
    assert "over the limit of 16 MiB" in visitor.post("/search", data=upload).text


def test_a_slow_count_holds_up_no_page_and_its_error_is_told(examples):
    released = threading.Event()

    def count(_):
        released.wait()
        return 1 / 0

    with closing(Memo(examples.database)) as memo:
        memo.prepare(count)
        with pytest.raises(StillCounting):
            memo.get(count)
        released.set()
        with pytest.raises(ZeroDivisionError):
            memo.get(count)
