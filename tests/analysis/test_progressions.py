"""Search, loops, filters, statistics and lead sheets, on songs whose chords are plain."""

import io
import json
import re

import mido
import pytest

from corpus import Corpus, CorpusError, analyze
from corpus.analysis.search.chord_text import read_progression
from corpus.analysis.spelling import chord_name
from corpus.convert import read_performance
from corpus.harmony.analyzer import find_harmony
from corpus.harmony.model import CHORD_TONES, DEGREES, MODES, Section, numeral
from corpus.index.blues import blues_choruses
from corpus.index.forms import form_of
from corpus.midi.writer import write_midi
from corpus.score.transcribe import transcribe
from tests.corpora import query, run, write_files
from tests.index.test_documented_sql import QUERIES
from tests.score.playing import drums, part, play


def song(text, *, up=0, beats=4, markers=()):
    """Each of the named chords lasts so many beats. A marker is a name and its bar."""
    low, high = [], []
    chords = [read_progression(word).readings[0][0].chords[0] for word in text.split()]
    for place, (root, triad, quality, bass) in enumerate(chords):
        tones = CHORD_TONES[quality or ("maj", "min")[triad]]
        for beat in range(beats * place, beats * (place + 1)):
            low.append((beat, 36 + ((root if bass is None else bass) + up) % 12, 0.9))
            high += [(beat, 60 + (root + up + tone) % 12, 0.9) for tone in tones]
    played = write_midi(play(part(low, 33), part(high), drums(len(chords) * beats // 4)))
    file, saved = mido.MidiFile(file=io.BytesIO(played)), io.BytesIO()
    for name, bar in markers:
        file.add_track().append(
            mido.MetaMessage("marker", text=name, time=4 * bar * file.ticks_per_beat)
        )
    file.save(file=saved)
    return saved.getvalue()


CADENCE = "C F G7 C "
LIFTED = CADENCE * 4 + "C Am Dm G " * 4 + "D Bm Em A " * 3 + "D G A7 D"
FILES = {
    "axis.mid": song("C G Am F " * 3 + CADENCE),
    "quick.mid": song(CADENCE + "G Am F C " * 5 + CADENCE, up=3, beats=2),
    "sevenths.mid": song("C G/B Am7 F C C7 F G7 C C"),
    "blues.mid": song("C F C C F F C C G7 F C G7 " * 2, up=9),
    "no blues.mid": song("C F C G F C " * 2),
    "spanish.mid": song("Am G F E " * 4 + "Am"),
    "lifted.mid": song(LIFTED, markers=[("Verse", 0), ("Chorus", 16), ("Chorus", 32)]),
}


@pytest.fixture(scope="module")
def location(new_database, tmp_path_factory):
    with Corpus(place := new_database()) as corpus:
        corpus.ingest(write_files(tmp_path_factory.mktemp("chords"), FILES), jobs=1)
    return place


@pytest.fixture(scope="module")
def stored(location):
    with Corpus(location) as corpus:
        yield corpus


def names(paths):
    return [re.search(r"([^/]+)\.mid", path)[1] for path in paths]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I V vi IV", ["quick", "axis", "sevenths"]),
        ("I-V-vi-IV", ["quick", "axis", "sevenths"]),
        ("C, G, Am, F", ["axis", "sevenths", "quick"]),
        ("E♭ B♭ Cm A♭", ["quick", "axis", "sevenths"]),
        ("I V vi7 IV", ["sevenths"]),
        ("I V6 vi IV", ["sevenths"]),
        ("D A/C# Bm G", ["sevenths"]),
        ("I V64 vi IV", []),
        ("I V VI IV", []),
        ("vi IV I V7/IV IV", ["sevenths"]),
        ("vi IV I7 I IV", []),
        ("IV I bII", []),
        ("i bVII bVI V", ["spanish"]),
        ("i VII VI V", ["spanish"]),
        ("C C F F C C G F C", ["blues"]),
        ("twelve-bar blues", ["blues"]),
        ("12 bar", ["blues"]),
    ],
)
def test_search_finds_the_songs_with_a_progression(stored, text, expected):
    hits = stored.search(text, all_versions=True)
    assert names(hit.path for hit in hits) == expected
    assert hits.song_count == len(expected)


def test_a_hit_tells_where_and_in_which_key(location, stored):
    (hit,) = stored.search("C G Am F", where="path~quick")
    assert (hit.semitones, hit.chords, hit.spans[:2]) == (3, "Eb Bb Cm Ab", [(1, 3), (3, 5)])
    assert stored.search("blues")[0].spans == [(0, 11), (12, 23)]
    assert stored.search("C C F F C C G F C")[0].spans == [(2, 10), (14, 22)]
    assert names(row["path"] for row in stored.songs("blues")) == ["blues"]
    result = run(location, "search", "I V vi IV", "--limit", 1, "--format", "json")
    assert [row["chords"] for row in json.loads(result.stdout)] == ["Eb Bb Cm Ab"]
    assert "Found in 3 songs" in result.stderr


@pytest.mark.parametrize(
    "text", ["I V vi IX", "C V", "E4 D4", "let it be", "-", "I V " * 40, "V42/"]
)
def test_a_malformed_query_gets_a_hint(location, text):
    result = run(location, "search", "--", text)
    assert result.exit_code == 1
    assert "such as 'I V vi IV'" in result.stderr


def test_a_groove_that_ends_like_a_file_is_still_text(location):
    groove = "kick x...|....|x...|.... snare ....|x...|....|x..x"
    assert "Found in 0 cells" in run(location, "search", groove).stderr


@pytest.mark.parametrize("quality", CHORD_TONES)
def test_every_chord_that_is_printed_can_be_typed(quality):
    def read(text):
        root, triad, stated, bass = read_progression(text).readings[0][0].chords[0]
        return root, stated or ("maj", "min", "dim", "aug")[triad], root if bass is None else bass

    for root in range(len(DEGREES)):
        assert read(numeral(root, quality)) == (root, quality, root)
        for key in range(24):
            for bass in range(12):
                name = chord_name(root, quality, bass, key % 12, MODES[key // 12])
                assert read(name) == (root, quality, bass)


@pytest.mark.parametrize(
    ("chord", "key", "name"),
    [
        ((10, "maj", 10), (5, "major"), "Bb"),
        ((10, "min", 10), (6, "major"), "A#m"),
        ((4, "7", 8), (0, "major"), "E7/G#"),
        ((5, "min", 8), (0, "major"), "Fm/Ab"),
        ((8, "dim7", 8), (9, "minor"), "G#dim7"),
        ((11, "maj", 11), (3, "minor"), "Cb"),
        ((9, "maj", 9), (1, "major"), "A"),
        ((3, "maj", 3), (9, "major"), "Eb"),
    ],
)
def test_chords_are_spelt_for_the_key(chord, key, name):
    assert chord_name(*chord, *key) == name


def test_the_rotations_of_a_loop_count_once(stored):
    rows = {row["ir"]: row for row in stored.patterns(kind="chords")}
    assert {text for text in rows if "vi" in text} == {"I V vi IV", "I vi ii V"}
    assert (rows["I V vi IV"]["song_count"], rows["I V vi IV"]["round_count"]) == (2, 8)
    assert [row["ir"] for row in stored.patterns("key~minor", kind="chords")] == ["i bVII bVI V"]
    assert list(stored.patterns("id=0", kind="chords")) == []


def test_search_finds_all_songs_that_a_listed_loop_counts(indexed):
    rows = list(indexed.patterns(kind="chords", min_size=0, limit=30))
    counts = [row["family_count"] for row in rows]
    assert counts == sorted(counts, reverse=True) != []
    for row in rows:
        hits = indexed.search(row["ir"], limit=99, all_versions=True)
        assert row["first_song_id"] in [hit.song_id for hit in hits]
        assert hits.song_count >= row["song_count"] and hits.family_count >= row["family_count"]


@pytest.mark.parametrize(
    "where", ["modulates", "key_changes=1", "modulates_by=1|2", "form=ABB, modulates"]
)
def test_filters_choose_the_song_that_modulates(stored, where):
    assert names(row["path"] for row in stored.songs(where)) == ["lifted"]
    assert list(stored.stats("modulations", where))[7]["count"] == 1


def test_filters_can_leave_it_out(stored):
    assert len(stored.song_ids("not modulates")) == len(FILES) - 1
    assert not stored.song_ids("modulates_by<0")
    assert stored.song_ids("modulates, section=chorus, section!=bridge")
    with pytest.raises(CorpusError, match="the sections are intro, verse"):
        stored.song_ids("section=refrain")


def test_statistics_of_one_song(stored):
    def figures(topic):
        return [tuple(row) for row in stored.stats(topic, "path~lifted").values]

    assert [row[:2] for row in figures("modulations") if row[2]] == [
        ("interval", 2),
        ("modes", "major to major"),
        ("place", "60% to 70%"),
        ("section", "chorus"),
    ]
    assert figures("transitions")[0][:4] == ("major", "V", "I", 11)
    assert ("major", "V7", 5) in [row[:3] for row in figures("chords")]
    assert [row[:2] for row in figures("harmonic-rhythm") if row[1]] == [("1", 40), ("2", 4)]
    assert [row[:4] for row in figures("sections") if row[1]] == [
        ("verse", 1, 0.333333, 16),
        ("chorus", 2, 0.666667, 16),
    ]


def test_cutting_at_chords_finds_the_pattern_that_two_to_a_bar_hide(stored):
    rows = {row["cut"]: row for row in stored.stats("cuts", "path~quick") if row["role"] == "bass"}
    assert [rows[cut]["cell_count"] for cut in ("barlines", "chords", "both")] == [14, 27, 28]
    assert rows["chords"]["pattern_share"] == pytest.approx(25 / 28)
    assert rows["both"]["pattern_share"] == pytest.approx(27 / 28)
    assert rows["barlines"]["pattern_share"] == pytest.approx(12 / 14)
    assert rows["barlines"]["repeat_share"] == pytest.approx(10 / 14)


def test_the_sections_hold_every_repeated_cell(indexed):
    rows = list(indexed.sql("SELECT * FROM song_forms"))
    total = sum(count for row in rows for name, count in row.items() if name.endswith("_repeats"))
    (repeats,) = (
        r for r in indexed.stats("coverage") if r["kind"] == "repeat" and r["basis"] == "cells"
    )
    assert total == repeats["cell_count"] > 0
    assert query(indexed, "SELECT count(*) FROM songs") == [(len(rows),)]


def test_the_queries_of_the_manual_find_what_they_name(stored):
    def answers(title):
        return query(stored, QUERIES[title])

    assert [row[2:] for row in answers("The truck driver's modulation")] == [("lifted", 32, 2)]
    assert [row[2] for row in answers("The Andalusian cadence")] == ["spanish"]
    assert ("I vi ii V", 1) in answers("The commonest chorus progression")


def test_a_blues_may_have_passing_chords_and_be_written_in_double_time():
    bars = ["C7", "F7", "C7", "C7", "F7", "F7", "C7", "C7", "Dm7", "G7", "C7", "G7"]
    text = " ".join(f"{bar} {bar} {bar} {'Bb' if n % 2 else bar}" for n, bar in enumerate(bars))
    performance = read_performance(song(f"{text} {text}", beats=2), voicing=True)
    transcription = transcribe(performance)
    harmony = find_harmony(performance, transcription)
    found = blues_choruses(transcription.score, harmony.chords.astype("u1"), harmony.starts)
    assert [chorus[:2] for chorus in found] == [(0, 23), (24, 47)]


def test_a_form_leaves_out_the_frame_and_long_runs():
    parts = [("A", "intro"), *[("B", "verse")] * 5, ("D", None), ("B", "verse"), ("E", "outro")]
    assert form_of([Section(0, 8, *each, False) for each in parts]) == "AAABA"


def test_show_opens_with_a_lead_sheet(location, stored):
    assert stored.analysis("lifted") == analyze(FILES["lifted.mid"])
    text = re.sub(" +", " ", run(location, "show", "lifted").stdout)
    assert "Key: C major\nThe sections are from the file's own markers.\n[A] verse\n" in text
    assert " 0 | C | F | G7 | C | % | F | G7 | C |\n" in text
    assert " 32 | (to D major) D | Bm | Em | A |" in text
    text = run(location, "show", "lifted", "--numerals", "--measures", "33-34").stdout
    assert "Key: D major" in text and "  33 | vi | ii |\n" in text
