"""The script that makes the beat networks' weights."""

import json
from importlib import import_module
from itertools import product

import numpy as np
import pytest

from corpus.beat.features import FEATURE_COUNT
from corpus.beat.network import WEIGHTS_PATH, evaluate
from corpus.score.network import WEIGHT_SCALE
from tests.fitting.test_fitting import FITTED_ARTIST, run, write_songs


def shapes(text):
    networks = json.loads(text).items()
    return {name: [[*map(np.shape, layer)] for layer in layers] for name, layers in networks}


def test_the_seed_decides_the_weights_which_have_the_shipped_shape(torch, tmp_path):
    write_songs(tmp_path / FITTED_ARTIST, 1)
    (tmp_path / "001.mid").write_bytes((tmp_path / FITTED_ARTIST / "Song 0.mid").read_bytes())
    rows = (f"001.mid,{beat / 2},{int(beat % 4 == 0)}\n" for beat in range(33))
    (tmp_path / "beats.csv").write_text("path,seconds,is_downbeat\n" + "".join(rows))

    def fitted(seed):
        options = "--out", tmp_path / "out.json", "--steps", 2, "--seed", seed
        assert run("beats", tmp_path, tmp_path / "beats.csv", *options).exit_code == 0
        return (tmp_path / "out.json").read_text()

    assert fitted(0) == fitted(0) != fitted(1)
    assert shapes(fitted(0)) == shapes(WEIGHTS_PATH.read_text())


def test_the_saved_network_computes_what_was_trained(torch):
    beats = import_module("benchmarks.fitting.beats")
    model = beats.Listener(3, 7)
    features = np.random.default_rng(0).random((FEATURE_COUNT, 40), "f4")
    layers = [[np.float32(each) / WEIGHT_SCALE for each in two] for two in model.whole_numbers()]
    expected = model(torch.from_numpy(features)).detach().numpy()
    assert evaluate(layers, features) == pytest.approx(expected, abs=0.02)


def test_the_sum_over_paths_leaves_none_out(torch):
    odds, moves = torch.arange(10.0).cos().reshape(1, 5, 2), torch.tensor([[-1.0, 0], [-2, -3]])
    paths = torch.tensor([*product(range(2), repeat=5)])
    worths = odds[0, range(5), paths].sum(1) + moves[paths[:, :-1], paths[:, 1:]].sum(1)
    found = import_module("benchmarks.fitting.beats").sum_over_paths(odds, moves)
    assert found.item() == pytest.approx(worths.logsumexp(0).item(), abs=1e-4)
