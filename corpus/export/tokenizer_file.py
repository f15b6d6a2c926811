"""A vocabulary as the files that Hugging Face's `tokenizers` and `transformers` load.

Those merge characters, so base id i is written as the private-use character U+F0000 + i.
"""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from corpus.tokenizer import vocabulary as v

TOKENIZER, TOKENIZER_CONFIG = "tokenizer.json", "tokenizer_config.json"
FIRST_CHARACTER = 0xF0000

Piece = tuple[int, ...]  # the base ids that an id stands for

# Without an unknown token, other text is dropped in silence. With one that has no id, the library
# raises an error that quotes it.
_NO_WORDS = "this tokenizer reads no words; use corpus.Vocabulary.load(FOLDER).encode(words)"
_NO_STAGES = dict.fromkeys(
    ["truncation", "padding", "normalizer", "pre_tokenizer", "post_processor"]
)


def characters(base_ids: ArrayLike) -> str:
    return str((np.asarray(base_ids, "<u4") + FIRST_CHARACTER).tobytes(), "utf-32-le")


def base_ids_of(text: str) -> Piece:
    return tuple(ord(character) - FIRST_CHARACTER for character in text)


def write_tokenizer(pieces: Sequence[Piece], merges: Sequence[Any] = ()) -> bytes:
    """Only padding is special here, so that `tokenizers` decodes `start` and `end` too."""
    padding = {"id": v.PAD_ID, "content": characters([v.PAD_ID]), "special": True}
    padding |= dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    vocab = {characters(piece): token for token, piece in enumerate(pieces)}
    content = {
        "version": "1.0",
        "added_tokens": [padding],
        "decoder": {"type": "Fuse"},
        "model": {"type": "BPE", "unk_token": _NO_WORDS, "vocab": vocab, "merges": merges},
    }
    return json.dumps(content | _NO_STAGES, ensure_ascii=False).encode()


def read_tokenizer(content: bytes | str) -> tuple[list[Piece], list[Any]]:
    """Its pieces and merges. Raises ValueError, LookupError or TypeError if it is not ours."""
    model = json.loads(content)["model"]
    texts = {token: text for text, token in dict(model["vocab"]).items()}
    pieces = [base_ids_of(texts[token]) for token in range(len(texts))]
    singles = [piece[0] for piece in pieces if len(piece) == 1]
    size = len(singles)
    is_ours = size in v.VOCABULARY_SIZES and singles == list(range(size))
    is_ours &= all(len(piece) == 1 for piece in pieces[: v.ONSET_SIZE])
    if not (is_ours and all(0 <= min(piece) <= max(piece) < size for piece in pieces)):
        raise ValueError("another vocabulary")
    return pieces, model["merges"]


def write_config(context: int | None) -> bytes:
    """What `AutoTokenizer` needs besides."""
    config = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "pad_token": characters([v.PAD_ID]),
        "bos_token": characters([v.START_ID]),
        "eos_token": characters([v.END_ID]),
        "model_input_names": ["input_ids", "attention_mask"],
        "clean_up_tokenization_spaces": False,
    }
    return json.dumps(
        config | ({"model_max_length": context} if context else {}), indent=2
    ).encode()
