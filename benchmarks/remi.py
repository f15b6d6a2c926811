"""The MidiTok tokenizer that keeps what ours keeps: onsets, and no durations or velocities."""

from typing import Any

from miditok import REMI, TokenizerConfig


def onsets_only_remi(programs: bool = True) -> Any:
    """It is shortest with programs, and after BPE without, where each track is a sequence."""
    config = TokenizerConfig(
        use_time_signatures=True,
        use_velocities=False,
        use_note_duration_programs=[],
        pitch_range=(0, 127),
        beat_res={(0, 12): 12},
        use_programs=programs,
        program_changes=programs,
    )
    return REMI(config)
