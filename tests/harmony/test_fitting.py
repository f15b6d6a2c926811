"""The scripts that fit the networks, on a made-up song for a few steps."""

import io
from importlib import import_module
from string import ascii_lowercase

import mido
import numpy as np
import pytest
from click.testing import CliRunner

from benchmarks.fitting.lyrics import NEW, TITLED, UNSUNG, karaoke_songs
from corpus.harmony.network import ONE, load_network, read_network
from tests.corpora import write_files
from tests.harmony.songs import CHORUS, VERSE, song

NAME = "Quartet - Tune.mid"  # which is kept for testing neither by its name nor by its artist


@pytest.fixture
def labelled(tmp_path):
    bars = 2 * (VERSE + CHORUS)
    chords = [f"{4 * n},{4 * n + 4},{root},{kind},{root}" for n, (root, kind) in enumerate(bars)]
    tables = {
        "chords": ("start,end,root,quality,bass", chords),
        "keys": ("start,tonic,mode", ["0,0,major"]),
        "sections": ("start,text", ["0,Verse", "32,Chorus", "64,Verse", "96,Chorus"]),
        "tonics": ("measure,tonic", []),
    }
    files = {
        f"{table}.csv": "\n".join([f"path,{header}", *(f"{NAME},{row}" for row in rows)]).encode()
        for table, (header, rows) in tables.items()
    }
    return write_files(tmp_path / "labelled", files | {NAME: song(bars)})


def shapes(network):
    return [(each.weights.shape, each.reach) for each in (network[0], *network[1], network[2])]


@pytest.mark.parametrize("script", ["chords", "keys", "sections", "letters", "names"])
def test_the_seed_decides_the_weights_which_have_the_shipped_shape(torch, labelled, script):
    command, out = import_module(f"benchmarks.fitting.{script}").main, labelled / "weights.json"
    folders = [str(labelled)] * (1 if script == "chords" else 2)

    def fitted(seed):
        options = "--out", str(out), "--steps", "2", "--seed", str(seed)
        result = CliRunner().invoke(command, [*folders, *options], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return out.read_text()

    assert fitted(0) == fitted(0) != fitted(1)
    assert shapes(read_network(out)) == shapes(load_network(script))


def test_the_words_of_a_karaoke_file_tell_verses_from_choruses(tmp_path):
    fresh = np.random.default_rng(0).choice(list(ascii_lowercase), (3, 96))
    first, second, refrain = map("".join, fresh)
    words = first + "tune" + refrain[4:] + second + "tune" + refrain[4:]
    file = mido.MidiFile(file=io.BytesIO(song(VERSE + 2 * (VERSE + CHORUS))))
    file.add_track().extend(
        mido.MetaMessage(
            "lyrics", text=words[place : place + 3], time=file.ticks_per_beat * (1 if place else 32)
        )
        for place in range(0, len(words), 3)
    )
    (tmp_path / "Quartet").mkdir()
    file.save(tmp_path / "Quartet/Tune.mid")
    [(_, _, sung)] = karaoke_songs(tmp_path, held_out=False)
    assert sung.kinds(np.arange(0, 41, 8)).tolist() == [UNSUNG, NEW, TITLED, NEW, TITLED]


@pytest.mark.parametrize("chromas", [0, 2])
def test_the_saved_network_computes_what_was_trained(torch, tmp_path, chromas):
    torch.manual_seed(0)
    model = import_module("benchmarks.fitting.convolution").Convolution(26, chromas, 8, (1, 2), 3)
    inputs = np.random.default_rng(0).integers(ONE + 1, size=(9, 26)).astype(np.float32)
    model.save(tmp_path / "weights.json")
    expected = model(torch.from_numpy(inputs[None]))[0].detach().numpy()
    outputs = read_network(tmp_path / "weights.json")(inputs)
    assert outputs / ONE == pytest.approx(expected, abs=0.06)
