"""Files with one trait each that users of other tools have reported."""

import pytest

from corpus.midi.reader import read_midi
from corpus.score.model import ROLES
from corpus.score.transcribe import transcribe
from tests.score.playing import times_of

TWO_PORTS = {"roles": "bass melody", "programs": [42, 73]}
READINGS = {
    "port_after_program": TWO_PORTS,
    "port_by_device_name": TWO_PORTS,
    "tracks_share_channel": {"programs": [33, 25, 73]},
    "drums_off_channel_10": {"roles": "drums bass melody", "solo_piano": False},
    "drums_on_channel_16": {"roles": "drums bass", "notes": 96 + 32},
    "negative_first_delta": {"notes": 9, "repairs": ("negative delta time",)},
    "coarse_tuning": {"first_pitches": [38, 62]},
    "keyswitches": {"roles": "melody", "notes": 40},
    "lone_line_as_bass": {"roles": "melody"},
    "trill_in_64ths": {"times": [(3 * note + 1) // 2 for note in range(64)]},
    "quintuplets": {"times": [round(4.8 * note) for note in range(20)], "grid_fit": 1},
}


@pytest.mark.parametrize("name", READINGS)
def test_reported(real_data, name):
    performance = read_midi((real_data / "reported" / f"{name}.mid").read_bytes())
    heard = transcribe(performance)
    score = heard.score
    found = heard.traits._asdict() | {
        "roles": " ".join(ROLES[role] for role in score.roles),
        "programs": score.programs.tolist(),
        "notes": len(score.steps),
        "times": times_of(score),
        "first_pitches": score.pitches[score.cell_starts[: score.channel_count]].tolist(),
        "repairs": performance.repairs,
    }
    assert {key: found[key] for key in READINGS[name]} == READINGS[name]
