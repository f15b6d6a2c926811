"""What the recipes share: their options, the device, the training loop and the report."""

import argparse
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def make_parser(description: str | None, steps: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("export", type=Path, help="the folder that `corpus export` wrote")
    parser.add_argument("--out", type=Path, default=Path("runs"), help="default: runs")
    parser.add_argument("--steps", type=int, default=steps, help=f"default: {steps}")
    parser.add_argument("--seed", type=int, default=0)
    return parser


def start(parser: argparse.ArgumentParser) -> argparse.Namespace:
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(options.seed)
    return options


def optimize(
    optimizers: Sequence[torch.optim.Optimizer], next_loss: Callable[[], Tensor], steps: int
) -> None:
    """Learning rates rise for a twentieth of the steps, hold, and fall to 0 in the second half."""

    def rate(step: int) -> float:
        return min(20 * (step + 1) / steps, 1, 2 * (1 - step / steps))

    schedules = [torch.optim.lr_scheduler.LambdaLR(each, rate) for each in optimizers]
    weights = [w for each in optimizers for group in each.param_groups for w in group["params"]]
    for _ in range(steps):
        next_loss().backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()


def crops(pieces: Sequence[Tensor], length: int, count: int) -> Iterator[Tensor]:
    """Endless batches of `count` stretches from the pieces laid end to end."""
    joined = torch.cat(list(pieces))
    length = min(length, len(joined))
    while True:
        firsts = torch.randint(len(joined) - length + 1, (count, 1))
        yield joined[firsts + torch.arange(length)].to(DEVICE)


def report(rows: Mapping[str, Mapping[str, float | str]]) -> None:
    """Print a Markdown table, and the CPU time so far."""
    columns = list(next(iter(rows.values())))
    print("| |", " | ".join(columns), "|")
    print("|---" * (len(columns) + 1) + "|")
    for name, row in rows.items():
        cells = (f"{v:.3f}" if isinstance(v, float) else str(v) for v in row.values())
        print("|", name, "|", " | ".join(cells), "|")
    print(f"\n{time.process_time():.0f} s of CPU, on {DEVICE}\n", flush=True)
