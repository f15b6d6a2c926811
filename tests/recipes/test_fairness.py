"""What the figures rest on: no model sees its answer, and REMI holds the same notes."""

from importlib import import_module

import numpy as np
import pytest

from corpus import Vocabulary, decode


def test_the_transformer_is_causal_and_its_cache_changes_nothing(torch):
    model = import_module("recipes.transformer").Transformer(50)
    ids, cache = torch.arange(1, 9)[None], {}
    stepwise = torch.cat([model(ids[:, :stop], cache) for stop in range(1, 9)], 1)
    assert torch.allclose(stepwise, model(ids), atol=1e-4)


def test_a_voices_model_sees_all_but_its_own_symbol(torch):
    model = import_module("recipes.deepbach").VoiceModel(1, 10)
    steps = torch.zeros(1, 3, 7, dtype=torch.long)
    unseen = []
    for step, column in np.ndindex(3, 7):
        changed = steps.clone()
        changed[0, step, column] = 1
        unseen += [(step, column)] * torch.equal(model(changed), model(steps))
    assert unseen == [(1, 1)]


def test_remi_by_hand():
    remi = import_module("recipes.remi")
    header = "start tempo_120 role_drums program_0 role_bass program_33"
    ours = "pitch_36 bar meter_3/4 drum_35 t_0.00 ts_2.00 bass_+0 t_0.00 bar bass_+5 t_1.00 end"
    windows = list(remi.windows(decode(f"{header} {ours}").score, 17))
    ours_by_family = {family: [] for family in remi.IDS}
    for name in Vocabulary().names():
        ours_by_family.get(name.partition("_")[0], []).append(name)
    names = {
        t: name
        for f, ids in remi.IDS.items()
        for t, name in zip(ids, ours_by_family[f], strict=False)
    }
    assert [" ".join(names[token] for token in window) for window in windows] == [
        f"{header} bar meter_3/4 t_0.00 ch_0 drum_35 ch_1 pitch_36 t_2.00 ch_0 drum_35 end",
        "start tempo_120 role_bass program_33 bar meter_3/4 t_1.00 ch_0 pitch_41 end",
    ]
    random = np.random.default_rng(0)
    moves = {tuple(remi.transpose(windows[0], random) - windows[0]) for _ in range(200)}
    assert moves == {(0,) * 12 + (shift,) + (0,) * 4 for shift in range(-5, 7)}


def test_remi_of_real_songs_reads_back(songs):
    remi, copying = import_module("recipes.remi"), import_module("recipes.copying")
    for _, ids in songs.sequences():
        score = decode(ids).score
        [window] = remi.windows(score, 10**6)
        expected = sorted(map(tuple, copying.pitched_onsets(score).tolist()))
        assert remi.pitched_onsets(window) == expected


@pytest.mark.parametrize(
    ("piece", "expected"),
    [
        ([(3, 100 + 6 * n, 50 + n * n % 7) for n in range(12)], (1, 1)),
        ([(0, 6 * n, 60 + n * n % 7 + (n == 12)) for n in range(13)], (1, 2)),
        ([(0, 12 * n, 60 + n * n % 7) for n in range(12)], (0, 1)),
        ([(n // 6, 6 * n, 60 + n * n % 7) for n in range(12)], (0, 0)),
        ([(0, 6 * n, 60 + n % 3) for n in range(12)], (0, 0)),
    ],
    ids=["moved", "another ending", "slower", "two channels", "three pitches"],
)
def test_what_counts_as_a_copy(piece, expected):
    copying = import_module("recipes.copying")
    known = copying.phrases([(0, 6 * n, 60 + n * n % 7) for n in range(20)])
    assert copying.count_copies([piece], known) == expected
