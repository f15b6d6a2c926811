import numpy as np

from corpus.export.pieces import pieces
from corpus.score.build import build_score
from corpus.score.model import CHORDS, DRUMS, Onsets
from corpus.score.music import Music
from corpus.tokenizer.encoder import encode_ids
from tests.export.exports import cut


def notes_encoded_for(count):
    zeros, steps = np.zeros(count, int), np.arange(count) // 10
    pitches = np.arange(count) % 10 * 12 + steps % 12
    score = build_score(120, [CHORDS], [0], [24], [1], [2304], Onsets(zeros, zeros, steps, pitches))
    sizes = []

    def encode(piece):
        sizes.append(len(piece.score.steps))
        ids = encode_ids(piece.score)
        return ids if len(ids) <= 256 else None

    assert len(list(pieces(Music(score), 0, encode))) > max(5, len(sizes) / 4)
    return sum(sizes)


def test_work_grows_in_proportion_to_a_dense_measure():
    assert notes_encoded_for(20_000) < 15 * notes_encoded_for(2_000)


def test_late_drum_hits_in_a_long_measure_cost_what_early_ones_do():
    def ids_per_hit(whole_notes):
        hits = np.arange(200 * whole_notes)
        onsets = Onsets(0 * hits, 0 * hits, hits // 25 * 12, hits % 25 + 35)
        score = build_score(120, [DRUMS], [0], [255], [1], [255 * 96], onsets)
        windows = cut(score, 512)
        return sum(len(window.ids) for window in windows) / len(hits)

    assert ids_per_hit(255) < 1.2 * ids_per_hit(8)
