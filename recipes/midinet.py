"""Write a melody bar by bar with MidiNet, a convolutional GAN. Takes a `pianoroll` export."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss, one_hot

import corpus
from recipes.common import DEVICE, make_parser, report, start

SILENCE = 128  # the row above the pitches
ROWS, STEPS, NOISE, BATCH = SILENCE + 1, 16, 100, 64
WIDE, NARROW = 128, 32  # a narrow conditioner keeps new bars from copying the one before
MATCH_BARS, MATCH_FEATURES = 1.0, 1.0


def load(folder: Path, split: str) -> tuple[Tensor, ...]:
    """The bars before, and the bars: the highest row that sounds at each step."""
    columns = corpus.read_split(folder, split)
    rolls = columns["previous"], columns["bar"]
    tops = (np.where(roll.any(1), 127 - roll[:, ::-1].argmax(1), SILENCE) for roll in rolls)
    return tuple(torch.from_numpy(top).to(DEVICE) for top in tops)


def as_roll(bars: Tensor) -> Tensor:
    return one_hot(bars, ROWS).transpose(1, 2).float()


def normed(layer: nn.Module, width: int, activation: nn.Module) -> nn.Module:
    return nn.Sequential(layer, nn.BatchNorm1d(width), activation)


class Generator(nn.Module):
    """Filters span all pitches, so pitches are channels and convolutions run along time."""

    def __init__(self) -> None:
        super().__init__()
        downs = [nn.Conv1d(ROWS, NARROW, 1), *(nn.Conv1d(NARROW, NARROW, 2, 2) for _ in range(3))]
        self.conditioner = nn.ModuleList(normed(c, NARROW, nn.LeakyReLU(0.2)) for c in downs)
        self.project = normed(nn.Linear(NOISE, 2 * WIDE), 2 * WIDE, nn.ReLU())
        ups = [nn.ConvTranspose1d(WIDE + NARROW, WIDE, 2, 2) for _ in range(3)]
        self.layers = nn.ModuleList(normed(up, WIDE, nn.ReLU()) for up in ups)
        self.layers.append(nn.Conv1d(WIDE + NARROW, ROWS, 1))

    def forward(self, previous: Tensor) -> Tensor:
        conditions = [previous]
        for layer in self.conditioner:
            conditions.append(layer(conditions[-1]))
        noise = torch.randn(len(previous), NOISE, device=DEVICE)
        bars: Tensor = self.project(noise).view(-1, WIDE, 2)
        for layer in self.layers:
            bars = layer(torch.cat([bars, conditions.pop()], 1))
        return bars.softmax(1)


class Discriminator(nn.Module):
    """It sees the bar before as well. Otherwise nothing would reward following it."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Sequential(nn.Conv1d(ROWS, 64, 2, 2), nn.LeakyReLU(0.2))
        self.second = nn.Sequential(nn.Conv1d(64, 64, 4, 2), nn.LeakyReLU(0.2), nn.Flatten())
        self.judge = nn.Sequential(nn.Linear(64 * 7, 128), nn.LeakyReLU(0.2), nn.Linear(128, 1))

    def forward(self, previous: Tensor, bars: Tensor) -> tuple[Tensor, Tensor]:
        """The logit that each bar is real, and the mean output of the first convolution."""
        features = self.first(torch.cat([previous, bars], 2))
        return self.judge(self.second(features)), features.mean(0)


def error(logits: Tensor, target: float) -> Tensor:
    return binary_cross_entropy_with_logits(logits, torch.full_like(logits, target))


def descend(optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
    optimizer.zero_grad()
    loss.backward(inputs=optimizer.param_groups[0]["params"])
    optimizer.step()


def fit(previous_bars: Tensor, real_bars: Tensor, steps: int) -> Generator:
    generator, critic = Generator().to(DEVICE), Discriminator().to(DEVICE)
    # It starts from how common each pitch is, or it would settle on a few that came up by chance.
    frequencies = real_bars.flatten().bincount(minlength=ROWS) + 1
    generator.get_parameter("layers.3.bias").data = frequencies.log()
    for_generator = torch.optim.Adam(generator.parameters(), 1e-3, (0.5, 0.999), fused=True)
    for_critic = torch.optim.Adam(critic.parameters(), 1e-3, (0.5, 0.999), fused=True)
    for _ in range(steps):
        rows = torch.randint(len(real_bars), (BATCH,))
        previous, real = as_roll(previous_bars[rows]), as_roll(real_bars[rows])
        on_real, real_features = critic(previous, real)
        fake = generator(previous)
        descend(for_critic, error(on_real, 0.9) + error(critic(previous, fake.detach())[0], 0))
        for update in range(2):
            fake = generator(previous) if update else fake
            on_fake, features = critic(previous, fake)
            bar_gap = mse_loss(fake.mean(0), real.mean(0), reduction="sum")
            feature_gap = mse_loss(features, real_features.detach(), reduction="sum")
            loss = error(on_fake, 1) + MATCH_BARS * bar_gap + MATCH_FEATURES * feature_gap
            descend(for_generator, loss)
    return generator.eval()


def describe(previous: Tensor, bars: Tensor) -> dict[str, float]:
    lines, earlier = (np.ma.masked_equal(each.cpu().numpy(), SILENCE) for each in (bars, previous))
    changes = np.diff(lines.data, prepend=SILENCE) != 0
    figures = {
        "Notes per bar": (changes & (lines.data != SILENCE)).sum(1).mean(),
        "Steps that sound": lines.count() / lines.size,
        "Range in a bar": lines.ptp(1).mean(),
        "Pitches in a bar": np.mean([len(set(line) - {SILENCE}) for line in lines.data.tolist()]),
        "Distinct bars": len(np.unique(lines.data, axis=0)) / len(lines),
        "From the bar before": abs(lines.mean(1) - earlier.mean(1)).mean(),
    }
    return {name: float(np.ma.filled(value, np.nan)) for name, value in figures.items()}


def main() -> None:
    options = start(make_parser(__doc__, steps=3_000))
    train_previous, train_bars = load(options.export, "train")
    previous, real = load(options.export, "test")
    generator = fit(train_previous, train_bars, options.steps).requires_grad_(False)
    candidates = {
        "Test bars": real,
        "MidiNet": generator(as_roll(previous)).argmax(1),
        "Random steps of train": train_bars.flatten()[
            torch.randint(train_bars.numel(), real.shape)
        ],
    }
    report({name: describe(previous, bars) for name, bars in candidates.items()})
    melodies = [torch.full((4, STEPS), SILENCE, device=DEVICE)]
    for _ in range(16):
        melodies.append(generator(as_roll(melodies[-1])).argmax(1))
    for number, bars in enumerate(torch.stack(melodies[1:], 1), 1):
        midi = corpus.pianoroll_to_midi(as_roll(bars)[:, :SILENCE].cpu().numpy())
        (options.out / f"midinet-{number}.mid").write_bytes(midi)


if __name__ == "__main__":
    main()
