"""The scripts that make the shipped weight files, on a few made-up songs for a few steps."""

import json
from importlib import import_module

import numpy as np
import pytest
from click.testing import CliRunner

from corpus.index.shingles import stock_figures
from corpus.midi.writer import write_midi
from corpus.score.network import WEIGHT_SCALE, Network, evaluate, load_network
from corpus.score.transcribe import role_inputs, transcribe
from tests.score.playing import band, bass, chords, drums, melody, play

FITTED_ARTIST, HELD_OUT_ARTIST = "Quartet", "Band"
SONG = play(chords(), drums(), melody(name="Vocal"), drums(), bass(name="Bass"))


def write_songs(folder, count, song=SONG):
    folder.mkdir(parents=True)
    for number in range(count):
        (folder / f"Song {number}.mid").write_bytes(write_midi(song))


def run(script, *arguments):
    command = import_module(f"benchmarks.fitting.{script}").main
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def fitted(torch, tmp_path):
    """Run a script, and give the text that it writes."""
    write_songs(tmp_path / "lakh" / FITTED_ARTIST, 2)
    write_songs(tmp_path / "chorales", 1, play(melody(), chords(), chords(), bass()))

    def fitted(script, *options):
        out = tmp_path / "weights.json"
        result = run(script, tmp_path / "lakh", tmp_path / "chorales", "--out", out, *options)
        assert result.exit_code == 0, result.output
        return out.read_text()

    return fitted


def as_network(text):
    layers = json.loads(text)
    return Network(**{key: np.float32(layer) / WEIGHT_SCALE for key, layer in layers.items()})


@pytest.mark.parametrize("script", ["roles", "barlines"])
def test_the_seed_decides_the_weights_which_have_the_shipped_shape(fitted, script):
    first, again, other = (fitted(script, "--steps", 3, "--seed", seed) for seed in (0, 0, 1))
    assert first == again != other
    assert list(map(np.shape, as_network(first))) == list(map(np.shape, load_network(script)))


def test_a_few_steps_learn_the_roles(fitted):
    odds = evaluate(as_network(fitted("roles", "--steps", 30)), role_inputs(SONG))
    assert odds.argmax(axis=0).tolist() == [2, 1]  # among the pitched parts
    assert (odds > 0).sum() == 2


def test_a_few_steps_learn_the_downbeat(fitted):
    network = as_network(fitted("barlines", "--steps", 30))
    late = transcribe(play(*band(start=1)), keep_barlines=True).score
    rows = import_module("benchmarks.fitting.barlines").choice_of(late, 1).rows
    assert evaluate(network, rows).argmax() == 2  # eighths


def test_the_saved_network_computes_what_was_trained(torch):
    choices = import_module("benchmarks.fitting.choices")
    rows = np.random.default_rng(0).normal(3, 1, (4, 5)).astype(np.float32)
    model = choices.Chooser([choices.Choice(rows, np.zeros((4, 2)), np.ones(2))], 8, 0.5).eval()
    expected = model(torch.from_numpy(rows)).detach().numpy()
    assert evaluate(model.as_network(), rows) == pytest.approx(expected, abs=1e-5)


def test_the_loss_by_hand(torch):
    choices = import_module("benchmarks.fitting.choices")
    second_of_two = np.log([[1], [2]]), [[0], [1]], [1]  # 2 in 1 + 1 + 2
    none_of_one = np.log([[3]]), [[0]], [0.5]  # 1 in 1 + 3
    unknown = [[9]], [[1]], [0]
    batch = [choices.Choice(*map(np.float32, c)) for c in (second_of_two, none_of_one, unknown)]
    loss = choices.choice_loss(torch.nn.Identity(), batch)
    assert loss.item() == pytest.approx((np.log(2) + 0.5 * np.log(4)) / 3)


def test_without_labels_nothing_is_written(torch, tmp_path):
    result = run("roles", tmp_path, tmp_path, "--out", tmp_path / "weights.json")
    assert result.output == "Error: there are no labelled examples to fit on\n"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("titles", "is_stock"), [(6, False), (7, True)])
def test_a_figure_is_stock_under_seven_titles_of_fitted_artists(tmp_path, titles, is_stock):
    write_songs(tmp_path / FITTED_ARTIST, titles)
    write_songs(tmp_path / HELD_OUT_ARTIST, 9)
    assert run("stock", tmp_path, "--out", tmp_path / "stock.npz").exit_code == 0
    with np.load(tmp_path / "stock.npz") as file:
        assert file["bits"].shape == stock_figures().shape
        assert file["bits"].any() == is_stock
