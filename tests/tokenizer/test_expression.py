"""The words of expression, and the laws that hold for them."""

import numpy as np
from hypothesis import given, settings

from corpus.convert import read_music
from corpus.sampling.grammar import Grammar
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.decoder import decode_music, repair
from corpus.tokenizer.encoder import encode_ids, encode_music
from corpus.tokenizer.spans import beginnings
from corpus.tokenizer.text import parse, to_words
from corpus.tokenizer.touch import is_within_tolerance
from tests.tokenizer.music import play, random_music, seeds, song, transposed

QUARTERS = {0: 60, 1: 62, 2: 64, 3: 65}
HEADER = "start tempo_120 role_melody program_0 pitch_60 bar root_+0 s_0 t_0.00 ts_1.00 ts_1.00"


def expression_of(music):
    """The words from the first `on` or tempo, without those of notes."""
    plain = set(to_words(encode_ids(music.score)))
    return " ".join(word for word in to_words(encode_music(music)) if word not in plain)


def test_a_steady_line_states_its_touch_once():
    music = play(song(melody=[QUARTERS] * 8), velocities=100, lengths=12)
    assert expression_of(music) == "on_0 volume_100 vel_100 hold_half"


def test_a_humanised_repeat_is_still_a_repeat():
    accents = np.resize([100, 60, 80, 60], 32)
    humanised = accents + np.append([0] * 4, np.random.default_rng(0).integers(-4, 5, 28))
    music = play(song(melody=[QUARTERS] * 8), humanised, lengths=24)
    assert expression_of(music) == "on_0 volume_100 vel_100 vel_60 vel_80 vel_60"


def test_a_slow_crescendo_is_followed_though_each_step_is_within_the_tolerance():
    music = play(song(melody=[QUARTERS] * 20), np.repeat(np.arange(40, 100, 3), 4))
    assert is_within_tolerance(music, decode_music(encode_music(music)))
    assert expression_of(music).count("vel_") < 12


def test_dynamics_refer_to_an_earlier_measure_and_go_on_doing_so():
    music = play(song(melody=[QUARTERS] * 8), [100, 60, 80, 40, 20, 120, 40, 80], lengths=24)
    words = expression_of(music).replace("later_1 ", "")
    assert words.endswith("vel_20 vel_120 vel_40 vel_80 on_0 vel_from_2")


def test_a_doubling_borrows_its_dynamics():
    music = play(song(chords=[QUARTERS], melody=[QUARTERS]), [100, 60, 80, 40], lengths=24)
    assert expression_of(music).endswith("on_1 volume_100 vel_double_0")


def test_words_beyond_the_last_note_have_no_effect():
    text = f"{HEADER} on_0 vel_keep_1 vel_40 vel_keep_1 vel_120 hold_0.25 hold_out end"
    expression = decode_music(parse(text)).expression
    assert expression.velocities.tolist() == [80, 40, 40]
    assert expression.lengths.tolist() == [6, 72, 48]


def test_repair_plays_only_the_words_that_it_took():
    ids = parse(f"{HEADER} on_0 vel_40 on_0 bpm_90 hold_half vel_120 bar")
    repaired = repair([*ids, v.MORE_ID])
    assert (repaired.skipped, repaired.supplied) == (4, 1)
    assert repaired.expression.velocities.tolist() == [40] * 3
    assert repaired.expression.lengths.tolist() == [12, 12, 24]
    assert not len(repaired.expression.tempos)


def test_the_tolerance_is_no_wider_than_promised():
    score = song(melody=[QUARTERS])
    assert is_within_tolerance(play(score, 80, 100), play(score, 84, 114))
    assert not is_within_tolerance(play(score, 80, 100), play(score, 85, 100))
    assert not is_within_tolerance(play(score, 80, 100), play(score, 80, 116))
    assert not is_within_tolerance(play(score, 80, 6), play(score, 80, 9.5))


def check_laws(music):
    ids = encode_music(music)
    decoded = decode_music(ids)
    assert decoded.score.same_as(music.score) and is_within_tolerance(music, decoded)

    words = np.flatnonzero(ids != v.MORE_ID)  # a `more` goes with the word after it
    is_plain = (ids[words] < v.ONSET_SIZE)[words.searchsorted(np.arange(len(ids)))]
    assert ids[is_plain].tolist() == encode_ids(music.score).tolist()

    assert parse(" ".join(to_words(ids))).tolist() == ids.tolist()
    assert repair(ids)[1:3] == (0, 0)

    for room in (len(ids) // 2, len(ids) - 2):
        for head, measure_count in list(beginnings(ids, room))[:1]:
            score, expression = decode_music([*head, v.END_ID])
            assert len(head) <= room and score.measure_count == measure_count
            if expression is not None:
                count = len(score.steps)
                assert np.array_equal(expression.velocities, decoded.expression.velocities[:count])
                assert np.array_equal(expression.lengths, decoded.expression.lengths[:count])


@settings(max_examples=60)
@given(seeds)
def test_laws(seed):
    check_laws(random_music(seed))


def test_laws_and_the_grammar_on_real_songs(real_files):
    for path in real_files:
        music = read_music(path, expression=True)
        check_laws(music)
        if music.score.pitches.max() < 127:
            moved = encode_music(music._replace(score=transposed(music.score, 1)))
            assert np.count_nonzero(moved != encode_music(music)) == 1
    grammar = Grammar([[token] for token in range(v.SIZE)], musical=False)
    for token in encode_music(music):
        assert grammar.allowed()[token]
        grammar.push(token)
