"""Harmonise a soprano by pseudo-Gibbs sampling, a model to a voice. Takes a `deepbach` export."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

import corpus
from recipes.common import DEVICE, crops, make_parser, optimize, report, start

HOLD, START, END = range(3)
FIELDS = ("symbols", "tick", "fermata", "key")
VOICES, COLUMNS, VALUES = 4, 7, 132  # no column has more values than a voice can have symbols
EMBEDDING, WIDTH = 16, 96
SPACING = 8  # between steps that are drawn at the same time


def as_steps(row: dict[str, Any]) -> Tensor:
    """Per step: the four symbols, then the tick, the fermata and the key."""
    return torch.from_numpy(np.column_stack([row[name] for name in FIELDS])).long()


def load(folder: Path, split: str) -> list[Tensor]:
    columns = corpus.read_split(folder, split)
    return [as_steps({n: columns[n][row] for n in FIELDS}) for row in range(len(columns["md5"]))]


class VoiceModel(nn.Module):
    """One voice's symbol, from all before it, all after it, and the rest of its own step."""

    def __init__(self, voice: int, symbol_count: int) -> None:
        super().__init__()
        self.voice = voice
        self.others = [column for column in range(COLUMNS) if column != voice]
        self.embed = nn.Embedding(COLUMNS * VALUES, EMBEDDING)
        self.left = nn.LSTM(COLUMNS * EMBEDDING, WIDTH, batch_first=True)
        self.right = nn.LSTM(COLUMNS * EMBEDDING, WIDTH, batch_first=True)
        self.centre = nn.Sequential(nn.Linear(len(self.others) * EMBEDDING, WIDTH), nn.ReLU())
        self.head = nn.Sequential(
            nn.Linear(3 * WIDTH, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, symbol_count)
        )

    def forward(self, steps: Tensor) -> Tensor:
        """Logits for every step but the first and the last."""
        columns = self.embed(steps + VALUES * torch.arange(COLUMNS, device=DEVICE))
        left = self.left(columns[:, :-2].flatten(2))[0]
        right = self.right(columns[:, 2:].flatten(2).flip(1))[0].flip(1)
        centre = self.centre(columns[:, 1:-1, self.others].flatten(2))
        logits: Tensor = self.head(torch.cat([left, centre, right], -1))
        return logits


def fit(model: VoiceModel, train: list[Tensor], steps: int) -> VoiceModel:
    batches = crops(train, length=34, count=32)

    def next_loss() -> Tensor:
        batch = next(batches)
        return cross_entropy(model(batch).flatten(0, 1), batch[:, 1:-1, model.voice].flatten())

    optimize([torch.optim.AdamW(model.parameters(), 6e-3)], next_loss, steps)
    return model.eval()


@torch.no_grad()
def evaluate(models: list[VoiceModel], train: list[Tensor], test: list[Tensor]) -> None:
    """The baseline always holds, and takes its odds from each voice's symbols in train."""
    truth = torch.cat([piece[1:-1, :VOICES] for piece in test]).T.to(DEVICE)
    ours = [torch.cat([model(piece[None].to(DEVICE))[0] for piece in test]) for model in models]
    seen = torch.cat(train).T.to(DEVICE)
    counts = [seen[v].bincount(minlength=ours[v].shape[1]) + 1 for v in range(VOICES)]
    held = [each.log().expand(truth.shape[1], -1) for each in counts]
    guesses = {
        "DeepBach": (ours, torch.stack([logits.argmax(-1) for logits in ours])),
        "Same as the last step": (held, torch.full_like(truth, HOLD)),
    }
    rows = {}
    for name, (logits, guess) in guesses.items():
        right = (guess == truth).float()
        nats = torch.stack([cross_entropy(logits[v], truth[v]) for v in range(VOICES)]).mean()
        rows[name] = {
            "Accuracy": right.mean().item(),
            "Where the voice changes": right[truth != HOLD].mean().item(),
            "Bits": nats.item() / math.log(2),
        }
    report(rows)


@torch.no_grad()
def gibbs(models: list[VoiceModel], given: Tensor, sweeps: int) -> Tensor:
    """Replace the models' voices with noise, then redraw them again and again while cooling."""
    steps = given.clone().to(DEVICE)
    inner = steps[1:-1]
    for model in models:
        noise = torch.randint_like(inner[:, 0], END + 1, model(steps[None]).shape[-1])
        inner[:, model.voice] = torch.where(inner[:, VOICES] == 1, noise, HOLD)
    for temperature in torch.linspace(1.2, 0.5, sweeps).tolist():
        for offset in torch.randperm(SPACING).tolist():
            for model in models:
                logits = model(steps[None])[0, offset::SPACING] / temperature
                logits[:, [START, END]] = -math.inf
                inner[offset::SPACING, model.voice] = logits.softmax(-1).multinomial(1)[:, 0]
    return steps[:, :VOICES].cpu()


def main() -> None:
    parser = make_parser(__doc__, steps=1_500)
    parser.add_argument("--soprano", type=Path, help="a MIDI file; default: a test chorale")
    parser.add_argument("--sweeps", type=int, default=60, help="over every step; default: 60")
    options = start(parser)
    train, test = load(options.export, "train"), load(options.export, "test")
    vocabulary = json.loads((options.export / "vocabulary.json").read_text())
    given = (
        as_steps(corpus.read_soprano(options.soprano, vocabulary)) if options.soprano else test[0]
    )
    models = [
        fit(VoiceModel(voice, len(symbols)).to(DEVICE), train, options.steps)
        for voice, symbols in enumerate(vocabulary)
    ]
    for name, drawn in {"harmonised": models[1:], "free": models}.items():
        midi = corpus.deepbach_to_midi(gibbs(drawn, given, options.sweeps).numpy(), vocabulary)
        (options.out / f"deepbach-{name}.mid").write_bytes(midi)
    evaluate(models, train, test)


if __name__ == "__main__":
    main()
