"""Short scores that stand for a pattern, bag or progression, and notes for a player."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import numpy as np
from sqlalchemy import or_, select

from corpus.analysis.tokens import token_ids
from corpus.errors import CorpusError
from corpus.midi.model import DEFAULT_PAN, DEFAULT_VOLUME
from corpus.midi.timing import to_seconds
from corpus.score.excerpt import excerpt
from corpus.score.model import BASS, ROLES, STEPS_PER_WHOLE, Expression, Score
from corpus.score.perform import TICKS_PER_STEP, perform
from corpus.store.database import Database
from corpus.store.schema import cells, channels
from corpus.tokenizer.decoder import decode

_LOW_C, _BASS_PROGRAM, _BRISK_TEMPO = 48, 32, 200


def cell_clips(
    database: Database, wanted: Iterable[tuple[int, int]], role: str | None
) -> Iterator[Score]:
    """For each pattern or bag, given with a song that has it, the first such cell there."""
    score_of = cache(lambda song_id: decode(token_ids(database, song_id)))
    query = select(cells.c.measure, cells.c.channel).where(
        channels.c.song_id == cells.c.song_id,
        channels.c.channel == cells.c.channel,
        channels.c.role.in_([role] if role else ROLES),
    )
    for key, song_id in wanted:
        has_it = cells.c.song_id == song_id, or_(cells.c.pattern_id == key, cells.c.bag_id == key)
        with database.read() as connection:
            place = connection.execute(query.where(*has_it).order_by(cells.c.measure)).first()
        if place is None:
            raise CorpusError("the songs have just changed; try again")
        yield excerpt(score_of(song_id), place.measure, place.measure + 1, [place.channel])[0]


def passage_clip(database: Database, song_id: int, measures: range, channel: int) -> Score:
    score = decode(token_ids(database, song_id))
    return excerpt(score, measures.start, measures.stop, [channel])[0]


def progression_clip(ir: str) -> Score:
    """A whole note for each root, starting on C."""
    pitches = [_LOW_C + (int(root) + 5) % 12 - 5 for root in ir.split()]
    count = len(pitches)
    meters = [4] * count, [4] * count, [STEPS_PER_WHOLE] * count
    columns = [BASS], [_BASS_PROGRAM], *meters, range(count + 1), [0] * count, pitches
    return Score(_BRISK_TEMPO, *(np.array(column, np.int32) for column in columns))


def playable(score: Score, expression: Expression | None = None) -> dict[str, Any]:
    """The decoded MIDI file's notes, in order of time, and its barlines. Times are in seconds."""
    performance = perform(score, expression)
    notes, voicing = performance.notes, performance.voicing
    channels = np.sort(score.onsets().channels)
    starts = to_seconds(performance, notes.ticks)
    columns: dict[str, np.ndarray] = {
        "starts": starts.round(3),
        "lengths": (to_seconds(performance, notes.ticks + notes.duration_ticks) - starts).round(3),
        "pitches": notes.pitches,
        "velocities": notes.velocities,
        "programs": score.programs[channels] if voicing is None else voicing.programs,
        "channels": channels,
    }
    order = np.argsort(starts, kind="stable")
    barlines = np.append(0, np.cumsum(score.measure_steps)) * TICKS_PER_STEP
    count = score.channel_count
    return {
        **{name: column[order].tolist() for name, column in columns.items()},
        "barlines": to_seconds(performance, barlines).round(3).tolist(),
        "roles": [ROLES[role] for role in score.roles],
        "volumes": [DEFAULT_VOLUME] * count if expression is None else expression.volumes.tolist(),
        "pans": [DEFAULT_PAN] * count if expression is None else expression.pans.tolist(),
    }
