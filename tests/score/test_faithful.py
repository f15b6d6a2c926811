"""Quantization moves nothing far, and leaves sequenced music alone."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from benchmarks.fitting.songs import note_parts, read_songs
from benchmarks.onsets import Agreement, compare
from benchmarks.score import Ratios, measure_song
from corpus.midi.writer import write_midi
from corpus.score.model import BASS, DRUMS, MELODY
from corpus.score.perform import perform
from corpus.score.transcribe import transcribe
from tests.score.playing import band, part, play

SLACK = 1e-7


def distances(onsets, others):
    others = np.concatenate([[-np.inf], np.sort(others), [np.inf]])
    after = others.searchsorted(onsets)
    return np.minimum(others[after] - onsets, onsets - others[after - 1])


def check_faithful(performance):
    """Returns how many onsets are sequenced, and how many of those moved."""
    heard = transcribe(performance)
    score, notes, resolution = heard.score, performance.notes, performance.ticks_per_quarter
    measures, channels, steps, pitches = score.onsets()
    assert (steps < score.measure_steps[measures]).all()
    assert measures[-1] == score.measure_count - 1
    assert all((score.roles == role).sum() <= 1 for role in (DRUMS, BASS, MELODY))
    written = (score.measure_starts()[measures] + steps) / 24 + 2.0**20 * pitches
    played = notes.ticks / resolution + 2.0**20 * notes.pitches
    on_grid = (notes.ticks * 8 % resolution == 0) | (notes.ticks * 6 % resolution == 0)
    note_channels = heard.part_channels[note_parts(performance)]
    sequenced = moved = 0
    for channel, origin in enumerate(heard.origins):
        mine = note_channels == channel
        before, after = played[mine], written[channels == channel]
        assert abs(origin.shift) <= 1 / 8
        for shift in (0, origin.shift):
            assert distances(before + shift, after).max() <= 1 / 8 + SLACK
            assert distances(after, before + shift).max() <= 1 / 8 + SLACK
        if on_grid[mine].mean() >= 0.95:
            assert origin.shift == 0
            sequenced += on_grid[mine].sum()
            moved += (distances(before[on_grid[mine]], after) > SLACK).sum()
    return sequenced, moved


def random_performance(seed):
    random = np.random.default_rng(seed)
    parts = []
    for _ in range(random.integers(1, 6)):
        count, division = random.integers(1, 200), random.choice([1, 2, 3, 4, 6, 8, 97])
        times = random.integers(0, 24 * division, count) / division
        errors = random.normal(random.uniform(-0.15, 0.15), random.choice([0, 0.02, 0.1]), count)
        times += errors * (random.random(count) < random.choice([0, 0.03, 0.5, 1]))
        notes = zip(times, random.integers(0, 128, count), random.random(count), strict=True)
        parts.append(part(notes, random.integers(128), drums=random.random() < 0.3))
    meters = [
        (quarter, random.integers(1, 13), 2 ** random.integers(7))
        for quarter in (0, random.uniform(1, 9), random.integers(10, 40))
    ]
    resolution = int(random.choice([1, 24, 96, 100, 384, 480, 1024, 32767]))
    return play(*parts, meters=meters if seed % 2 else [(0, 4, 4)], resolution=resolution)


@settings(max_examples=400)
@given(st.integers(0, 2**32))
@example(331903)  # barlines off the song's grid
def test_any_performance_is_quantized_faithfully(seed):
    _, moved = check_faithful(random_performance(seed))
    assert moved == 0


@pytest.fixture(scope="module")
def songs(real_data):
    return list(read_songs(real_data / "lakh", held_out=True))


def test_real_songs_are_quantized_faithfully(songs):
    sequenced, moved = np.sum([check_faithful(song) for _, song in songs[::2]], axis=0)
    assert sequenced > 100_000
    assert moved == 0


def test_mido_finds_the_sources_onsets_in_the_performed_score(songs):
    agreements = [
        compare(path.read_bytes(), write_midi(perform(transcribe(song).score)))
        for path, song in songs[::60]
    ]
    total = Agreement(*np.sum([each for each in agreements if each], axis=0))
    assert total.found >= 0.97 * total.source > 0
    assert total.invented == 0
    assert total.in_place >= 0.995 * total.sequenced > 0


def test_the_mido_comparison_notices_a_delay():
    early, late = (write_midi(play(*band(start=start))) for start in (0, 0.25))
    agreement = compare(early, late)
    assert (agreement.found, agreement.in_place) == (0, 0)
    assert agreement.invented == agreement.source


def test_songs_of_other_artists_are_heard_well(songs):
    ratios = Ratios()
    for _, song in songs:
        measure_song(song, ratios)
    assert ratios["roles: melody found, names hidden"] >= 0.90
    assert ratios["roles: bass found, names hidden"] >= 0.96
    assert ratios["barlines: restored after any delay"] >= 0.85
    assert ratios["barlines: songs moved"] <= 0.05
    assert ratios["jitter: onsets back"] >= 0.97
    assert ratios["jitter: ids, against the original's"] <= 1.10
