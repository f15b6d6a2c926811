"""What ten times the length or the channels costs: python -m benchmarks.growth FOLDER"""

import argparse
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

import corpus
from benchmarks.commands import midi_files
from corpus.convert import Decoded, read_score
from corpus.score.build import build_score
from corpus.score.model import CHORDS, Onsets, Score

_SONGS = 12
_TIMES = 10


def enlarged(score: Score, lengths: int, widths: int) -> bytes:
    """The song so many times in a row, and so many times at once, each a semitone higher."""
    measures, channels, steps, pitches = score.onsets()
    copies = [
        (
            measures + later * score.measure_count,
            channels + higher * score.channel_count,
            steps,
            np.minimum(pitches + later + higher, 127),
        )
        for later in range(lengths)
        for higher in range(widths)
    ]
    onsets = Onsets(*map(np.concatenate, zip(*copies, strict=True)))
    roles = [*score.roles, *[CHORDS] * (widths - 1) * score.channel_count]
    meters = (score.numerators, score.denominators, score.measure_steps)
    header = score.tempo, roles, np.tile(score.programs, widths)
    return Decoded(build_score(*header, *(np.tile(m, lengths) for m in meters), onsets)).to_midi()


def seconds(files: list[bytes]) -> float:
    """To tokenize and decode them: the best of five tries."""
    tries = []
    for _ in range(5):
        start = time.perf_counter()
        for data in files:
            corpus.decode(corpus.tokenize(data))
        tries.append(time.perf_counter() - start)
    return min(tries)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    files, scores = midi_files(parser.parse_args().folder), []
    for path in files[:: max(1, len(files) // _SONGS)]:
        with suppress(corpus.CorpusError):
            scores.append(read_score(path))
    usual, longer, wider = (
        seconds([enlarged(score, *times) for score in scores])
        for times in [(1, 1), (_TIMES, 1), (1, _TIMES)]
    )
    print(f"{_TIMES} times the length: {longer / usual:.1f} times the cost")
    print(f"{_TIMES} times the channels: {wider / usual:.1f} times the cost")


if __name__ == "__main__":
    main()
