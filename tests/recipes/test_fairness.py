"""What the figures rest on: no model sees its answer, and REMI holds the same notes."""

from importlib import import_module

import numpy as np
import pytest

from corpus import decode


def test_the_transformer_is_causal_and_its_cache_changes_nothing(torch):
    transformer = import_module("recipes.transformer")
    model = transformer.Transformer(50, transformer.Shape())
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


def read_remi(row):
    """Each note's time, role, pitch, velocity and length, by a reader of the test's own."""
    remi = import_module("recipes.remi")
    roles, notes, state, barline, length = [], [], {"vel": 0, "len": 0}, 0, 0
    for token in row.tolist():
        family = remi.FAMILIES[token]
        state[family] = value = token - remi.FIRST[family]
        if family == "role":
            roles.append(value)
        elif family == "bar":
            barline += length
        elif family in ("pitch", "drum"):
            notes.append(
                [barline + state["t"], roles[state["ch"]], value, state["vel"], state["len"]]
            )
        elif family in ("vel", "len"):
            notes[-1][3 + (family == "len")] = value
        if family == "cut":
            length = value
        elif family in ("bar", "meter") and "bar" in state:
            length = 96 * (state["meter"] // 7 + 1) >> state["meter"] % 7
    return np.array(notes).reshape(-1, 5), barline + length


@pytest.mark.parametrize(
    ("by_channel", "expression"), [(False, False), (True, False), (True, True)]
)
def test_remi_holds_the_notes_of_our_windows(songs, tmp_path, by_channel, expression):
    remi, tables = import_module("recipes.remi"), import_module("recipes.songs")
    songs.export(
        tmp_path, split="train", where="path~lakh/", context=1024, expression=expression, jobs=1
    )
    compared = 0
    for rows in tables.rows_by_song(tmp_path, "train").values():
        song, ours, theirs = tables.join(rows), [], []
        if not song or not remi.has_ids_for(song):
            continue
        time = 0
        for decoded in (decode(row["ids"]) for row in rows):
            score, played = decoded.score, decoded.expression
            measures, channels, steps, pitches = score.onsets()
            touch = (
                [(played.velocities + 1) // 4, played.lengths.round().clip(1)]
                if played
                else [0 * steps] * 2
            )
            times = time + score.measure_starts()[measures] + steps
            ours += np.transpose([times, score.roles[channels], pitches, *touch]).tolist()
            time += score.measure_steps.sum()
        time = 0
        for row in remi.windows(remi.spell(song, by_channel), 1024, None, semitones=-1):
            notes, length = read_remi(row)
            notes[:, 0] += time
            notes[:, 2] += notes[:, 1] > 0
            theirs, time = theirs + notes.tolist(), time + length
            assert len(row) <= 1024
        assert sorted(map(comparable, theirs)) == sorted(map(comparable, ours))
        compared += 1
    assert compared > 5


def comparable(note):
    """Very long notes have a scale of their own."""
    return *note[:4], min(note[4], 193)


def test_the_copy_predictor_looks_only_back_and_takes_the_latest_longest_match(torch):
    ids = torch.tensor([[1, 5, 6, 7, 8, 6, 9, 5, 6, 6]])
    guesses, lengths = import_module("recipes.copying").copies(ids)
    assert lengths.tolist() == [[0, 0, 0, 0, 0, 1, 0, 1, 2, 1]]
    assert guesses[lengths > 0].tolist() == [7, 6, 7, 6]
