import os
import subprocess
import sys
from pathlib import Path

from examples.compose import write_examples
from tests.midi.hex_files import ONE_NOTE, midi

MUTATIONS = 6_000


def test_damaged_files_are_read_or_rejected_within_bounds(tmp_path):
    paths = write_examples(tmp_path)[:2]
    for name, options in {
        "plain": {},
        "two": {"file_format": 2},
        "smpte": {"division": 0xE728},
    }.items():
        paths.append(tmp_path / name)
        paths[-1].write_bytes(midi(f"00 c0 05  00 ff 58 02 03 02 {ONE_NOTE}", ONE_NOTE, **options))
    result = subprocess.run(
        [sys.executable, "-m", "tests.midi.fuzz", str(MUTATIONS), *paths],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert MUTATIONS / 2 < int(result.stdout) < MUTATIONS
