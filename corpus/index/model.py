"""The types that the index's parts exchange."""

from typing import NamedTuple

from corpus.score.model import Score
from corpus.tokenizer.model import Encoding


class EncodedSong(NamedTuple):
    id: int
    score: Score
    encoding: Encoding
