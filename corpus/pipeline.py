"""The way from bytes to ids. Importing this module loads Numba."""

import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import NamedTuple

from corpus.arrays import Floats, Ids
from corpus.beat.grid import find_grid, load_kernels
from corpus.errors import CorpusError
from corpus.midi.model import Performance
from corpus.midi.reader import read_midi
from corpus.score.model import Transcription
from corpus.score.transcribe import transcribe
from corpus.store.song_rows import DEFAULT_SETTINGS, Settings, Song
from corpus.store.text import storable
from corpus.tokenizer import ir_table
from corpus.tokenizer.encoder import compiling_encoder, encode

CPU_SECONDS_PER_STEP = 20
_ROOM_BYTES = 256 * 2**20  # a file of a million notes takes 150 MiB


class _Written(NamedTuple):
    transcription: Transcription
    grid: str
    measure_seconds: Floats
    performance: Performance | None


def tokenize_sources(
    sources: Iterable[tuple[int, bytes]],
    settings: Settings = DEFAULT_SETTINGS,
    keep_performances: bool = False,
) -> dict[int, Song | str]:
    """Each source's song, or the reason why there is none. A file that hangs kills the process.

    The whole batch takes each step in turn, so that its code stays in the processor's caches.
    """
    warm_up()
    results: dict[int, Song | str] = {}
    performances = _step(partial(read_midi, voicing=keep_performances), sources, results)
    facts = {id_: (len(each.notes.ticks), each.repairs) for id_, each in performances.items()}

    def write_down(performance: Performance) -> _Written:
        song = find_grid(performance, settings.keep_grid)
        kept = song.performance if keep_performances else None
        return _Written(song.transcription, song.grid, song.measure_seconds(), kept)

    written = _step(write_down, _drained(performances), results)
    scores = ((id_, each.transcription.score) for id_, each in written.items())
    for id_, encoding in _step(partial(encode, kinds=settings.references), scores, results).items():
        transcription, grid, seconds, kept = written[id_]
        results[id_] = Song(id_, *facts[id_], transcription, encoding, grid, seconds, kept)
    return results


def check_machine() -> None:
    """Raises, or dies, unless there is memory for any file and a sound one can be tokenized.

    No file is blamed for a failure without this.
    """
    b"\1" * _ROOM_BYTES  # filled, or the system would only promise it
    encode(transcribe(read_midi(sample())).score)


def _drained[Input](values: dict[int, Input]) -> Iterator[tuple[int, Input]]:
    """Each is freed once used, so that the next one works in memory that is still cached."""
    return ((id_, values.pop(id_)) for id_ in list(values))


def _step[Input, Output](
    function: Callable[[Input], Output],
    inputs: Iterable[tuple[int, Input]],
    reasons: dict[int, Song | str],
) -> dict[int, Output]:
    outputs, is_checked = {}, False
    with _time_limit():
        for source_id, value in inputs:
            try:
                outputs[source_id] = function(value)
            except CorpusError as error:
                reasons[source_id] = str(error)
            except MemoryError, OSError:
                raise  # more likely the machine's trouble than the file's
            except Exception as error:
                if not is_checked:
                    check_machine()
                    is_checked = True
                reasons[source_id] = storable(f"a fault in corpus, worth reporting: {error!r}")
    return outputs


@contextmanager
def _time_limit() -> Iterator[None]:
    """The signal is fatal unless handled, so it also ends a compiled loop.

    It counts CPU time, so a busy or suspended machine does not set it off.
    """
    signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS_PER_STEP)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


@cache
def warm_up(meanwhile: Callable[[], None] = lambda: None) -> Ids:
    """Load the kernels, and any that `meanwhile` calls, for forked workers to inherit.

    Returns the ids of the sample that went through them.
    """
    with compiling_encoder():
        score = transcribe(read_midi(sample())).score
        load_kernels()
        meanwhile()
    encoding = encode(score)
    ir_table.texts(ir_table.merge([encoding.patterns]))
    return encoding.ids


def sample() -> bytes:
    """Eight bars of drums, bass and chords."""
    bar = bytes.fromhex("00992440 00902440 00913c40 00914040 60992640 00902b40 00914340 60b00764")
    track = 16 * bar + bytes.fromhex("00ff2f00")
    header = b"MThd" + bytes.fromhex("00000006 0000 0001 0060")
    return header + b"MTrk" + len(track).to_bytes(4) + track
