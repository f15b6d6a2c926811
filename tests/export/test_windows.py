from collections import defaultdict
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings, strategies

from corpus import Vocabulary, decode
from corpus.export.bpe import fit_merges
from corpus.export.window import MIN_CONTEXT
from corpus.score.build import build_score
from corpus.score.model import CHORDS, MAX_MEASURE_STEPS, MAX_NUMERATOR, MAX_TEMPO, Onsets
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.encoder import encode_ids
from tests.export.exports import cut, notes_of, placed_notes, rows_of
from tests.tokenizer.music import random_score, seeds, song


@pytest.fixture(scope="module")
def merges():
    return Vocabulary(
        fit_merges([encode_ids(random_score(n)) for n in range(20)], v.ONSET_SIZE + 500, 0)
    )


@settings(max_examples=40)
@given(seeds, strategies.sampled_from([MIN_CONTEXT, 200, 1000]), strategies.sampled_from([0, 1, 9]))
def test_windows_hold_exactly_the_notes(merges, seed, context, overlap):
    cut(random_score(seed), context, overlap, merges if seed % 2 else None)


def melody(measure_count):
    pitches = np.random.default_rng(0).integers(60, 84, (measure_count, 4))
    return [dict(enumerate(measure)) for measure in pitches]


def test_windows_overlap_by_the_measures_asked_for_but_at_most_half():
    score = song(melody=melody(100))
    for overlap in (0, 2, 50):
        for one, other in pairwise(cut(score, 200, overlap)):
            shared = one.first_measure + one.measure_count - other.first_measure
            assert shared == min(overlap, one.measure_count // 2)


def test_a_window_can_end_before_a_far_measure_reference():
    score = song(melody=melody(40) * 2)
    ids = encode_ids(score)
    assert v.MORE_ID in ids[-5:-1]
    context = int(np.flatnonzero(ids == v.MORE_ID)[-1]) + 2
    assert cut(score, context)[0].measure_count == 40


def test_a_long_silence_gives_no_window():
    windows = cut(song(melody=melody(1) + [{}] * 900 + melody(1)), MIN_CONTEXT)
    assert len(windows) == 2


def test_a_dense_measure_is_spread_by_channel_before_time():
    run = {beat / 2: 60 + beat for beat in range(8)}
    score = song(chords=[run], melody=[{time: 150 - pitch for time, pitch in run.items()}])
    assert [(w.channels.tolist(), w.is_piece) for w in cut(score, 48)] == [([0], True), ([1], True)]


def test_a_dense_channel_is_spread_by_time_and_keeps_its_chords_and_place():
    windows = cut(song(chords=[{step / 8: [40 + step, 80 + step] for step in range(32)}]), 64)
    assert len(windows) > 2
    for window in windows:
        piece = decode(window.ids).score
        assert set(np.unique(piece.steps, return_counts=True)[1]) == {2}
        assert (window.first_step, piece.measure_steps.tolist()) == (0, [96])


def test_the_least_context_holds_the_longest_header_measure_and_chord():
    late = MAX_MEASURE_STEPS - 2
    onsets = Onsets([0] * 129, [0] * 129, [5] + [late] * 128, [127, *range(128)])
    score = build_score(MAX_TEMPO, [CHORDS], [0], [MAX_NUMERATOR], [1], [late + 1], onsets)
    assert {window.first_step for window in cut(score, MIN_CONTEXT)} == {5, late}


@pytest.mark.parametrize(("context", "bpe"), [(512, None), (2048, None), (256, 4096)])
def test_real_windows_decode_alone_and_cover_every_song(lakh, out, context, bpe):
    lakh.export(out, context=context, bpe=bpe, jobs=1)
    vocabulary, notes, fills = Vocabulary.load(out), defaultdict(list), []
    scores = {song_id: decode(ids).score for song_id, ids in lakh.sequences()}
    for row in rows_of(out):
        ids, score = row["input_ids"], scores[row["song_id"]]
        place = [row[name] for name in ("first_measure", "measure_count", "first_step", "channels")]
        notes[row["song_id"]] += placed_notes(ids, score, *place, vocabulary)
        assert len(ids) <= context
        if sum(place[:2]) < score.measure_count:
            fills.append(len(ids) / context)
    assert len(scores) > 100
    for song_id, score in scores.items():
        assert sorted(notes[song_id]) == notes_of(score)
    assert np.mean(fills) > 0.9
