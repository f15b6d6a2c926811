"""A copy predictor on top of a model: it bets that the longest match in the window goes on."""

from typing import NamedTuple

import torch
from torch import Tensor

_MATCH_LENGTHS = torch.tensor([0, 1, 2, 3, 5, 8, 12, 18, 27, 40, 64, 128])
_CHANCES = torch.tensor([0.01, 0.1, 0.3, 0.6, 0.9, 0.99])
_CASES = (len(_MATCH_LENGTHS) + 1) * (len(_CHANCES) + 1)
_CERTAIN = 1 - 1e-6


class Bets(NamedTuple):
    """For each id that is predicted."""

    nats: Tensor  # the model's surprise at it
    match_lengths: Tensor
    chances: Tensor  # that the model gives to the copy
    are_right: Tensor


def copies(ids: Tensor) -> tuple[Tensor, Tensor]:
    """After each id, what followed the latest of the longest matches so far, and their length."""
    guesses, lengths, runs = torch.zeros_like(ids), torch.zeros_like(ids), torch.zeros_like(ids)
    for now in range(1, ids.shape[1]):
        # Column d - 1 has the length of the match at distance d.
        matches = ids[:, :now].flip(1) == ids[:, now, None]
        runs[:, :now] = (runs[:, :now] + 1) * matches
        lengths[:, now], nearest = runs[:, :now].max(1)
        guesses[:, now] = ids.gather(1, now - nearest[:, None])[:, 0]
    return guesses, lengths


def nats_with_copying(validation: Bets, test: Bets) -> float:
    """In each case of match length and model's chance, validation says how to move the odds."""
    shifts, cases = torch.zeros(_CASES, device=test.nats.device), _cases(validation)
    for _ in range(20):  # Newton's method, with a weak pull towards no shift
        chances = (validation.chances.logit(1 - _CERTAIN) + shifts[cases]).sigmoid()
        slope = (chances - validation.are_right.float()).double()
        slopes = cases.bincount(slope, _CASES) + shifts
        curves = cases.bincount((chances * (1 - chances)).double(), _CASES) + 1
        shifts -= (slopes / curves).clamp(-1, 1).float()
    # The copy's probability is scaled by the shift, and then all are brought back to a sum of 1.
    shift = shifts[_cases(test)]
    totals = 1 - test.chances + test.chances * shift.exp()
    return float((test.nats + totals.log() - shift * test.are_right).double().sum())


def _cases(bets: Bets) -> Tensor:
    length = torch.bucketize(bets.match_lengths, _MATCH_LENGTHS.to(bets.nats.device))
    chance = torch.bucketize(bets.chances, _CHANCES.to(bets.nats.device))
    return length * (len(_CHANCES) + 1) + chance
