"""One file's way from bytes to ids. Importing this module loads Numba."""

from collections.abc import Callable, Sequence
from functools import cache

from numba.core import event

from corpus.midi.reader import read_midi
from corpus.progress import SILENT, Progress
from corpus.score.transcribe import transcribe
from corpus.store.song_rows import Song
from corpus.tokenizer import ir_table
from corpus.tokenizer.encoder import encode
from corpus.tokenizer.model import KINDS


def tokenize_source(source_id: int, data: bytes, kinds: Sequence[str] = KINDS) -> Song:
    performance = read_midi(data)
    transcription = transcribe(performance)
    encoding = encode(transcription.score, tuple(kinds))
    note_count = len(performance.notes.ticks)
    return Song(source_id, note_count, performance.repairs, transcription, encoding)


def warm_up(progress: Progress = SILENT, then: Callable[[Song], object] = id) -> None:
    """Load the kernels, and any that `then` calls on a song, for forked workers to inherit."""
    with event.install_listener("numba:compile", _CompileNotice(progress)):
        then(_sample_song())


@cache
def _sample_song() -> Song:
    """Eight bars of drums, bass and chords, taken through every kernel that an ingest needs."""
    bar = bytes.fromhex("00992440 00902440 00913c40 00914040 60992640 00902b40 00914340 60b00764")
    track = 16 * bar + bytes.fromhex("00ff2f00")
    header = b"MThd" + bytes.fromhex("00000006 0000 0001 0060")
    song = tokenize_source(0, header + b"MTrk" + len(track).to_bytes(4) + track)
    patterns = ir_table.merge([song.encoding.patterns] * 2)
    ir_table.texts(ir_table.select(patterns, patterns.ids.argsort()))
    return song


class _CompileNotice(event.Listener):  # type: ignore[misc]
    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    def on_start(self, _: object) -> None:
        self._progress.say("Compiling the tokenizer for this machine. This happens only once.")
        self._progress = SILENT

    def on_end(self, _: object) -> None:
        pass
