"""Each law holds for random scores and for real songs. The sixth, on quantizing, is the score's."""

import hashlib
from collections import defaultdict

import numpy as np
from hypothesis import given, strategies

from corpus.score.excerpt import excerpt
from corpus.score.model import DRUMS
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.decoder import decode
from corpus.tokenizer.encoder import encode, encode_ids
from corpus.tokenizer.model import ABSENT, KINDS
from corpus.tokenizer.text import parse, to_words
from tests.tokenizer.music import random_score, seeds, transposed

NAMES = np.array(v.token_names())


def check_exact(score, kinds=KINDS):
    assert decode(encode_ids(score, kinds)).same_as(score)


def check_causal(score):
    """Stopping before any barline gives the song so far."""
    ids = encode_ids(score)
    bars = np.flatnonzero(ids == v.BAR_ID)[1:]
    for stop in bars[:: max(1, len(bars) // 4)]:
        head = decode([*ids[:stop], v.END_ID])
        assert excerpt(head, 0, head.measure_count)[0].same_as(
            excerpt(score, 0, head.measure_count)[0]
        )


def check_key_free(score, semitones):
    before, after = encode_ids(score), encode_ids(transposed(score, semitones))
    changed = np.flatnonzero(before != after)
    assert v.FAMILY_OF_ID[before[changed]].tolist() == [v.PITCH] * int(score.roles[-1] != DRUMS)


def check_closed(score):
    ids = encode_ids(score)
    assert ids.max() < v.ONSET_SIZE
    assert parse(" ".join(to_words(ids))).tolist() == ids.tolist()
    assert parse(" ".join(NAMES[ids])).tolist() == ids.tolist()


def check_references_are_true(score):
    encoding, notes = encode(score), defaultdict(set)
    for measure, channel, step, pitch in np.transpose(score.onsets()).tolist():
        notes[measure, channel].add((step, pitch))
    cells = np.transpose(encoding.cells).tolist()
    ir = {
        "pattern": {(measure, channel): pattern for channel, measure, pattern, _ in cells},
        "harmony": {(measure, channel): bag for channel, measure, _, bag in cells},
    }
    for row in np.transpose(encoding.references).tolist():
        kind, channel, drum, measure, source_channel, source_measure, length, semitones = row
        assert KINDS[kind] in ("riff", "double") or source_measure + length <= measure
        pairs = [(channel, source_channel)]
        if channel == ABSENT:
            pairs = [(each, each) for each in range(score.channel_count)]
        for offset in range(length):
            for target, source in pairs:
                here, there = (measure + offset, target), (source_measure + offset, source)
                if KINDS[kind] in ir:
                    assert ir[KINDS[kind]].get(here) == ir[KINDS[kind]].get(there)
                    continue
                interval = semitones * (score.roles[target] != DRUMS)
                moved = {(step, pitch + interval) for step, pitch in notes[there]}
                assert not {note for note in notes[here] ^ moved if drum in (ABSENT, note[1])}
    return {KINDS[kind] for kind in encoding.references.kinds}


@given(seeds, strategies.sets(strategies.sampled_from(KINDS)))
def test_exact(seed, kinds):
    score = random_score(seed)
    check_exact(score)
    check_exact(score, kinds)


@given(seeds)
def test_causal(seed):
    score = random_score(seed)
    check_causal(score)
    check_references_are_true(score)


@given(seeds, strategies.integers(-20, 20).filter(bool))
def test_key_free(seed, semitones):
    check_key_free(random_score(seed, low=20, high=107), semitones)


@given(seeds)
def test_closed(seed):
    check_closed(random_score(seed))


@given(seeds, seeds)
def test_deterministic_whatever_came_before(seed, other_seed):
    first = encode_ids(random_score(seed))
    encode_ids(random_score(other_seed))
    assert encode_ids(random_score(seed)).tolist() == first.tolist()


def test_the_vocabulary_is_fixed():
    assert len(set(v.token_names())) == v.SIZE
    names = v.token_names(v.ONSET_SIZE)
    assert hashlib.sha256(" ".join(names).encode()).hexdigest()[:16] == "0c0531be165f6a23"


def test_laws_on_real_songs(real_scores):
    for score in real_scores:
        check_exact(score)
        check_causal(score)
        check_closed(score)
        if score.pitches.max() < 125:
            check_key_free(score, 3)
    assert set().union(*map(check_references_are_true, real_scores[::4])) == set(KINDS)
