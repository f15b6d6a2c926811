import json

import numpy as np
import pytest
from hypothesis import given, settings, strategies

import corpus
from corpus.convert import read_music
from corpus.export.window import MIN_EXPRESSIVE_CONTEXT
from corpus.export.windows import Cutter
from corpus.score.build import build_score
from corpus.score.model import CHORDS, MAX_MEASURE_STEPS, MAX_NUMERATOR, MAX_TEMPO, Onsets
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.model import KINDS
from tests.tokenizer.music import play, random_music, seeds, song

VOCABULARY = corpus.Vocabulary(base_size=v.EXPRESSION_SIZE)


def played_notes(music, first_time=0, channels=None):
    """By channel, time and pitch: velocity, length, program, volume, pan and tempo."""
    score, played = music.score, music.expression
    measures, own, steps, pitches = score.onsets()
    times = score.measure_starts()[measures] + steps
    tempos = np.append(score.tempo, played.tempos)[played.tempo_times.searchsorted(times, "right")]
    places = np.transpose([own if channels is None else channels[own], first_time + times, pitches])
    values = *played[:3], played.volumes[own], played.pans[own]
    return dict(zip(map(tuple, places.tolist()), np.transpose([*values, tempos]), strict=True))


def check_rows(music, rows, vocabulary):
    expected, found = played_notes(music), {}
    for ids, first_measure, first_step, channels in rows:
        time = music.score.measure_starts()[first_measure] + first_step
        found |= played_notes(corpus.decode(ids, tokenizer=vocabulary), time, channels)
    assert found.keys() == expected.keys()
    wanted = np.array(list(expected.values()))
    errors = abs(np.array([found[place] for place in expected]) - wanted)
    assert errors[:, 0].max() <= 4 and not errors[:, 2:].any()
    assert (errors[:, 1] <= np.maximum(3, 0.15 * wanted[:, 1])).all()


def cut(music, context):
    windows = list(Cutter(context, 0, KINDS, VOCABULARY).windows(music))
    assert max(len(window.ids) for window in windows) <= context
    check_rows(
        music, [(w.ids, w.first_measure, w.first_step, w.channels) for w in windows], VOCABULARY
    )
    return windows


@settings(max_examples=25)
@given(seeds, strategies.sampled_from([MIN_EXPRESSIVE_CONTEXT, 300, 2000]))
def test_windows_sound_as_they_do_in_the_song(seed, context):
    cut(random_music(seed), context)


def test_the_least_context_holds_the_costliest_note():
    late = MAX_MEASURE_STEPS - 2
    onsets = Onsets([0, 0], [0, 0], [5, late], [127, 0])
    score = build_score(4, [CHORDS], [0], [MAX_NUMERATOR], [1], [late + 1], onsets)
    changes = {"tempo_times": [1, late], "tempos": [MAX_TEMPO, 900]}
    cut(play(score, 1, 3000, pans=[0], **changes), MIN_EXPRESSIVE_CONTEXT)


def test_a_window_may_end_within_a_measure_reference():
    tune = [{0: 60 + measure, 1: 50, 2: 70 - measure} for measure in range(16)]
    velocities = np.append([80] * 48, np.random.default_rng(0).integers(1, 128, 48))
    music = play(song(melody=tune * 2), velocities)
    context = len(cut(music, 10_000)[0].ids) - 20
    assert 20 < cut(music, context)[0].measure_count < 32


@pytest.mark.parametrize(
    "options",
    [{"container": "jsonl"}, {"context": 256, "bpe": v.EXPRESSION_SIZE + 200, "container": "flat"}],
)
def test_an_export_decodes_to_the_sources_expression(indexed, tmp_path, options):
    indexed.export(tmp_path, expression=True, split="train", jobs=1, **options)
    rows, sequences = corpus.read_split(tmp_path), corpus.Sequences(tmp_path)
    names = json.loads((tmp_path / "vocabulary.json").read_text())
    assert len(names) == len(sequences.vocabulary) == options.get("bpe", v.EXPRESSION_SIZE)
    for song_id in np.unique(rows["song_id"])[::8].tolist():
        own = [
            (
                sequences[row],
                *(rows[name][row] for name in ("first_measure", "first_step", "channels")),
            )
            for row in np.flatnonzero(rows["song_id"] == song_id)
        ]
        check_rows(read_music(indexed.source(song_id), True), own, sequences.vocabulary)


def test_verify_checks_expression_on_request(indexed):
    assert indexed.verify("id<10", jobs=1, expression=True) == (9, [])
