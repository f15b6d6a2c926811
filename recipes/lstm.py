"""Predict the next step of four voices with an LSTM. Takes a `voices` export in sixteenths."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot, pad

import corpus
from recipes.common import DEVICE, crops, make_parser, optimize, report, start

SILENCE, OPENING = -128, 48
VOICES, CLASSES, WIDTH, BEAT = 4, 128, 100, 4


def load(folder: str, split: str) -> list[Tensor]:
    """Per step: four classes, then its place in the beat. A silent step comes first.

    Class 0 is silence, and any other is the pitch that it would be if the piece opened on C3.
    """
    pieces = []
    for voices in corpus.read_split(folder, split)["voices"]:
        values = torch.from_numpy(voices).long()
        classes = torch.where(values == SILENCE, 0, (values + OPENING).clamp(1, CLASSES - 1))
        places = torch.arange(len(classes) + 1) % BEAT
        pieces.append(torch.column_stack([pad(classes, (0, 0, 1, 0)), places]))
    return pieces


class BachLstm(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding((VOICES + 1) * CLASSES, 20)
        self.lstm = nn.LSTM((VOICES + 1) * 20, WIDTH, 2, batch_first=True, dropout=0.2)
        self.heads = nn.Sequential(
            nn.Dropout(0.2),
            nn.Linear(2 * WIDTH, WIDTH),
            nn.ReLU(),
            nn.Linear(WIDTH, VOICES * CLASSES),
        )

    def forward(self, steps: Tensor, state: Any = None) -> tuple[Tensor, Any]:
        """Each voice's logits for the step after each step."""
        inputs = self.embed(steps + CLASSES * torch.arange(VOICES + 1, device=DEVICE)).flatten(-2)
        outputs, state = self.lstm(inputs, state)
        logits = self.heads(torch.cat([inputs, outputs], -1))
        return logits.unflatten(-1, (VOICES, CLASSES)), state


def loss(model: BachLstm, batch: Tensor) -> Tensor:
    logits, _ = model(batch[:, :-1])
    return cross_entropy(logits.flatten(0, 2), batch[:, 1:, :VOICES].flatten())


def same_as_last(train: list[Tensor], last: Tensor) -> Tensor:
    """Log odds of staying as often as train does, and else moving to any of the voice's notes."""
    steps = torch.cat(train)[:, :VOICES].to(DEVICE)
    stays = (steps[1:] == steps[:-1]).float().mean()
    counts = torch.stack([voice.bincount(minlength=CLASSES) + 1 for voice in steps.T])
    is_last = one_hot(last, CLASSES)
    others = counts * (1 - is_last)
    return (stays * is_last + (1 - stays) * others / others.sum(-1, keepdim=True)).log()


@torch.no_grad()
def evaluate(model: BachLstm, train: list[Tensor], test: list[Tensor]) -> None:
    last = torch.cat([piece[:-1, :VOICES] for piece in test]).to(DEVICE)
    truth = torch.cat([piece[1:, :VOICES] for piece in test]).to(DEVICE)
    ours = torch.cat([model(piece[:-1].to(DEVICE))[0] for piece in test])
    rows = {}
    for name, logits in {"LSTM": ours, "Same as the last step": same_as_last(train, last)}.items():
        right = (logits.argmax(-1) == truth).float()
        rows[name] = {
            "Accuracy": right.mean().item(),
            "Where the voice changes": right[truth != last].mean().item(),
            "Bits": cross_entropy(logits.flatten(0, 1), truth.flatten()).item() / math.log(2),
        }
    report(rows)


@torch.no_grad()
def sample(model: BachLstm, length: int, top: int) -> Tensor:
    """Draw each voice from its `top` likeliest classes."""
    steps, state = torch.zeros(length + 1, VOICES + 1, dtype=torch.long, device=DEVICE), None
    steps[:, VOICES] = torch.arange(length + 1) % BEAT
    for now in range(length):
        logits, state = model(steps[now : now + 1], state)
        best, classes = logits[0].topk(top)
        steps[now + 1, :VOICES] = classes.gather(1, best.softmax(-1).multinomial(1))[:, 0]
    classes = steps[1:, :VOICES].cpu()
    return torch.where(classes == 0, SILENCE, classes - OPENING)


def main() -> None:
    parser = make_parser(__doc__, steps=2_500)
    parser.add_argument("--top", type=int, default=3, help="sample among this many; default: 3")
    options = start(parser)
    train, test = load(options.export, "train"), load(options.export, "test")
    model, batches = BachLstm().to(DEVICE), crops(train, length=65, count=16)
    optimizer = torch.optim.AdamW(model.parameters(), 5e-3, weight_decay=0.1)
    optimize([optimizer], lambda: loss(model, next(batches)), options.steps)
    evaluate(model.eval(), train, test)
    midi = corpus.voices_to_midi(sample(model, 256, options.top).numpy(), OPENING)
    (options.out / "lstm.mid").write_bytes(midi)


if __name__ == "__main__":
    main()
