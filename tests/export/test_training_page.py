import re
from pathlib import Path

import mido
import pytest

PAGE = Path(__file__).parents[2] / "docs" / "training.md"


@pytest.mark.parametrize("with_torch", [False, True])
def test_the_page_runs(tunes, tmp_path, monkeypatch, request, with_torch):
    if with_torch:
        request.getfixturevalue("torch")
    blocks = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    Path("midi").symlink_to(tunes)
    names = {}
    exec("\n".join(block for block in blocks if with_torch or "torch" not in block), names)
    assert names["batch"]["input_ids"].ndim == 2
    assert not with_torch or names["loss"].isfinite()
    for name in ("sample.mid", "repaired.mid"):
        assert any(message.type == "note_on" for message in mido.MidiFile(name))
