"""The figures of docs/beat.md, on a sample of the held-out songs."""

from collections import defaultdict
from itertools import islice

import numpy as np
import pytest

from benchmarks.beat import measure_played, measure_replay, measure_song
from benchmarks.fitting.played import read_played
from benchmarks.fitting.songs import is_held_out
from corpus import decode, tokenize
from corpus.midi.reader import read_midi
from tests.score.playing import times_of


def ratios(figures):
    return {name: np.divide(*np.sum(pairs, axis=0)) for name, pairs in figures.items()}


@pytest.mark.parametrize(
    ("name", "count", "seconds"),
    [("steady_but_unclicked", 64, 30 / 97), ("slow_nominal_tempo", 100, 0.1)],
)
def test_even_notes_in_a_file_of_another_tempo_stay_even(real_data, name, count, seconds):
    score = decode(tokenize(real_data / "reported" / f"{name}.mid").ids).score
    gaps = np.diff(times_of(score)) * 60 / 24 / score.tempo
    assert gaps.tolist() == pytest.approx([seconds] * (count - 1))


def test_downbeats_of_pop909(real_data):
    figures = defaultdict(list)
    measure_played(read_played(real_data / "labelled/beats.csv", held_out=True), figures)
    assert ratios(figures)["POP909: downbeat F"] >= 0.75


def test_lakh_songs_as_they_are_and_replayed(real_data):
    figures = defaultdict(list)
    for path in islice(filter(is_held_out, sorted(real_data.glob("lakh/*/*.mid"))), 0, None, 12):
        performance = read_midi(path.read_bytes(), voicing=True)
        measure_song(performance, figures)
        measure_replay(performance, figures)
    found = ratios(figures)
    assert found["replayed: downbeat F"] >= 0.8
    assert found["replayed: ids against the original's"] <= 1.3
    assert found["tracked: onsets on time"] >= 0.99
    assert found["all: share file"] >= 0.88
