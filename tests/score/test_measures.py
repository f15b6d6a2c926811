import numpy as np
import pytest

from corpus.errors import RejectedFile
from corpus.limits import MAX_MEASURES
from corpus.score.transcribe import transcribe
from tests.score.playing import part, play, times_of


def score_of(quarters, **options):
    return transcribe(play(part((quarter, 60) for quarter in quarters), **options)).score


def test_measures_follow_signatures_and_end_with_the_last_onset():
    score = score_of([0, 10.5], meters=[(0, 4, 4), (4, 3, 4), (7, 7, 8), (40, 5, 4)])
    assert score.measure_steps.tolist() == [96, 72, 84, 84]
    assert score.numerators.tolist() == [4, 3, 7, 7]
    assert score.denominators.tolist() == [4, 4, 8, 8]


def test_a_signature_in_mid_measure_ends_that_measure():
    score = score_of([0, 9], meters=[(0, 4, 4), (5, 4, 4)])
    assert score.measure_steps.tolist() == [96, 24, 96, 96]
    assert score.numerators.tolist() == [4, 4, 4, 4]


@pytest.mark.parametrize("ticks", [-13, -1, 1, 13])
def test_a_signature_that_just_misses_a_barline_means_it(ticks):
    score = score_of([0, 7], meters=[(0, 4, 4), (4 + ticks / 480, 3, 4)])
    assert score.measure_steps.tolist() == [96, 72, 72]


def test_a_meter_of_half_steps_does_not_drift():
    score = score_of([0, 300], meters=[(0, 3, 64)])
    assert set(score.measure_steps.tolist()) == {4, 5}
    assert score.measure_starts()[-1] == 300 * 24
    assert score.measure_count == 1601


def test_an_early_last_note_opens_the_measure_that_it_belongs_to():
    score = score_of([0, 3.98])
    assert score.measure_count == 2
    assert times_of(score) == [0, 96]


def test_the_limit_on_measures_is_exact():
    assert score_of([4 * MAX_MEASURES - 1]).measure_count == MAX_MEASURES
    for quarter in (4 * MAX_MEASURES, 10**11):
        with pytest.raises(RejectedFile, match="10,000 measures"):
            score_of([quarter])


@pytest.mark.parametrize(
    ("tempos", "expected"),
    [
        ([(0, 200), (1, 96.4), (90, 60)], 96),
        ([(0, 80), (30, 100), (70, 80)], 80),
        ([(0, 90), (101, 50), (900, 50)], 90),
        ([(0, 3.6)], 4),
        ([(0, 5000)], 1000),
    ],
)
def test_the_tempo_is_the_one_that_holds_longest(tempos, expected):
    assert score_of(np.arange(101), tempos=tempos).tempo == expected
