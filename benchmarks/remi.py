"""The MidiTok tokenizers that we compare with."""

from typing import Any

from miditok import REMI, TokenizerConfig


def onsets_only_remi(programs: bool = True) -> Any:
    """What our plain tokens keep.

    It is shortest with programs, and after BPE without, where each track is a sequence.
    """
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


def default_remi() -> Any:
    """Velocities and durations, with a sequence for each track."""
    return REMI()


def shortest_expressive_remi(programs: bool = True) -> Any:
    """With tempos and meters too, as our tokens with expression have them."""
    config = TokenizerConfig(
        use_time_signatures=True, use_tempos=True, use_programs=programs, program_changes=programs
    )
    return REMI(config)
