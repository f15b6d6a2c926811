import numpy as np
import pytest

from corpus.score.transcribe import transcribe
from tests.score.playing import part, play, times_of

EIGHTHS = [0, 12]
FIGURES = {
    "eighths": [EIGHTHS],
    "16ths": [[0, 6, 12, 18], [0, 18], [6, 12]],
    "triplets": [[0, 8, 16]],
    "swing": [[0, 16], [0]],
    "swung 16ths": [[0, 8, 12, 20]],
    "a triplet among eighths": [EIGHTHS] * 7 + [[0, 8, 16]],
    "32nds among eighths": [EIGHTHS] * 7 + [range(0, 24, 3)],
    "sextuplets among eighths": [EIGHTHS] * 7 + [range(0, 24, 4)],
}


def loosely(quarters, by, seed=0):
    return np.add(quarters, np.random.default_rng(seed).uniform(-by, by, len(quarters)))


@pytest.mark.parametrize("figure", FIGURES)
@pytest.mark.parametrize("by", [0, 0.01, 0.03])
def test_a_played_figure_comes_back_as_written(figure, by):
    beats = FIGURES[figure]
    steps = [24 * beat + step for beat in range(64) for step in beats[beat % len(beats)]]
    times = loosely(np.divide(steps, 24), by)
    heard = transcribe(play(part((time, 60 + index % 5, 0.1) for index, time in enumerate(times))))
    assert times_of(heard.score) == steps
    assert heard.origins[0].shift == 0


def test_sloppy_eighths_do_not_turn_into_triplets():
    steps = np.arange(256) * 12
    heard = transcribe(play(part((time, 60) for time in loosely(steps / 24, 0.09))))
    assert times_of(heard.score) == steps.tolist()


@pytest.mark.parametrize("gap", [0.01, 0.02, 0.024])
def test_a_strum_is_one_chord(gap):
    strings = list(enumerate([40, 47, 52, 56, 59, 64]))
    notes = [(beat + gap * string, pitch, 0.8) for beat in range(32) for string, pitch in strings]
    assert (
        times_of(transcribe(play(part(notes))).score) == np.repeat(np.arange(32) * 24, 6).tolist()
    )


def test_a_strum_too_slow_to_reach_the_beat_is_still_one_chord():
    strings = list(enumerate([40, 47, 52, 56, 59, 64]))
    notes = [(beat + 0.03 * string, pitch, 0.8) for beat in range(32) for string, pitch in strings]
    times = sorted(set(times_of(transcribe(play(part(notes))).score)))
    assert np.diff(times).tolist() == [24] * 31


@pytest.mark.parametrize("lag", [-0.12, -0.1, -0.083, -0.05, 0.06, 0.1])
def test_a_steady_lag_is_undone_and_recorded(lag):
    notes = [(4 * bar + lag, pitch, 4) for bar in range(1, 17) for pitch in (60, 64, 67)]
    heard = transcribe(play(part(notes, program=48)))
    assert sorted(set(times_of(heard.score))) == list(range(96, 96 * 17, 96))
    assert heard.origins[0].shift == pytest.approx(-lag, abs=0.011)


def test_a_sequenced_voice_is_never_shifted_and_only_its_strays_move():
    quarters = [beat + 7 / 8 for beat in range(40)] + [50.01]
    heard = transcribe(play(part((quarter, 60) for quarter in quarters)))
    assert times_of(heard.score) == [24 * beat + 21 for beat in range(40)] + [1200]
    assert heard.origins[0].shift == 0


def test_the_grid_starts_anew_at_each_barline():
    steps = 30 + np.arange(48) * 8
    notes = [(time, 60) for time in loosely(steps / 24, 0.02)]
    assert times_of(transcribe(play(part(notes), meters=[(0, 5, 16), (1.25, 4, 4)])).score) == list(
        steps
    )


def test_grid_fit_tells_sequenced_from_played_from_free():
    def fit(quarters):
        return transcribe(play(part((quarter, 60) for quarter in quarters))).traits.grid_fit

    eighths = np.arange(1000) / 2
    assert fit(eighths) == 1
    assert 0.6 < fit(loosely(eighths, 0.05)) < 0.9
    assert fit(eighths * 1.0731) < 0.1


def nearest_steps(quarters):
    return np.floor(np.multiply(quarters, 24) + 0.5).astype(int).tolist()


@pytest.mark.parametrize("resolution", [480, 960, 1024])
@pytest.mark.parametrize("division", [2.5, 5, 7, 9, 10, 12, 16, 24])
def test_a_sequenced_tuplet_or_trill_goes_to_the_nearest_steps(division, resolution):
    quarters = np.arange(64) / division
    notes = [(time, 60 + 2 * (index % 2), 0.9 / division) for index, time in enumerate(quarters)]
    heard = transcribe(play(part(notes), resolution=resolution))
    assert times_of(heard.score) == nearest_steps(quarters)
    assert (heard.traits.grid_fit, heard.traits.merged_share) == (1, 0)


def test_a_quintuplet_among_played_eighths_keeps_its_steps():
    eighths, five = np.arange(64) / 2, 32 + np.arange(6) / 5
    notes = [(time, 60, 0.1) for time in (*loosely(eighths, 0.04), *five)]
    assert times_of(transcribe(play(part(notes))).score) == nearest_steps([*eighths, *five])


@pytest.mark.parametrize("drums", [False, True])
def test_a_played_roll_keeps_every_stroke(drums):
    notes = [(time, 38, 0.05) for time in loosely(1 + np.arange(200) * 0.093, 0.012)]
    heard = transcribe(play(part(notes, drums=drums)))
    assert len(heard.score.steps) == 200


def test_a_flam_leaves_the_other_drums_on_the_beat():
    strokes = (-0.07, 38), (-0.01, 36), (0, 38), (0.01, 42)
    notes = [(beat + offset, pitch, 0) for beat in range(1, 9) for offset, pitch in strokes]
    times = times_of(transcribe(play(part(notes, drums=True)), keep_barlines=True).score)
    assert times == [24 * beat + step for beat in range(1, 9) for step in (-2, 0, 0, 0)]


def test_the_share_of_notes_merged_for_lack_of_room_is_told():
    notes = [(beat, 60) for beat in range(6)] + [(0, 60), (1.01, 60), (2.01, 60)]
    heard = transcribe(play(part(notes)))
    assert (len(heard.score.steps), heard.traits.merged_share) == (6, 2 / 8)


def test_music_at_five_quarters_of_the_files_tempo_is_no_fit_though_it_has_quintuplets():
    sixteenths = part((0.2 * index, 72, 0.1) for index in range(320))
    quarters = part((0.8 * index, 40) for index in range(80))
    assert transcribe(play(sixteenths, quarters)).traits.grid_fit < 0.3
