"""The forms in which a program can hand over a MIDI file. No other library is imported for them."""

import io
import os
from pathlib import Path
from typing import Any, Protocol, TypeIs, runtime_checkable

from corpus.errors import CorpusError, RejectedFile
from corpus.limits import MAX_FILE_BYTES


@runtime_checkable
class _File(Protocol):
    def read(self, size: int, /) -> bytes: ...


@runtime_checkable
class _Mido(Protocol):
    ticks_per_beat: int

    def save(self, *, file: Any) -> None: ...


@runtime_checkable
class _PrettyMidi(Protocol):
    instruments: Any

    def write(self, file: Any, /) -> None: ...


@runtime_checkable
class _Symusic(Protocol):
    def dumps_midi(self) -> bytes: ...


Midi = str | os.PathLike[str] | bytes | _File | _Mido | _PrettyMidi | _Symusic


def is_in_memory(midi: object) -> TypeIs[bytes | _File | _Mido | _PrettyMidi | _Symusic]:
    """Whether it is one MIDI file, and no path. Most such forms can be iterated, like a list."""
    forms = bytes, bytearray, memoryview, _File, _Mido, _PrettyMidi, _Symusic
    return isinstance(midi, forms)


def midi_bytes(midi: Midi) -> bytes:
    """Of a file over the limit, only enough to show that it is."""
    if isinstance(midi, bytes | bytearray | memoryview):
        return bytes(midi)
    if isinstance(midi, str | os.PathLike):
        with Path(midi).open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    if isinstance(midi, io.TextIOBase):
        raise CorpusError("the MIDI file is open as text; open it with 'rb'")
    if isinstance(midi, _File):
        content = bytearray()
        while part := midi.read(MAX_FILE_BYTES + 1 - len(content)):  # a pipe gives what it has
            content += part
        return bytes(content)
    try:
        return _written(midi)
    except (ValueError, TypeError, RuntimeError) as error:
        raise RejectedFile(f"the {type(midi).__name__} cannot be saved as MIDI: {error}") from error


def _written(midi: object) -> bytes:
    if isinstance(midi, _Symusic):
        return midi.dumps_midi()
    file = io.BytesIO()
    if isinstance(midi, _Mido):
        midi.save(file=file)
    elif isinstance(midi, _PrettyMidi):
        midi.write(file)
    else:
        raise CorpusError(
            f"cannot read MIDI from {type(midi).__name__}; give a path, bytes, a binary file, "
            "or an object of mido, pretty_midi or symusic"
        )
    return file.getvalue()
