"""A song as the makers of the index's products get it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

from corpus.midi.model import Performance
from corpus.score.model import Score, Transcription
from corpus.tokenizer.model import Encoding


class Source(NamedTuple):
    """What a song's file has and its tokens lack, such as the lengths of its notes."""

    performance: Performance  # in the ticks of the song's grid
    transcription: Transcription


@dataclass(frozen=True, eq=False)
class EncodedSong:
    id: int
    score: Score
    encoding: Encoding
    _source: Source | None = None
    _results: dict[object, Any] = field(default_factory=dict, init=False)

    @property
    def source(self) -> Source:
        assert self._source, "only a product that says `reads_source` gets it"
        return self._source

    def once[Result](self, analyse: Callable[[EncodedSong], Result]) -> Result:
        """`analyse(self)`, worked out once for all the products that ask."""
        if analyse not in self._results:
            self._results[analyse] = analyse(self)
        return cast(Result, self._results[analyse])
