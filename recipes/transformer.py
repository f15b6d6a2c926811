"""Train a small transformer on windows of tokens, and sample songs through the grammar.

Takes a `tokens` export with a context.
"""

import json
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout, rms_norm, scaled_dot_product_attention

import corpus
from recipes.common import DEVICE, make_parser, optimize, report, start

BATCH = 2
PAD, START, END = corpus.Vocabulary.pad_id, corpus.Vocabulary.start_id, corpus.Vocabulary.end_id
Ids = NDArray[np.integer]
Cache = dict[nn.Module, tuple[Tensor, Tensor]]  # each block's keys and values so far


# Only where the hardware has it, since emulating it is slower than doing without.
_IS_NATIVE = (
    torch.cuda.is_bf16_supported()
    if DEVICE.type == "cuda"
    else torch.cpu._is_avx512_bf16_supported()
)


def half_precision() -> torch.autocast:
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=_IS_NATIVE)


class Shape(NamedTuple):
    width: int = 96
    heads: int = 3
    layers: int = 3
    dropout: float = 0.0


class Block(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, width = shape, shape.width
        self.split, self.join = nn.Linear(width, 3 * width, False), nn.Linear(width, width, False)
        self.up, self.down = nn.Linear(width, 4 * width, False), nn.Linear(4 * width, width, False)

    def forward(self, x: Tensor, cosines: Tensor, sines: Tensor, cache: Cache | None) -> Tensor:
        width, heads, _, rate = self.shape
        parts = (
            self.split(rms_norm(x, [width])).unflatten(-1, (3, heads, -1)).permute(2, 0, 3, 1, 4)
        )
        low, high = rms_norm(parts[:2].float(), [width // heads]).chunk(2, -1)
        turned = torch.cat([low * cosines - high * sines, low * sines + high * cosines], -1)
        (queries, keys), values = turned.to(parts.dtype), parts[2]
        if cache is not None:
            if self in cache:
                keys, values = (
                    torch.cat(p, 2) for p in zip(cache[self], (keys, values), strict=True)
                )
            cache[self] = keys, values
        heard = scaled_dot_product_attention(queries, keys, values, is_causal=cache is None)
        x = x + dropout(self.join(heard.transpose(1, 2).flatten(2)), rate, self.training)
        return x + dropout(self.down(self.up(rms_norm(x, [width])).relu()), rate, self.training)


class Transformer(nn.Module):
    """Positions are rotary. Each input includes the id before, so that copying is learnt early."""

    def __init__(self, size: int, shape: Shape) -> None:
        super().__init__()
        self.shape, width = shape, shape.width
        self.current, self.before = nn.Embedding(size, width), nn.Embedding(size, width)
        self.blocks = nn.ModuleList(Block(shape) for _ in range(shape.layers))
        self.head = nn.Linear(width, size, False)
        for table in (self.current, self.before):
            nn.init.normal_(table.weight, std=0.2)

    def forward(self, ids: Tensor, cache: Cache | None = None) -> Tensor:
        """Logits for the id after each. With a cache, only the last position is computed."""
        width, heads, *_ = self.shape
        new = slice(None) if cache is None else slice(-1, None)
        x = self.current(ids[:, new]) + self.before(nn.functional.pad(ids, (1, -1))[:, new])
        speeds = torch.logspace(0, -4, width // heads // 2, device=DEVICE)
        angles = torch.arange(ids.shape[1], device=DEVICE)[new, None] * speeds
        cosines, sines = angles.cos(), angles.sin()
        for block in self.blocks:
            x = block(x, cosines, sines, cache)
        logits: Tensor = self.head(rms_norm(x, [width]))
        return logits

    def operations_per_id(self, context: int) -> int:
        """Of training: the products with weights, and those of causal attention."""
        weights = sum(w.numel() for w in [*self.blocks.parameters(), self.head.weight])
        return 6 * (weights + self.shape.layers * self.shape.width * context)


def make_optimizers(model: Transformer, rate: float = 1.0) -> list[torch.optim.Optimizer]:
    tables = [model.current.weight, model.before.weight, model.head.weight]
    return [
        torch.optim.Muon(model.blocks.parameters(), 0.01 * rate, weight_decay=0.05),
        torch.optim.AdamW(tables, 0.006 * rate, (0.9, 0.98), weight_decay=0.05, fused=True),
    ]


def surprise(model: Transformer, rows: Sequence[Ids], context: int) -> Tensor:
    """Nats for each id after a row's first, with no mask from the grammar. Padding gets 0."""
    padded = np.array([np.pad(row, (0, context + 1 - len(row))) for row in rows], np.int64)
    ids = torch.from_numpy(padded).to(DEVICE)
    with half_precision():
        logits = model(ids[:, :-1]).flatten(0, 1)
        nats = cross_entropy(logits, ids[:, 1:].flatten(), ignore_index=PAD, reduction="none")
    return nats.view(len(rows), context)


def fit(draw: Callable[[], Ids], size: int, context: int, steps: int) -> Transformer:
    model = Transformer(size, Shape()).to(DEVICE)

    def next_loss() -> Tensor:
        return surprise(model, [draw() for _ in range(BATCH)], context).mean()

    optimize(make_optimizers(model), next_loss, steps)
    return model.eval().requires_grad_(False)


def sample(model: Transformer, context: int, grammars: Sequence[corpus.Grammar]) -> list[Ids]:
    """A row for each grammar, of what it allows. They stop at `end` or at the context."""
    ids, cache = torch.full((len(grammars), 1), START, device=DEVICE), Cache()
    while ids.shape[1] < context and not (ids == END).any(1).all():
        for grammar, last in zip(grammars, ids[:, -1].tolist(), strict=True):
            grammar.push(last)
        allowed = torch.from_numpy(np.array([grammar.allowed() for grammar in grammars]))
        logits = model(ids, cache)[:, 0, : allowed.shape[1]]
        logits[~allowed.to(DEVICE)] = -math.inf
        ids = torch.cat([ids, logits.softmax(-1).multinomial(1)], 1)
    return [row[: [*row, END].index(END) + 1] for row in ids.cpu().numpy()]


def main() -> None:
    parser = make_parser(__doc__, steps=1_200)
    options = start(parser)
    manifest = json.loads((options.export / "manifest.json").read_text())
    context = manifest["settings"].get("context")
    if not context or manifest["settings"]["overlap"]:
        parser.error("export tokens with --context, and without --overlap")
    train, test = corpus.Sequences(options.export), corpus.Sequences(options.export, "test")
    vocabulary, random = train.vocabulary, np.random.default_rng(options.seed)
    size = len(vocabulary)
    model = fit(lambda: train[int(random.integers(len(train)))], size, context, options.steps)
    grammars = [vocabulary.grammar() for _ in range(4)]
    for number, ids in enumerate(sample(model, context, grammars), 1):
        song = corpus.decode(ids, repair=True, tokenizer=vocabulary)  # it may lack its `end`
        song.save(options.out / f"transformer-{number}.mid")
    rows = [test[row] for row in range(len(test))]
    notes = sum(len(corpus.decode(row, tokenizer=vocabulary).score.steps) for row in rows)
    counts = np.ones(size)
    for row in range(len(train)):
        np.add.at(counts, train[row][1:], 1)
    nats = {
        "Transformer": sum(surprise(model, [row], context).sum().item() for row in rows),
        "Frequencies of ids": sum(-np.log(counts[row[1:]] / counts.sum()).sum() for row in rows),
    }
    report({name: {"Bits per note": total / math.log(2) / notes} for name, total in nats.items()})


if __name__ == "__main__":
    main()
