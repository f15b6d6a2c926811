"""A file to tokens, and a decoded song to a file, without a database."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from corpus.arrays import Ids
from corpus.beat.grid import find_grid
from corpus.inputs import Midi, midi_bytes
from corpus.midi.model import Performance
from corpus.midi.reader import read_midi
from corpus.midi.writer import write_midi
from corpus.score.model import Expression, Score
from corpus.score.music import Music
from corpus.score.perform import perform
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


def read_score(midi: Midi, keep_grid: bool = False) -> Score:
    return find_grid(read_performance(midi), keep_grid).transcription.score


def read_music(midi: Midi, expression: bool, keep_grid: bool = False) -> Music:
    return find_grid(read_performance(midi, voicing=expression), keep_grid).music()


def tokenize(
    midi: Midi,
    *,
    references: Collection[str] = KINDS,
    expression: bool = False,
    keep_grid: bool = False,
) -> Tokens:
    """Tokenize a MIDI file with these kinds of reference.

    `midi` is a path, bytes, a binary file, or an object of mido, pretty_midi or symusic.
    With `expression`, the tokens also keep lengths, velocities, tempos, programs and levels.
    With `keep_grid`, the file's beats and barlines are used even where they are wrong.
    """
    kinds = known_kinds(references)
    with compiling_encoder():
        music = read_music(midi, expression, keep_grid)
    return Tokens(encode_music(music, kinds))
