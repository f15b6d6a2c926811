"""The script that makes the beat network's weights."""

import json
from importlib import import_module

import numpy as np
import pytest

from corpus.beat.features import FEATURE_COUNT
from corpus.beat.network import WEIGHTS_PATH, evaluate
from corpus.score.network import WEIGHT_SCALE
from tests.fitting.test_fitting import FITTED_ARTIST, run, write_songs


def shapes(text):
    return [[np.shape(each) for each in layer] for layer in json.loads(text)]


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
    model, features = beats.Listener(), np.random.default_rng(0).random((FEATURE_COUNT, 40), "f4")
    layers = [
        [np.float32(each) / WEIGHT_SCALE for each in two] for two in beats.whole_numbers(model)
    ]
    expected = model(torch.from_numpy(features)).detach().numpy()
    assert evaluate(layers, features) == pytest.approx(expected, abs=0.02)
