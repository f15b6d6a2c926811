import pytest

from corpus.score.transcribe import transcribe
from tests.score.playing import band, bass, chords, drums, looped, melody, part, play, times_of


@pytest.mark.parametrize("count", [8, 40])
@pytest.mark.parametrize("beats", [1, 2, 3])
def test_a_delayed_song_gets_a_short_first_measure_and_keeps_its_times(beats, count):
    heard = transcribe(play(*band(count, start=beats)))
    assert heard.score.measure_steps.tolist() == [24 * beats] + [96] * count
    assert set(heard.score.numerators.tolist()) == {4}
    assert heard.traits.barline_shift == beats
    assert times_of(heard.score, 1) == [24 * (beats + beat) for beat in range(4 * count)]


def test_the_files_barlines_can_be_kept():
    heard = transcribe(play(*band(8, start=1)), keep_barlines=True)
    assert (set(heard.score.measure_steps.tolist()), heard.traits.barline_shift) == ({96}, 0)


def test_a_pickup_at_the_very_start_is_found():
    notes, *rest = melody(16, start=1)
    parts = ([(0, 67, 0.5), (0.5, 71, 0.5), *notes], *rest), *band(16, start=1)[1:]
    assert transcribe(play(*parts)).score.measure_steps[:2].tolist() == [24, 96]


@pytest.mark.parametrize("count", [2, 4, 8, 64])
@pytest.mark.parametrize("voices", [[melody], [bass], [chords], [drums], [bass, chords]])
def test_plain_songs_keep_their_barlines(voices, count):
    assert transcribe(play(*(voice(count) for voice in voices))).traits.barline_shift == 0


@pytest.mark.parametrize(
    "bar",
    [
        [(0, 60), (1, 62), (2, 64), (3, 65)],
        [(0, 60), (0.5, 62), (1, 64)],
        [(0, 60), (1, 67), (3, 64)],
        [(0, 60), (1, 62), (2, 64)],
        [(0, 60), (0.5, 62), (1, 64), (1.5, 65), (2, 67)],
        [(0, 60), (1.5, 63), (3, 65)],
        [(1, 60), (2, 62), (3, 64)],
        [(0.5, 60), (1.5, 60), (2.5, 60), (3.5, 60)],
        [(3, 60)],
    ],
)
@pytest.mark.parametrize("count", [4, 16, 100])
def test_a_lone_line_keeps_its_barlines_whatever_its_rhythm(bar, count):
    assert transcribe(play(part(looped([bar], count)))).traits.barline_shift == 0


def test_a_file_that_changes_meter_is_trusted():
    heard = transcribe(play(*band(16, start=3), meters=[(0, 2, 4), (2, 4, 4)]))
    assert heard.score.measure_steps[:3].tolist() == [48, 96, 96]
