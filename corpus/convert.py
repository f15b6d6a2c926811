"""A file to tokens, and a decoded song to a file, without a database."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from corpus.arrays import Ids
from corpus.inputs import Midi, midi_bytes
from corpus.midi.model import Performance
from corpus.midi.reader import read_midi
from corpus.midi.writer import write_midi
from corpus.score.expression import express
from corpus.score.model import Expression, Score
from corpus.score.music import Music
from corpus.score.perform import perform
from corpus.score.transcribe import transcribe
from corpus.tokenizer import text
from corpus.tokenizer.encoder import compiling_encoder, encode_music
from corpus.tokenizer.model import KINDS, known_kinds


@dataclass(frozen=True, eq=False)
class Tokens:
    """A song's tokens. `str` gives the words, with a line for the header and each measure."""

    ids: Ids

    @property
    def words(self) -> list[str]:
        return text.to_words(self.ids)

    def __len__(self) -> int:
        return len(self.ids)

    def __str__(self) -> str:
        return re.sub(r" (?=bar|measure_|later_|end)", "\n", " ".join(self.words))


@dataclass(frozen=True, eq=False)
class Decoded:
    """The song that some tokens spell, and what repair had to do to them."""

    score: Score
    skipped: int = 0
    supplied: int = 0
    expression: Expression | None = None  # if the tokens have any

    def to_midi(self) -> bytes:
        return write_midi(perform(self.score, self.expression))

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_bytes(self.to_midi())


def read_performance(midi: Midi, voicing: bool = False) -> Performance:
    return read_midi(midi_bytes(midi), voicing)


def read_score(midi: Midi) -> Score:
    return transcribe(read_performance(midi)).score


def read_music(midi: Midi, expression: bool) -> Music:
    performance = read_performance(midi, voicing=expression)
    written = transcribe(performance)
    return Music(written.score, express(performance, written) if expression else None)


def tokenize(
    midi: Midi,
    *,
    references: Collection[str] = KINDS,
    expression: bool = False,
) -> Tokens:
    """Tokenize a MIDI file with these kinds of reference.

    `midi` is a path, bytes, a binary file, or an object of mido, pretty_midi or symusic.
    With `expression`, the tokens also keep lengths, velocities, tempos, programs and levels.
    """
    kinds = known_kinds(references)
    with compiling_encoder():
        music = read_music(midi, expression)
    return Tokens(encode_music(music, kinds))
