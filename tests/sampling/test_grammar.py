import copy

import numpy as np
import pytest

from corpus import CorpusError, Grammar, TokenError, decode
from corpus.sampling.compass import ROLE_RANGES
from corpus.score.model import DRUMS, ROLES
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.text import parse
from tests.tokenizer.music import walk

BAND = "start tempo_120 role_bass program_0 role_chords program_0 role_melody program_0 pitch_36 "
ORCHESTRA = "start tempo_120 " + "role_chords program_0 " * 70 + "pitch_36"
BASE = [(token,) for token in range(v.SIZE)]
NAMES = np.array(v.token_names())


@pytest.fixture(scope="module")
def pieces():
    """With merges of every kind, across barlines too."""
    random = np.random.default_rng(0)
    sample = np.concatenate([walk(random, 150, after(BAND)) for _ in range(6)]).tolist()
    return BASE + [tuple(sample[at : at + random.integers(2, 7)]) for at in range(len(sample))]


def after(words, pieces=BASE, **options):
    grammar = Grammar(pieces, **options)
    grammar.push(parse(words))
    return grammar


def offered(words, prefix="", **options):
    return [name for name in NAMES[after(words, **options).allowed()] if name.startswith(prefix)]


def strays(ids, ranges=ROLE_RANGES):
    score = decode(ids).score
    onsets = score.onsets()
    return [
        pitch
        for role, pitch in zip(score.roles[onsets.channels], onsets.pitches, strict=True)
        if role != DRUMS and not ranges[ROLES[role]][0] <= pitch <= ranges[ROLES[role]][1]
    ]


@pytest.mark.parametrize("header", ["start", BAND, ORCHESTRA], ids=["any", "band", "orchestra"])
def test_the_mask_is_what_a_reader_takes(pieces, header):
    random, grammar = np.random.default_rng(1), after(header, pieces, musical=False)
    families = v.FAMILY_OF_ID[[piece[0] for piece in pieces]]
    for step, token in enumerate(walk(random, 120, copy.deepcopy(grammar), families)):
        if step % 8 == 0:
            trial = copy.deepcopy(grammar.reader)
            before = trial.states.copy()
            for piece, is_allowed in zip(pieces[1:], grammar.allowed()[1:], strict=True):
                trial.states[:] = before
                is_read = trial.read(np.array(piece)) == len(piece)
                assert is_allowed == is_read or (is_read and piece[-1] == v.MORE_ID)
        grammar.push(token)


@pytest.mark.parametrize("musical", [True, False])
def test_walks_keep_to_their_roles_ranges_only_if_musical(pieces, musical):
    random, families = np.random.default_rng(2), v.FAMILY_OF_ID[[piece[0] for piece in pieces]]
    found = []
    for _ in range(30):
        ids = walk(random, 400, after(BAND, pieces, musical=musical), families)
        found += strays([*parse(BAND), *(token for each in ids for token in pieces[each])])
    assert bool(found) != musical


def test_the_bass_stays_within_its_range_or_the_one_given():
    words = BAND + "bar ch_0 bass_+20 t_0.00"
    assert offered(words, "bass")[-1] == "bass_+4"
    assert offered(words, "bass", ranges={"bass": (46, 57)})[::11] == ["bass_-10", "bass_+1"]
    for ranges in ({"bass": (40, 45)}, {"bass": (120, 140)}, {"drums": (30, 60)}):
        with pytest.raises(CorpusError, match=r"twelve pitches|no pitched role"):
            Grammar(ranges=ranges)


def test_notes_that_were_given_widen_the_range():
    high = BAND + "bar ch_0 bass_+34 t_0.00 bar"
    assert offered(high, "bass")[-1] == "bass_+0"
    assert "repeat_1" in offered(high)


def test_references_may_not_carry_a_channel_out():
    rising = BAND + "bar ch_0 bass_+0 t_0.00 " + "bar ch_0 bass_+7 t_0.00 " * 3
    assert offered(rising + "measure_4_4", "semitones")[-1] == "semitones_+3"
    doubled = BAND + "bar ch_0 bass_+0 t_0.00 ch_2 double_0_1"
    assert offered(doubled, "octaves") == ["octaves_+1", "octaves_+2", "octaves_+3"]
    assert "bar" not in offered(doubled)
    chord = "bar ch_0 bass_+0 t_0.00 ch_1 oct_4 rel_0 s_0 t_0.00 "
    run = BAND + chord * 2 + "bar ch_0 bass_+0 t_0.00 ch_1 harmony_2_2 pattern_2_2 bar ch_0 "
    assert "bar" in offered(run + "bass_+4 t_0.00")
    assert {"bar", "ch_1", "ch_2", "on_0"} & {*offered(run + "bass_+5 t_0.00")} == {"ch_1"}


def test_unused_words_are_offered_only_to_leave_a_dead_end():
    used = np.isin(NAMES, ["start", "tempo_90", "role_drums", "program_0", "bar", "t_1.00", "end"])
    used[parse("drum_36")] = True
    assert offered("start", used=used) == ["tempo_90"]
    short = "start tempo_90 role_drums program_0 bar cut_0.08 drum_36"
    assert offered(short, used=used) == ["t_0.00", "t_0.04"]


def test_a_copy_goes_its_own_way():
    grammar = after(BAND + "bar ch_0 bass_+20 t_0.00 bar")
    twin = copy.deepcopy(grammar)
    for each, words in ((grammar, "bass_-20 t_0.00 end"), (twin, "repeat_1 end")):
        each.push([NAMES.tolist().index(name) for name in words.split()])
    assert grammar.reader.score().pitches.tolist() == [56, 36]
    assert twin.reader.score().pitches.tolist() == [56, 56]


def test_controls_come_first_and_cut_windows_decode():
    hit = "tempo_90 role_drums program_0 bar drum_36 t_0.00"
    cut = decode(f"label_3 key_Ebm density_8 user_0 resume {hit} pause pad")
    assert cut.score.same_as(decode(f"start {hit} end").score)
    for words in (f"start key_C {hit} end", f"start {hit} pause end", f"start {hit} answer end"):
        with pytest.raises(TokenError):
            decode(words)
