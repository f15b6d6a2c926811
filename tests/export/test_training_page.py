import re
from itertools import accumulate
from pathlib import Path

import mido
import pytest

from tests.corpora import tune

PAGE = Path(__file__).parents[2] / "docs" / "training.md"
MINE = tune(77)


def notes_of(midi, is_new=False):
    """Measure, tick, channel and pitch, in the file's own tracks or in its new ones."""
    notes = []
    for track in mido.MidiFile(midi).tracks:
        ticks = accumulate(message.time for message in track)
        if track.name.startswith("new ") == is_new:
            timed = zip(ticks, track, strict=True)
            notes += [(t // 384, t, m.channel, m.note) for t, m in timed if m.type == "note_on"]
    return notes


def check_results():
    mine, answered = notes_of("mine.mid"), 0
    for name, given, wanted in [
        ("continued.mid", [note for note in mine if note[0] < 4], {4, 5}),
        ("accompanied.mid", [note for note in mine if note[0] < 2 and note[2] == 0], {0, 1}),
        ("filled.mid", [note for note in mine if note[0] not in (4, 5)], {4, 5}),
    ]:
        assert notes_of(name) == given
        measures = {note[0] for note in notes_of(name, is_new=True)}
        assert measures <= wanted
        answered += bool(measures)
    assert answered >= 2  # a model this raw may well write silence


@pytest.mark.parametrize("with_torch", [False, True])
def test_the_page_runs(tunes, tmp_path, monkeypatch, request, with_torch):
    if with_torch:
        request.getfixturevalue("torch")
    blocks = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    Path("midi").symlink_to(tunes)
    Path("mine.mid").write_bytes(MINE)
    names = {}
    exec("\n".join(block for block in blocks if with_torch or "torch" not in block), names)
    assert names["batch"]["input_ids"].ndim == 2
    assert not with_torch or names["loss"].isfinite()
    for name in ("sample.mid", "repaired.mid"):
        assert any(message.type == "note_on" for message in mido.MidiFile(name))
    if with_torch:
        check_results()
