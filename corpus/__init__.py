"""A database-backed MIDI corpus service."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from corpus.api import Corpus as Corpus
    from corpus.convert import decode as decode
    from corpus.convert import tokenize as tokenize
    from corpus.errors import CorpusError as CorpusError
    from corpus.errors import TokenError as TokenError
    from corpus.export.bpe import Vocabulary as Vocabulary
    from corpus.export.columns import read_split as read_split
    from corpus.export.deepbach import read_soprano as read_soprano
    from corpus.export.playback import deepbach_to_midi as deepbach_to_midi
    from corpus.export.playback import pianoroll_to_midi as pianoroll_to_midi
    from corpus.export.playback import voices_to_midi as voices_to_midi
    from corpus.export.sequences import Sequences as Sequences
    from corpus.store.filters import SongFilter as SongFilter
    from corpus.tokenizer.grammar import Grammar as Grammar

# Each name's module, imported on first use: tokenizing needs no SQL, and queries need no Numba.
_EXPORTS = {
    "Corpus": "corpus.api",
    "CorpusError": "corpus.errors",
    "Grammar": "corpus.tokenizer.grammar",
    "Sequences": "corpus.export.sequences",
    "SongFilter": "corpus.store.filters",
    "TokenError": "corpus.errors",
    "Vocabulary": "corpus.export.bpe",
    "decode": "corpus.convert",
    "deepbach_to_midi": "corpus.export.playback",
    "pianoroll_to_midi": "corpus.export.playback",
    "read_soprano": "corpus.export.deepbach",
    "read_split": "corpus.export.columns",
    "tokenize": "corpus.convert",
    "voices_to_midi": "corpus.export.playback",
}

if not TYPE_CHECKING:
    __all__ = list(_EXPORTS)

    def __getattr__(name):
        if name not in _EXPORTS:
            raise AttributeError(f"module 'corpus' has no attribute '{name}'")
        return getattr(import_module(_EXPORTS[name]), name)
