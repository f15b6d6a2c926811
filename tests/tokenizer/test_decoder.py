import os

import numpy as np
import pytest

from corpus.errors import TokenError
from corpus.limits import MAX_MEASURES, MAX_NOTES
from corpus.sampling.grammar import Grammar
from corpus.score.model import MAX_TEMPO, MIN_TEMPO
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.decoder import decode, decode_music, repair
from corpus.tokenizer.encoder import encode_ids
from corpus.tokenizer.text import parse, spell_out
from tests.tokenizer.music import random_score, song, walk

HEADER = "start tempo_120 role_bass program_0 role_chords program_0 pitch_36 "
FIRST = HEADER + "bar ch_0 bass_+0 t_0.00 ch_1 oct_2 rel_0 rel_4 s_0 t_0.00 n_+1 ts_3.00 "
PIECES = [[token] for token in range(v.SIZE)]
BASS, CHORDS = [{0: 36}], [{0: 60, 3: 64}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bar", "position 0: `bar` cannot come first"),
        (HEADER + "bar", "position 8: the tokens stop before `end`"),
        (HEADER + "bar ch_2", "position 8: `ch_2` is outside `ch_0` to `ch_1`"),
        (HEADER + "bar ch_0 repeat_1_1", "position 9: .* points at earlier measures"),
        (HEADER + "bar ch_0 bass_-37", "position 9: .* within the pitch range"),
        (HEADER + "bar meter_3/4 ch_0 bass_+0 t_3.00", "outside `t_0.00` to `t_2.96`"),
        (HEADER + "bar ch_0 bass_+0 bar", "`bar` cannot come after `bass`"),
        (FIRST + "n_+1", "stays within its bag"),
        (FIRST + "bar ch_0 repeat_1_2", "do not overlap"),
        (FIRST + "end bar", "comes after `end`"),
        ("start tempo_120 role_bass program_0 role_drums", "drums come first"),
        (HEADER + "bar up_3", "position 8: `up_3` cannot come after `bar`"),
        (HEADER + "bar skip_2", "position 8: `skip_2` is outside `skip_0` to `skip_1`"),
        (FIRST + "bar repeat_same", "as far back as the last one"),
        ("start tempo_120 role_drums program_0 bar drum_next", "there must be one"),
        (FIRST + "on_0 vel_80 ch_1", "`ch_1` cannot come after `vel`"),
        (FIRST + "on_1 hold_half vel_80", "dynamics and articulation, in that order"),
        (FIRST + "on_1 vel_keep_1 bar", "`bar` cannot come after `vel_keep`"),
        (FIRST + "on_1 vel_from_1", "outside `vel_from_0` to `vel_from_0`"),
        (FIRST + "later_1", "within a measure reference"),
        (FIRST + "bpm_1001", "are 4 to 1000"),
        (FIRST + "at_4.00", "outside `at_0.04` to `at_3.96`"),
        ("start more role_bass", "position 2"),
    ],
)
def test_strict_mode_names_the_position_and_the_rule(text, message):
    with pytest.raises(TokenError, match=message):
        decode(*spell_out(text))


@pytest.mark.parametrize("ids", [[v.SIZE], [-1], [1.5], [[1]], []])
def test_what_is_no_sequence_of_ids(ids):
    with pytest.raises(TokenError):
        decode(ids)


@pytest.mark.parametrize(
    "word", ["hello", "t_nan", "t_inf", "meter_4/3", "riff_2_2", "ch_-1", "bar_1", "rel_99999"]
)
def test_what_is_no_word(word):
    with pytest.raises(TokenError, match="position 1"):
        parse(f"start {word}")


def test_padding_is_ignored():
    assert decode(parse(f"pad {FIRST} end pad pad")).same_as(song(bass=BASS, chords=CHORDS))


@pytest.mark.parametrize(
    "rest",
    [
        "bar meter_2/4 ch_1 riff_2 bar meter_4/4",
        "bar ch_1 root_+0 pattern_1_1 bar",
        "bar ch_1 double_0_2_-4 bar",
    ],
    ids=["shorter bar", "bag of another size", "silent source"],
)
def test_a_run_ends_at_a_cell_that_it_cannot_fill(rest):
    assert decode(parse(f"{FIRST} {rest} end")).pitches.tolist() == [36, 60, 64]


def test_a_run_ends_at_a_pitch_out_of_range():
    text = (
        "bar ch_0 bass_+0 t_0.00 ch_1 double_0_3_-3 bar ch_0 bass_-1 t_0.00 bar ch_0 bass_+1 t_0.00"
    )
    assert decode(parse(f"{HEADER} {text} end")).pitches.tolist() == [36, 0, 35, 36]


def test_a_measure_reference_ends_open_runs():
    score = decode(parse(f"{FIRST} bar ch_0 riff_9 measure_2_1 bar end"))
    assert score.onsets().measures.tolist() == [0, 0, 0, 1, 2, 2, 2]


def test_repair_skips_and_counts():
    repaired = repair(spell_out(f"{FIRST} drum_35 what n_-1 bar bass_+2 t_0.00", lenient=True)[0])
    assert repaired.score.same_as(song(bass=[*BASS, {0: 38}], chords=CHORDS))
    assert (repaired.skipped, repaired.supplied) == (3, 1)


def test_repair_completes_a_header():
    repaired = repair(parse("role_bass bar ch_0 bass_+0 t_0.00 end"))
    assert repaired.score.same_as(song(bass=[{0: 48}]))
    assert (repaired.skipped, repaired.supplied) == (0, 4)


def test_repair_leaves_valid_ids_alone():
    for seed in range(30):
        score = random_score(seed)
        repaired = repair(encode_ids(score))
        assert repaired.score.same_as(score)
        assert repaired.skipped == repaired.supplied == 0


def check_is_a_score(score):
    assert len(score.steps) <= MAX_NOTES and 0 < score.measure_count <= MAX_MEASURES
    measures, channels, steps, pitches = (column.astype(np.int64) for column in score.onsets())
    assert np.all((steps >= 0) & (steps < score.measure_steps[measures]))
    assert np.all((pitches >= 0) & (pitches < 128))
    assert np.all(np.diff(((measures * 256 + channels) * 2**15 + steps) * 128 + pitches) > 0)


def check_is_music(score, expression):
    check_is_a_score(score)
    if expression is not None:
        assert np.all((expression.velocities > 0) & (expression.velocities < 128))
        assert np.all(expression.lengths > 0)
        assert np.all((expression.programs >= 0) & (expression.programs < 128))
        assert np.all((expression.tempos >= MIN_TEMPO) & (expression.tempos <= MAX_TEMPO))
        assert np.all(np.diff([-1, *expression.tempo_times, score.measure_steps.sum()]) > 0)


@pytest.mark.parametrize(
    "cell",
    ["ch_1 root_+0 s_0 t_0.00", "ch_0 drum_35 t_0.00", "ch_0 drum_35 t_0.00" + " ts_0.04" * 95],
    ids=["few notes", "few drums", "many notes"],
)
def test_references_never_expand_past_the_limits(cell):
    header = "start tempo_120 role_drums program_0 role_chords program_0 pitch_0 bar"
    if "ts_" in cell:
        cell += " ch_1 root_+0 s_0 t_0.00" + " ts_0.04" * 95
    growth = " ".join(f"measure_{2**power}_{2**power}" for power in range(7))
    score = repair(
        parse(f"{header} {cell} {growth} {'measure_64_64 ' * 150} {f'bar {cell} ' * 400}")
    )[0]
    check_is_a_score(score)
    assert score.measure_count == MAX_MEASURES


@pytest.mark.parametrize("size", [v.ONSET_SIZE, v.SIZE])
def test_random_walks_decode_strictly_and_use_every_family(size):
    random, used = np.random.default_rng(0), set()
    for _ in range(int(os.environ.get("CORPUS_TEST_WALKS", 200))):
        ids = walk(random, 200, Grammar(PIECES[:size], musical=False))
        check_is_music(*decode_music(ids))
        used.update(v.FAMILY_OF_ID[ids].tolist())
    assert used == set(v.FAMILY_OF_ID[:size].tolist()) - {v.PAD, v.GAP, v.ANSWER}


def test_random_walks_over_merged_ids():
    random = np.random.default_rng(1)
    sample = np.concatenate([walk(random, 200) for _ in range(5)]).tolist()
    pieces = PIECES + [
        sample[start : start + random.integers(2, 7)] for start in range(len(sample))
    ]
    families, merged = v.FAMILY_OF_ID[[piece[0] for piece in pieces]], 0
    for _ in range(20):
        ids = walk(random, 200, Grammar(pieces), families)
        check_is_music(*decode_music([token for each in ids for token in pieces[each]]))
        merged += sum(each >= v.SIZE for each in ids)
    assert merged > 500


def test_random_ids_never_break_repair():
    random = np.random.default_rng(2)
    valid = [np.array(walk(random, 300)) for _ in range(20)]
    for count in range(10_000):
        ids = valid[count % len(valid)].copy()
        is_noise = random.random(len(ids)) < random.choice([0.02, 0.3, 1])
        ids[is_noise] = random.integers(-2, v.SIZE + 2, is_noise.sum())
        repaired = repair(ids)
        check_is_music(repaired.score, repaired.expression)


def test_an_id_that_is_refused_has_no_effect():
    grammar = Grammar([[v.START_ID], [v.START_ID, v.BAR_ID]])
    assert grammar.allowed().tolist() == [True, False]
    with pytest.raises(TokenError, match="position 0: `bar` cannot come after `start`"):
        grammar.push(1)
    assert grammar.allowed().tolist() == [True, False]


def test_the_grammar_allows_real_songs(real_scores):
    for score in real_scores[::20]:
        grammar = Grammar(musical=False)
        for token in encode_ids(score):
            assert grammar.allowed()[token]
            grammar.push(token)
        assert np.flatnonzero(grammar.allowed()).tolist() == [v.PAD_ID]
