"""One model on one encoding: train until validation stops improving, and measure on test."""

import json
import math
import time
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from recipes import copying
from recipes.common import DEVICE
from recipes.transformer import PAD, START, Shape, Transformer, half_precision, make_optimizers

SHAPES = {
    "tiny": Shape(),
    "small": Shape(width=192, heads=3, layers=4, dropout=0.1),
    "large": Shape(width=512, heads=8, layers=6, dropout=0.1),
}
BATCH = 8
_WARM_UP_STEPS, _LONGEST_INTERVAL, _PATIENCE = 50, 800, 2


class Trial(NamedTuple):
    encoding: str
    shape: str
    rate: float  # times the usual learning rates
    seed: int
    steps: int  # at most

    def __str__(self) -> str:
        return "_".join(map(str, self))


def loss_of(model: Transformer, ids: Tensor) -> Tensor:
    """The sum of nats. Where windows share a row, the next `start` is not predicted."""
    targets = ids[:, 1:].masked_fill(ids[:, 1:] == START, PAD).flatten()
    with half_precision():
        logits = model(ids[:, :-1]).flatten(0, 1)
    return cross_entropy(logits.float(), targets, ignore_index=PAD, reduction="sum")


def run(trial: Trial, data: Path, deadline: float) -> tuple[dict[str, Any], Transformer]:
    """The learning rate stays constant, and a running mean of the weights is what is measured.

    So every point of the curve is a finished model, and training can stop anywhere.
    """
    torch.manual_seed(trial.seed)
    facts = json.loads((data / f"{trial.encoding}.json").read_text())
    notes, random = facts["notes"], np.random.default_rng(trial.seed)
    train = np.load(data / f"{trial.encoding}-train.npy", mmap_mode="r")
    validation, test = (
        torch.from_numpy(np.load(data / f"{trial.encoding}-{split}.npy")).to(DEVICE).long()
        for split in ("validation", "test")
    )
    model = Transformer(-(-facts["size"] // 64) * 64, SHAPES[trial.shape]).to(DEVICE)
    mean, optimizers = (
        deepcopy(model).eval().requires_grad_(False),
        make_optimizers(model, trial.rate),
    )
    schedules = [
        torch.optim.lr_scheduler.LinearLR(each, 0.02, total_iters=_WARM_UP_STEPS)
        for each in optimizers
    ]
    loss = torch.compile(loss_of, dynamic=False, disable=DEVICE.type != "cuda")
    passes = trial.steps * BATCH // len(train) + 1
    order = np.concatenate([random.permutation(len(train)) for _ in range(passes)])
    weights, means = list(model.parameters()), list(mean.parameters())
    curve: list[dict[str, float]] = []
    best, best_point, ids_seen, due = mean, 0, 0, min(2 * _WARM_UP_STEPS, trial.steps)
    for step in range(1, trial.steps + 1):
        rows = train[order[(step - 1) * BATCH : step * BATCH]]
        ids_seen += int((rows > START).sum())
        (loss(model, torch.from_numpy(rows).to(DEVICE).long()) / rows.size).backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        with torch.no_grad():
            torch._foreach_lerp_(means, weights, 12 / (step + 11))
        is_late = time.time() > deadline
        if step < due and not is_late:
            continue
        nats = sum(float(loss_of(mean, batch)) for batch in validation.split(BATCH))
        curve.append(
            {
                "operations": ids_seen * model.operations_per_id(rows.shape[1] - 1),
                "notes": ids_seen * notes["train"] / facts["ids"]["train"],
                "bits": nats / math.log(2) / notes["validation"],
            }
        )
        if curve[-1]["bits"] <= curve[best_point]["bits"]:
            best, best_point = deepcopy(mean), len(curve) - 1
        if is_late or len(curve) - 1 - best_point >= _PATIENCE:
            break
        due = min(step + min(step, _LONGEST_INTERVAL), trial.steps)
    bets = _bets(best, test)
    nats_by_name = {
        "bits": float(bets.nats.double().sum()),
        "bits_with_copying": copying.nats_with_copying(_bets(best, validation), bets),
    }
    figures = {name: nats / math.log(2) / notes["test"] for name, nats in nats_by_name.items()}
    parameters = sum(weight.numel() for weight in weights)
    return figures | facts | {
        "curve": curve,
        "best_point": best_point,
        "parameters": parameters,
    }, best


def _bets(model: Transformer, ids: Tensor) -> copying.Bets:
    guesses, lengths = copying.copies(ids[:, :-1])
    targets, chosen = ids[:, 1:], []
    for rows in torch.arange(len(ids), device=DEVICE).split(BATCH):
        with half_precision():
            logs = model(ids[rows, :-1]).float().log_softmax(-1)
        chosen.append(logs.gather(2, torch.stack([targets[rows], guesses[rows]], 2)))
    right, guessed = torch.cat(chosen).unbind(2)
    columns = -right, lengths, guessed.exp(), guesses == targets
    return copying.Bets(*(column[targets != PAD] for column in columns))
