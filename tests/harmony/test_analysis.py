"""Chords, keys and sections of small songs whose answers are plain."""

import io

import mido
import numpy as np
import pytest

from corpus import analyze
from corpus.harmony.markers import section_name
from corpus.harmony.network import MAX_UNIT, ONE, load_network
from corpus.midi.writer import write_midi
from tests.corpora import query, write_files
from tests.harmony.songs import CHORUS, VERSE, song
from tests.score.playing import drums, part, play


def test_chords_have_their_place_and_numeral():
    analysis = analyze(song([(root + 3, quality) for root, quality in VERSE + CHORUS]))
    assert analysis.key == "Eb major"
    assert analysis.chords[1] == (4.0, 4.0, 0, "min", 0, "vi")
    assert " ".join(chord.numeral for chord in analysis.chords[4:]) == "I vi IV V IV V7 I ii V7 I"


def test_numerals_count_from_the_major_scale_in_a_minor_key():
    analysis = analyze(song([(9, "min"), (7, "maj"), (5, "maj"), (4, "maj")] * 4 + [(9, "min")]))
    assert analysis.key == "A minor"
    assert [chord.numeral for chord in analysis.chords[:4]] == ["i", "bVII", "bVI", "V"]


def signed(midi, key):
    file = mido.MidiFile(file=io.BytesIO(midi))
    file.add_track().append(mido.MetaMessage("key_signature", key=key))
    return file


@pytest.mark.parametrize("key", ["Eb", "Bb"])
def test_a_key_signature_settles_a_doubt(key):
    vamp = song([(10, "maj"), (3, "maj"), (3, "maj"), (10, "maj")] * 8)
    assert analyze(signed(vamp, key)).key == f"{key} major"


@pytest.mark.parametrize("key", ["G", "F", "Db"])
def test_the_notes_outweigh_a_wrong_key_signature(key):
    assert analyze(signed(song(VERSE + CHORUS), key)).key == "C major"


def test_a_modulation_keeps_the_numerals():
    bars = 2 * (VERSE + CHORUS) + [(root + 2, quality) for root, quality in VERSE + CHORUS]
    analysis = analyze(song(bars))
    assert analysis.keys == ((0, 32, 0, "major"), (32, 16, 2, "major"))
    assert [c.numeral for c in analysis.chords if c.start >= 128][:4] == ["I", "vi", "IV", "V"]


@pytest.mark.parametrize("lift", [0, 1])
def test_sections_that_return_share_a_letter_even_in_a_new_key(lift):
    choruses = [bar for bar in range(48) if bar // 8 % 2]
    held = [(4 * bar + n / 2, 84 + lift * (bar >= 32), 0.5) for bar in choruses for n in range(8)]
    bars = 2 * (VERSE + CHORUS) + [(root + lift, quality) for root, quality in VERSE + CHORUS]
    sections = analyze(song(bars, [part(held, 48)])).sections
    assert [section[:3] for section in sections] == [(8 * n, 8, "AB"[n % 2]) for n in range(6)]


def test_the_tune_tells_verse_from_chorus_over_one_loop():
    verse = [(0.5, 64), (1, 64), (1.5, 62), (2, 60), (2.5, 62)]
    chorus = [(0, 79), (1.5, 81), (3, 77), (3.5, 76)]
    tune = [
        (4 * bar + beat, pitch + (0, 0, 5, 2)[bar % 4], 0.5)
        for bar in range(48)
        for beat, pitch in (chorus if bar // 8 % 2 else verse)
    ]
    sections = analyze(song(6 * VERSE, [part(tune, 73)])).sections
    both = ("A", "verse"), ("B", "chorus")
    assert [section[:4] for section in sections] == [(8 * n, 8, *both[n % 2]) for n in range(6)]


def test_a_song_that_never_changes_is_cut_into_returns():
    sections = analyze(song(10 * VERSE)).sections
    assert max(section.length for section in sections) <= 24
    assert {section.letter for section in sections} == {"A"}


def test_markers_give_the_sections():
    file = mido.MidiFile(file=io.BytesIO(song(2 * (VERSE + CHORUS))))
    bars = 4 * file.ticks_per_beat
    markers = {"Intro": 0, "Verse 1": 3, "Ritornello": 10, "2nd verse": 9}
    file.add_track().extend(
        mido.MetaMessage("marker", text=text, time=gap * bars) for text, gap in markers.items()
    )
    assert analyze(file).sections == (
        (0, 3, "A", "intro", True),
        (3, 10, "B", "verse", True),
        (13, 9, "C", "chorus", True),
        (22, 10, "B", "verse", True),
    )


@pytest.mark.parametrize(
    ("text", "name"),
    [("Pre-Chorus 2", "pre-chorus"), ("V2", "verse"), ("rit.", None), ("Universe", None)],
)
def test_what_a_marker_names(text, name):
    assert section_name(text) == name


def test_a_keyswitch_is_no_bass_note():
    switches = part([(4 * bar, 13, 4) for bar in range(16)], 48)
    assert analyze(song(VERSE + CHORUS, [switches])).chords == analyze(song(VERSE + CHORUS)).chords


def test_drums_alone_have_no_harmony():
    analysis = analyze(write_midi(play(drums())))
    assert (analysis.chords, analysis.keys, analysis.key) == ((), (), None)


def test_sections_cover_a_song_of_one_note_and_a_very_long_one():
    for midi, count in ((write_midi(play(part([(0, 60)]))), 1), (song(VERSE * 70), 560)):
        sections = analyze(midi).sections
        ends = np.cumsum([section.length for section in sections]).tolist()
        assert [section.measure for section in sections] + [count] == [0, *ends]


@pytest.mark.parametrize("name", ["chords", "keys", "sections", "letters", "names"])
def test_no_sum_in_a_network_can_be_rounded(name):
    first, middle, last = load_network(name)
    for layer in (first, *middle, last):
        assert np.array_equal(layer.weights, layer.weights.round())
        assert np.abs(layer.weights).sum(axis=(0, 1)).max() * MAX_UNIT * ONE < 2**24


def test_the_tables_hold_what_analyze_gives(corpus, tmp_path):
    midi = song(5 * (VERSE + CHORUS) + [(root + 1, quality) for root, quality in VERSE + CHORUS])
    write_files(tmp_path, {"a.mid": midi, "b.mid": write_midi(play(drums()))})
    corpus.ingest(tmp_path / "a.mid")
    corpus.ingest(tmp_path / "b.mid")
    analysis = analyze(midi)
    for table in ("chords", "keys", "sections"):
        rows = query(corpus, f"SELECT * FROM {table} WHERE song_id = 1 ORDER BY 2")
        assert tuple(row[1:] for row in rows) == getattr(analysis, table)
    assert query(corpus, "SELECT count(*) FROM chords WHERE song_id = 2") == [(0,)]
    assert query(corpus, "SELECT key FROM songs ORDER BY id") == [("C major",), (None,)]
    assert not corpus.verify().faults
