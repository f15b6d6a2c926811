"""The training loop that all fitted models share, and the options of their scripts."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import click
import torch

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_WARM_UP_STEPS = 100
_REPORTS = 10


class Schedule(NamedTuple):
    steps: int
    batch_size: int = 64
    rate: float = 0.004  # at its peak
    decay: float = 0.01  # of the weights
    seed: int = 0


def train[Model: torch.nn.Module, Example](
    make_model: Callable[[], Model],
    examples: Sequence[Example],
    loss_of: Callable[[Model, list[Example]], torch.Tensor],
    schedule: Schedule,
) -> Model:
    """AdamW on random batches, at a rate that warms up and then falls to 0. Losses go to stderr.

    The seed covers all that PyTorch draws, in `make_model` and `loss_of` too. So the same examples
    give the same model, unless the processor or PyTorch's version rounds its sums differently.
    """
    if not examples:
        raise click.ClickException("there are no labelled examples to fit on")
    steps, batch_size, rate, decay, seed = schedule
    torch.set_num_threads(1)  # the order of a sum depends on the number of threads
    torch.manual_seed(seed)
    model = make_model()
    optimizer = torch.optim.AdamW(model.parameters(), rate, (0.9, 0.99), 1e-6, decay)
    warm_up = min(_WARM_UP_STEPS, steps / 10)
    rates = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / warm_up, 1 - step / steps)
    )
    losses = []
    for step in range(1, steps + 1):
        batch = [examples[place] for place in torch.randint(len(examples), (batch_size,)).tolist()]
        loss = loss_of(model, batch)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        rates.step()
        losses.append(loss.item())
        if step * _REPORTS % steps < _REPORTS:
            click.echo(f"step {step:,}: loss {sum(losses) / len(losses):.4f}", err=True)
            losses.clear()
    return model.eval()


def training_options(out: Path, steps: int, seed: int = 0) -> Callable[[Callable], Callable]:
    """Give a command --out, --steps and --seed. `out` is the shipped file."""
    options = (
        click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default=out),
        click.option("--steps", type=click.IntRange(1), default=steps, show_default=True),
        click.option("--seed", type=click.IntRange(0), default=seed, show_default=True),
    )

    def decorate(command: Callable) -> Callable:
        for option in options:
            command = option(command)
        return command

    return decorate
