"""Made-up songs, each with one thing wrong in its file."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.beat import f_measure, on_time
from benchmarks.fitting.played import replay
from benchmarks.fitting.songs import with_notes
from corpus.beat.grid import find_grid
from corpus.beat.timeline import seconds_at, sounds_in_seconds
from corpus.midi.model import Marker
from corpus.midi.reader import read_midi
from corpus.midi.writer import write_midi
from corpus.score.transcribe import transcribe
from tests.score.playing import PROGRESSION, band, part, play, times_of
from tests.score.test_faithful import check_faithful, random_performance


def quarters(song):
    return (song.transcription.score.measure_steps / 24).tolist()


def joined(*bands):
    return [
        ([n for notes, *_ in same for n in notes], *same[0][1:])
        for same in zip(*bands, strict=True)
    ]


def waltz(count):
    bars = [(3 * bar, *PROGRESSION[bar % 4]) for bar in range(count)]
    return (
        part((time, root - 12, 2.5) for time, root, _ in bars),
        part((time + n, p, 0.5) for time, _, chord in bars for n in (1, 2) for p in chord),
        part((time, chord[-1] + 12, 2.8) for time, _, chord in bars),
    )


def played_band(tempo, seed=0):
    barlines = np.arange(32) * 240 / tempo
    return replay(play(*band(32), tempos=[(0, tempo)]), barlines, np.random.default_rng(seed))


def test_a_right_grid_is_left_alone():
    performance = play(*band(32), tempos=[(0, 120), (8, 60)])
    song = find_grid(performance)
    assert song.grid == "file"
    assert song.performance is performance
    assert song.measure_seconds()[:5].tolist() == [0, 2, 4, 8, 12]


@pytest.mark.parametrize("tempo", [84, 107, 140])
def test_a_played_song_gets_the_measures_of_its_original(tempo):
    performance, barlines = played_band(tempo, seed=tempo)
    song = find_grid(performance)
    assert song.grid == "tracked"
    assert song.measure_seconds()[-32:] == pytest.approx(barlines, abs=0.03)
    original, score = transcribe(play(*band(32))).score, song.transcription.score
    assert np.array_equal(score.steps, original.steps)
    assert np.array_equal(score.pitches, original.pitches)


@pytest.mark.parametrize("rest_ticks", [0, 400_000])
def test_a_tracked_song_decodes_to_its_own_times(rest_ticks):
    played = played_band(97.4)[0]
    ticks = played.notes.ticks + rest_ticks * (played.notes.ticks > 40_000)
    performance = read_midi(write_midi(with_notes(played, ticks=ticks)), voicing=True)
    song = find_grid(performance)
    assert song.grid == "tracked"
    assert on_time(performance, song) == (len(performance.notes.ticks),) * 2
    assert on_time(play(*band(32)), song)[0] < len(performance.notes.ticks) / 2


@pytest.mark.parametrize("performance", [played_band(97)[0], play(*band(16, start=0.4))])
def test_markers_and_the_pedal_keep_their_seconds(performance):
    performance = read_midi(write_midi(performance), voicing=True)
    voicing = performance.voicing._replace(held_ticks=performance.notes.duration_ticks + 700)
    markers = Marker(5_000, "Verse"), Marker(20_000, "Chorus")
    performance = performance._replace(voicing=voicing, markers=markers)

    def seconds(each):
        ticks = [*(each.notes.ticks + each.voicing.held_ticks), *(m.tick for m in each.markers)]
        return seconds_at(each, np.array(ticks) / each.ticks_per_quarter)

    moved = find_grid(performance).performance
    assert [marker.text for marker in moved.markers] == ["Verse", "Chorus"]
    assert moved.markers != markers
    assert seconds(moved) == pytest.approx(seconds(performance), abs=0.002)


def test_a_steady_line_without_a_click_has_one_note_value():
    notes = [(n / 2 * 120 / 97, 60 + n % 8) for n in range(128)]
    score = find_grid(play(part(notes))).transcription.score
    assert (set(np.diff(times_of(score))), score.tempo) in [({12}, 97), ({24}, 194)]


@pytest.mark.parametrize("meter", [1, 4])
@pytest.mark.parametrize("start", [0.15, 0.25, 0.4, 1.7, 2.85])
def test_an_offset_of_part_of_a_beat_is_mended(start, meter):
    song = find_grid(play(*band(16, start), meters=[(0, meter, 4)]))
    assert (song.grid, song.transcription.traits.meter) == ("mended", "4/4")
    assert song.measure_seconds()[1:] == pytest.approx(start / 2 + 2 * np.arange(16), abs=0.002)
    assert song.transcription.traits.barline_shift == np.ceil(start)


def test_an_offset_that_quantizing_absorbs_needs_no_other_grid():
    song = find_grid(play(*band(16, start=0.1)))
    assert song.grid == "file"
    assert np.array_equal(song.transcription.score.steps, transcribe(play(*band(16))).score.steps)


def test_a_waltz_in_common_time_is_mended():
    song = find_grid(play(*waltz(32), tempos=[(0, 150)]))
    assert (song.grid, quarters(song)) == ("mended", [3] * 32)


def test_an_extra_half_measure_is_mended():
    song = find_grid(play(*joined(band(16), band(16, start=66))))
    assert song.grid == "mended"
    assert sorted(quarters(song)) == [2] + [4] * 32
    assert song.measure_seconds()[-16:].tolist() == [*range(33, 65, 2)]


def test_music_without_a_beat_is_left_alone():
    random = np.random.default_rng(0)
    notes = zip(random.uniform(0, 200, 1200), random.integers(40, 90, 1200), strict=True)
    assert find_grid(play(part(notes))).grid == "file"


def test_a_song_of_over_an_hour_is_not_tracked():
    performance = played_band(97)[0]
    slow = performance.tempos._replace(microseconds_per_quarter=np.array([16_000_000]))
    assert find_grid(performance._replace(tempos=slow, ticks_per_quarter=200)).grid == "file"


@pytest.mark.parametrize("performance", [played_band(97)[0], play(*band(16, start=1))])
def test_the_files_grid_can_be_kept(performance):
    assert find_grid(performance).grid != "file"
    song = find_grid(performance, keep_grid=True)
    assert (song.grid, set(quarters(song))) == ("file", {4})


@settings(max_examples=150)
@given(st.integers(0, 2**32))
def test_any_grid_keeps_the_times_in_seconds_and_is_quantized_faithfully(seed):
    performance = random_performance(seed)
    song = find_grid(performance)
    before, after = map(sounds_in_seconds, (performance, song.performance))
    assert after.starts == pytest.approx(before.starts, abs=0.031)
    assert (song.performance.notes.duration_ticks >= 0).all()
    assert (np.diff(song.measure_seconds()) >= 0).all()
    check_faithful(song.performance)


def test_the_f_measure_by_hand():
    assert f_measure(np.array([0, 1, 2.06, 3.08]), np.array([0, 2, 3])) == pytest.approx(4 / 7)
