"""A score as notes that can be written to a MIDI file."""

from collections.abc import Sequence

import numpy as np

from corpus.arrays import Longs
from corpus.midi.model import MAX_DENOMINATOR, Meters, Notes, Part, Performance, Tempos, Voicing
from corpus.midi.sounds import DRUM_CHANNEL
from corpus.score.clock import MICROSECONDS_PER_MINUTE
from corpus.score.expression import cut_at_restrikes
from corpus.score.model import (
    DRUMS,
    MAX_NUMERATOR,
    ROLES,
    STEPS_PER_QUARTER,
    STEPS_PER_WHOLE,
    Expression,
    Score,
)

TICKS_PER_STEP = 20
TICKS_PER_WHOLE = TICKS_PER_STEP * STEPS_PER_WHOLE
VELOCITY = 80
PITCHED_CHANNELS = [channel for channel in range(16) if channel != DRUM_CHANNEL]


def perform(score: Score, expression: Expression | None = None) -> Performance:
    """Without expression, a note lasts until its channel's next onset, and at most a measure."""
    onsets = score.onsets()
    order = np.argsort(onsets.channels, kind="stable")
    measures, channels = onsets.measures[order], onsets.channels[order]
    times = score.measure_starts().astype(np.int64)[measures] + onsets.steps[order]
    if expression is None:
        # A pickup's notes may ring for as long as a full measure.
        nominal_steps = STEPS_PER_WHOLE * score.numerators // score.denominators
        longest = np.maximum(score.measure_steps, nominal_steps)[measures]
        steps = np.minimum(_gaps(channels.astype(np.int64) << 32 | times), longest)
        velocities, durations = np.full(len(times), VELOCITY, np.int32), steps * TICKS_PER_STEP
        voicing = None
    else:
        lengths = expression.lengths.copy()
        cut_at_restrikes(score, lengths)
        velocities = expression.velocities[order]
        durations = np.rint(lengths[order] * TICKS_PER_STEP).astype(np.int64).clip(1)
        levels = expression.volumes[channels], expression.pans[channels]
        voicing = Voicing(expression.programs[order], *levels, durations)
    sounding, part_starts = np.unique(channels, return_index=True)
    starts = np.append(part_starts, len(times)).astype(np.int32)
    return Performance(
        TICKS_PER_STEP * STEPS_PER_QUARTER,
        _parts(score.roles[sounding].tolist(), score.programs[sounding].tolist()),
        Notes(starts, times * TICKS_PER_STEP, onsets.pitches[order], velocities, durations),
        _tempos(score, expression),
        _meters(score),
        voicing=voicing,
    )


def _tempos(score: Score, expression: Expression | None) -> Tempos:
    tempos = {0: score.tempo}
    if expression is not None:
        tempos |= zip(expression.tempo_times.tolist(), expression.tempos.tolist(), strict=True)
    microseconds = [round(MICROSECONDS_PER_MINUTE / tempo) for tempo in tempos.values()]
    return Tempos(
        np.array(list(tempos), np.int64) * TICKS_PER_STEP, np.array(microseconds, np.int64)
    )


def _gaps(times: Longs) -> Longs:
    """The distance from each of some sorted times to the next greater one."""
    following: Longs = np.append(times, np.iinfo(np.int64).max)[times.searchsorted(times, "right")]
    return following - times


def _parts(roles: list[int], programs: list[int]) -> tuple[Part, ...]:
    pitched = {index: programs[index] for index, role in enumerate(roles) if role != DRUMS}
    places = seat_parts(pitched)
    return tuple(
        Part(index, *places.get(index, (0, DRUM_CHANNEL)), program, role == DRUMS, ROLES[role])
        for index, (role, program) in enumerate(zip(roles, programs, strict=True))
    )


def seat_parts(programs: dict[int, int], seated: Sequence[Part] = ()) -> dict[int, tuple[int, int]]:
    """A port and a MIDI channel for each pitched part, beside any that have theirs.

    Many players ignore ports, so parts that must share a MIDI channel share a program if they can.
    """
    order = list(programs)
    if len(order) + len(seated) > len(PITCHED_CHANNELS):
        first_users = {program: part for part, program in reversed(programs.items())}
        order.sort(key=lambda part: first_users[programs[part]] != part)
    users = {
        channel: [part.program for part in seated if part.midi_channel == channel]
        for channel in PITCHED_CHANNELS
    }
    places = {}
    for part in order:
        _, _, port, channel = min(
            (bool(others), programs[part] not in others, len(others), channel)
            for channel, others in users.items()
        )
        users[channel].append(programs[part])
        places[part] = port, channel
    return places


def _meters(score: Score) -> Meters:
    """Signatures that give the score's barlines. Restating one ends a measure early."""
    signatures: list[tuple[int, int, int]] = []
    start = exact_end = 0
    for numerator, denominator, steps in zip(
        score.numerators.tolist(),
        score.denominators.tolist(),
        score.measure_steps.tolist(),
        strict=True,
    ):
        length = TICKS_PER_WHOLE * numerator // denominator
        runs_on = (
            signatures
            and signatures[-1][1:] == (numerator, denominator)
            and exact_end // TICKS_PER_STEP == start
        )
        exact_start = exact_end if exact_end // TICKS_PER_STEP == start else start * TICKS_PER_STEP
        if (exact_start + length) // TICKS_PER_STEP < start + steps:
            numerator, denominator = _meter_that_holds(steps)
            length, runs_on = TICKS_PER_WHOLE * numerator // denominator, False
        if not runs_on:
            signatures.append((exact_start, numerator, denominator))
        start, exact_end = start + steps, exact_start + length
    ticks, numerators, denominators = zip(*signatures or [(0, 4, 4)], strict=True)
    return Meters(
        np.array(ticks, np.int64), np.array(numerators, np.int32), np.array(denominators, np.int32)
    )


def _meter_that_holds(steps: int) -> tuple[int, int]:
    """A signature for a measure longer than its own meter, which a model may well write."""
    denominator = 4
    while steps * denominator % STEPS_PER_WHOLE and denominator < MAX_DENOMINATOR:
        denominator *= 2
    while steps * denominator > MAX_NUMERATOR * STEPS_PER_WHOLE and denominator > 1:
        denominator //= 2
    return -(-steps * denominator // STEPS_PER_WHOLE), denominator
