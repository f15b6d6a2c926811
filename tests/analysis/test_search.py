import hashlib
import json
from random import Random

import pytest

from benchmarks.families import NOTE_NAMES, melody_measures, read_files
from corpus import Corpus
from corpus.convert import read_music
from corpus.errors import CorpusError
from corpus.midi.writer import write_midi
from corpus.score.perform import perform
from tests.corpora import query, run, write_files
from tests.tokenizer.music import moved, song
from tests.versions import arranged, melody, midi, stretched, version

TUNE = melody(1)
# The first song has measures 8 to 11 again at its end.
FILES = {
    "Band/a.mid": midi(arranged(TUNE + TUNE[8:12])),
    "Band/b.mid": midi(arranged(TUNE[:16] + melody(50, 16), 1, semitones=3)),
    **{f"Others/{seed}.mid": version(seed) for seed in range(2, 9)},
}


@pytest.fixture(scope="module")
def location(new_database, tmp_path_factory):
    location = new_database()
    with Corpus(location) as corpus:
        corpus.ingest(write_files(tmp_path_factory.mktemp("midi"), FILES), jobs=1)
    return location


@pytest.fixture
def stored(location):
    with Corpus(location) as corpus:
        yield corpus


def places(hits):
    return [(hit.title, hit.match, hit.semitones, hit.channel, hit.spans) for hit in hits]


def test_a_passage_is_found_in_any_key_and_on_any_beat(stored):
    notes = [(4 * m + t + 1, p - 7) for m, cell in enumerate(TUNE[8:12]) for t, p in cell.items()]
    later = [{t % 4: p for t, p in notes if t // 4 == measure} for measure in range(5)]
    assert places(stored.search(midi=midi(song(melody=later)), all_versions=True)) == [
        ("a", 1.0, 7, 2, [(8, 11), (32, 35)]),
        ("b", 1.0, 10, 2, [(8, 11)]),
    ]


def test_a_passage_with_a_missing_and_a_wrong_note_matches_less(stored):
    cells = moved(TUNE[20:24], 2)
    del cells[0][0], cells[3][sorted(cells[3])[-2]]
    cells[1][0] += 1
    (hit,) = stored.search(midi=midi(song(melody=cells)))
    assert (hit.title, hit.semitones, hit.spans) == ("a", -2, [(20, 23)])
    assert 0.7 < hit.match < 1


@pytest.mark.parametrize("stretch", [0.5, 2])
def test_a_passage_is_found_at_double_and_half_time(stored, stretch):
    (hit,) = stored.search(midi=midi(song(melody=stretched(TUNE[20:24], stretch))))
    assert (hit.title, hit.match, hit.spans) == ("a", 1.0, [(20, 23)])


def test_a_passage_with_ornaments_and_split_notes_is_found(stored):
    cells = [{**cell, 0.25: cell[0], 3.875: cell[0] + 1} for cell in TUNE[20:24]]
    (hit,) = stored.search(midi=midi(song(melody=cells)))
    assert (hit.title, hit.spans[0][0]) == ("a", 20)
    assert hit.match > 0.7


def test_of_equal_matches_melodies_and_rare_intervals_come_first(corpus, tmp_path):
    def played(role, *pitches):
        cells = [dict(enumerate(pitches[n : n + 4])) for n in range(0, len(pitches), 4)]
        if role == "melody":
            return midi(arranged(cells + melody(pitches, 8)))
        return midi(song(bass=moved(cells * 3, -36), melody=melody(9, 6)))

    files = {
        "a bass.mid": played("bass", 72, 74, 76, 78, 84, 76, 82, 74),
        "b steps.mid": played("melody", 72, 74, 76, 78, 84, 85, 86, 87),
        "c leaps.mid": played("melody", 69, 70, 71, 78, 84, 76, 82, 74),
        "d melody.mid": played("melody", 72, 74, 76, 78, 84, 76, 82, 74),
    }
    corpus.ingest(write_files(tmp_path, files), jobs=1)
    hits = corpus.search(notes="C D E F# C E A# D")
    # Both b and c have five of the notes, but steps say too little.
    assert [hit.title[0] for hit in hits] == [*"dac"]


def test_measures_of_a_stored_song(stored):
    melodies = stored.search(song="a.mid", measures=(0, 3), role="melody", all_versions=True)
    assert places(melodies) == [("a", 1.0, 0, 2, [(0, 3)]), ("b", 1.0, 3, 2, [(0, 3)])]
    chosen = stored.search(song="a.mid", measures=(0, 3), channel=2, where="title=b")
    assert places(chosen) == places(melodies[1:])
    first, second = stored.search(song="a.mid", measures=(0, 3), all_versions=True)[:2]
    assert (first.title, first.match, second.title) == ("a", 1.0, "b")
    assert second.match < 1  # its bass line differs


def test_a_whole_piece_ranks_the_most_similar_songs(stored):
    piece = midi(arranged(TUNE + TUNE[8:12], semitones=-2))
    first, second, *others = stored.search(midi=piece, all_versions=True)
    assert (first.title, first.match, first.semitones) == ("a", 1.0, 2)
    assert (second.title, second.semitones, second.role) == ("b", 5, "melody")
    assert second.spans[0] in [(0, 14), (0, 15)]
    assert 0.2 < second.match < 0.6
    assert all(hit.match < 0.02 for hit in others)


def test_a_pattern_by_id_or_text(stored, location):
    ((pattern_id, ir),) = query(
        stored,
        "SELECT id, ir FROM patterns JOIN cells ON id = pattern_id "
        "WHERE song_id = 1 AND channel = 2 AND measure = 8",
    )
    assert stored.search(ir) == stored.search(pattern_id)
    rows = json.loads(run(location, "search", ir, "--all-versions", "--format", "json").stdout)
    assert [(row["title"], row["measures"]) for row in rows[:2]] == [("a", "8, 32"), ("b", "8")]


def test_a_family_has_one_hit_with_the_number_of_its_versions(stored):
    ((pattern_id,),) = query(
        stored, "SELECT pattern_id FROM cells WHERE song_id = 1 AND channel = 2 AND measure = 8"
    )
    for asked in ({"pattern": pattern_id}, {"song": 1}, {"song": 1, "measures": (8, 11)}):
        hits = stored.search(**asked)
        assert (hits[0].title, hits[0].versions) == ("a", 2)
        assert len({hit.family_id for hit in hits}) == len(hits)
    assert stored.search(song=1, where="title=b")[0].versions == 1


def test_typed_notes_are_found_in_any_key_and_rhythm(location):
    names = "C Db D D# e F f# G Ab A B♭ B".split()  # noqa: SIM905
    pitches = [pitch - 5 for cell in TUNE[20:23] for pitch in cell.values()]
    notes = " ".join(f"{names[pitch % 12]}{pitch // 12 - 1}" for pitch in pitches)
    first = json.loads(run(location, "search", "--notes", notes, "--format", "json").stdout)[0]
    assert (first["title"], first["match"], first["semitones"]) == ("a", 1, 5)


def test_a_listed_progression_can_be_searched_for(stored, location):
    [listed] = stored.patterns(kind="progressions", min_size=0, limit=1)
    words = ("search", listed["ir"], "--all-versions", "--format", "json")
    rows = json.loads(run(location, *words).stdout)
    assert [row["role"] for row in rows] == ["bass"] * listed["song_count"]


@pytest.mark.parametrize("name", ["take_2 final.mid", "take_2", "0042"])
def test_a_file_whose_name_reads_like_a_pattern(location, tmp_path, monkeypatch, name):
    monkeypatch.chdir(write_files(tmp_path, {name: FILES["Band/b.mid"]}))
    assert json.loads(run(location, "search", name, "--format", "json").stdout)[0]["title"] == "b"


def test_saving_a_hit(location, tmp_path):
    (tmp_path / "query.mid").write_bytes(midi(song(melody=TUNE[4:8])))
    words = ("search", tmp_path / "query.mid", "--all-versions")
    words += ("--hit", 2, "--save", tmp_path / "hit.mid")
    assert run(location, *words).exit_code == 0
    expected = read_music(FILES["Band/b.mid"], expression=True).excerpt(4, 8)[0]
    assert (tmp_path / "hit.mid").read_bytes() == write_midi(perform(*expected))
    assert "exists already" in run(location, *words).stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((), "search for one thing"),
        (("5", "--song", "1"), "search for one thing"),
        (("5", "--role", "bass"), "choose notes from"),
        (("5", "--notes", "C D"), "search for one thing"),
        (("--notes", "C D E", "--role", "bass"), "choose notes from"),
        (("--notes", "C4 H4"), "cannot read the note 'H4'"),
        (("--notes", "C4 B9"), "cannot read the note 'B9'"),
        (("--notes", "C4 C4 C5"), "two different notes"),
        (("--notes", ""), "type 2 to 200 notes"),
        (("--notes", "C D " * 101), "type 2 to 200 notes"),
        (("--song", "1", "--hit", "1"), "add --save"),
        (("missing.mid",), "No such file"),
        ((__file__,), "not a MIDI file"),
        (("--song", "1", "--measures", "90-93"), "measures 0 to 35"),
        (("--song", "1", "--channel", "7"), "it has 0 (drums), 1 (bass), 2 (melody)"),
        (("--song", "1", "--measures", "0-3", "--role", "drums"), "for drums"),
        (("--song", "1", "--role", "drums"), "for drums"),
    ],
)
def test_mistakes(location, words, message):
    result = run(location, "search", *words)
    assert result.exit_code == 1
    assert message in result.stderr


def test_a_stale_index_is_refused(corpus, tmp_path):
    corpus.ingest(write_files(tmp_path, {"a.mid": version(1)}), index=False)
    with pytest.raises(CorpusError, match="corpus index"):
        corpus.search(midi=version(1))


def test_real_melodies(real_data, tmp_path):
    random, found, folder = Random(0), [], real_data / "lakh" / "Billy Joel"
    md5s = {path: hashlib.md5(path.read_bytes()).hexdigest() for path in sorted(folder.iterdir())}
    with Corpus(tmp_path / "corpus.db") as corpus:
        corpus.ingest(folder, jobs=1)
        for file in read_files(corpus, md5s)[:15]:
            if cut := melody_measures(corpus, file, random):
                notes = " ".join(NOTE_NAMES[(pitch + 3) % 12] for pitch in cut[1])
                passage = {"song": file.song_id, "measures": (cut[0], cut[0] + 3), "role": "melody"}
                for hits in (corpus.search(notes=notes), corpus.search(**passage)):
                    found.append(hits[0].family_id == file.family_id and hits[0].match > 0.9)
    assert len(found) > 20
    assert sum(found) >= 0.9 * len(found)
