"""REMI of the same onsets as our tokens, to compare with.

It has ids for every drum and channel, and our header and barlines, so that both say the same.
A measure is its onsets in order of time: `t` for a new position, `ch` for a change of channel,
then `pitch` or `drum`.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from recipes.transformer import END, START, Ids

# `pad`, `start` and `end` have the same ids as ours.
_SIZES = dict.fromkeys(["pad", "start", "end", "bar", "more"], 1)
_SIZES |= {"tempo": 192, "role": 5, "program": 128, "meter": 112, "cut": 48}
_SIZES |= {"t": 96, "ch": 32, "pitch": 128, "drum": 128}
FAMILIES = np.repeat(list(_SIZES), list(_SIZES.values()))
IDS = {str(family): np.flatnonzero(family == FAMILIES).tolist() for family in set(FAMILIES)}
[BAR], [MORE] = IDS["bar"], IDS["more"]
DRUMS, LOWEST_TEMPO, STEPS_PER_WHOLE = 0, 4, 96
MAX_CHANNELS = len(IDS["ch"])


def spell(family: str, place: int) -> list[int]:
    spans, place = divmod(place, len(IDS[family]))
    return [MORE] * spans + [IDS[family][place]]


def _bodies(score: Any) -> list[list[int]]:
    """Each measure's ids, with the song's numbers for channels."""
    if score.channel_count > MAX_CHANNELS:
        raise SystemExit(f"export with --filter 'channel_count<={MAX_CHANNELS}'")
    onsets = score.onsets()
    order = np.lexsort((onsets.pitches, onsets.channels, onsets.steps, onsets.measures))
    note_ids = [IDS["drum" if role == DRUMS else "pitch"] for role in score.roles.tolist()]
    bodies: list[list[int]] = [[] for _ in range(score.measure_count)]
    last_channel = last_step = -1
    for measure, channel, step, pitch in np.array(onsets).T[order].tolist():
        body = bodies[measure]
        if not body:
            last_channel = last_step = -1
        if step != last_step:
            body += spell("t", step)
        if channel != last_channel:
            body.append(IDS["ch"][channel])
        body.append(note_ids[channel][pitch])
        last_channel, last_step = channel, step
    return bodies


def _barline(score: Any, measure: int, is_first: bool) -> list[int]:
    meter = int(score.numerators[measure]), int(score.denominators[measure])
    ids = [BAR]
    if is_first or meter != (score.numerators[measure - 1], score.denominators[measure - 1]):
        ids += spell("meter", 7 * (meter[0] - 1) + meter[1].bit_length() - 1)
    if score.measure_steps[measure] != STEPS_PER_WHOLE * meter[0] // meter[1]:
        ids += spell("cut", int(score.measure_steps[measure]) - 1)
    return ids


def _window(score: Any, body: list[int]) -> Ids:
    """The header lists the channels that sound, which are then numbered from 0."""
    channels = sorted(token - IDS["ch"][0] for token in set(body).intersection(IDS["ch"]))
    header = [START, *spell("tempo", score.tempo - LOWEST_TEMPO)]
    renumbered = np.arange(len(FAMILIES))
    for number, channel in enumerate(channels):
        header += IDS["role"][score.roles[channel]], IDS["program"][score.programs[channel]]
        renumbered[IDS["ch"][channel]] = IDS["ch"][number]
    return renumbered[[*header, *body, END]]


def windows(score: Any, context: int) -> Iterator[Ids]:
    """As many measures at a time as fit. A measure that would not fit alone is left out."""
    frame = 2 + len(spell("tempo", score.tempo - LOWEST_TEMPO))
    body: list[int] = []
    channels: set[int] = set()
    for measure, notes in enumerate(_bodies(score)):
        sounding = set(notes).intersection(IDS["ch"])
        for _ in range(2):
            added = _barline(score, measure, not body) + notes
            if frame + 2 * len(channels | sounding) + len(body) + len(added) <= context:
                body += added
                channels |= sounding
                break
            if channels:
                yield _window(score, body)
            body, channels = [], set()
    if channels:
        yield _window(score, body)


def transpose(ids: Ids, random: np.random.Generator) -> Ids:
    """Into any of the twelve keys. Drums stay, and so does a window that would leave the range."""
    is_pitch = FAMILIES[ids] == "pitch"
    moved: Ids = ids + is_pitch * int(random.integers(-5, 7))
    return moved if (FAMILIES[moved[is_pitch]] == "pitch").all() else ids


def pitched_onsets(ids: Ids) -> list[tuple[int, int, int]]:
    """The channel, time and pitch of each note, from any ids at all."""
    state = defaultdict[str, int](int)
    notes, barline, length, spans = set(), 0, 0, 0
    for token in ids.tolist():
        family = str(FAMILIES[token])
        state[family] = token - IDS[family][0] + spans * len(IDS[family])
        spans = spans + 1 if token == MORE else 0
        if family == "bar":
            barline, state["t"] = barline + length, 0
        if family in ("bar", "meter"):
            length = STEPS_PER_WHOLE * (state["meter"] // 7 + 1) >> state["meter"] % 7
        elif family == "cut":
            length = state["cut"] + 1
        elif family == "pitch":
            notes.add((state["ch"], barline + state["t"], state["pitch"] % 128))
    return sorted(notes)
