"""What is reused, as a musician would read it: notes by name, and times as rows of steps."""

from collections.abc import Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from sqlalchemy import Connection, Table, or_, select

from corpus.analysis.spelling import chord_name
from corpus.harmony.model import OCTAVE
from corpus.index.grooves import draw_steps, find_grooves, groove_text
from corpus.score.model import DRUMS, STEPS_PER_WHOLE, Score
from corpus.store import schema
from corpus.store.blobs import unpack_ids
from corpus.store.bulk import rows_where_in
from corpus.store.schema import cells, channels, keys, tokens
from corpus.tokenizer.notation import QUARTERS

_TEXTS = {
    "patterns": schema.patterns,
    "bags": schema.bags,
    "rhythms": schema.rhythms,
    "progressions": schema.progression_reuse,
}
_C_MAJOR = 0, "major"
_LETTERS = "C D EF G A B"


class Example(NamedTuple):
    notes: str  # in order, as in "[C4 E4 G4]*3 D4"
    steps: str
    pitches: str  # each once, rising


def describe(
    connection: Connection, kind: str, ids: list[int], song_ids: list[int], roles: Sequence[str]
) -> dict[str, list[str]]:
    """A ranking's columns of text. Each id comes with a song that has it in one of the roles."""
    pairs = list(zip(ids, song_ids, strict=True))
    if kind == "grooves":
        return {"ir": [groove_in(connection, *pair) for pair in pairs]}
    texts = texts_of(connection, _TEXTS[kind], ids)
    if kind == "rhythms":
        return {"ir": texts, "steps": [*map(_rhythm_steps, texts)]}
    if kind == "progressions":
        return {"ir": texts, "notes": [*map(_progression_notes, texts)]}
    played = [_example_in(connection, *pair, roles) for pair in pairs]
    if kind == "bags":
        return {"ir": texts, "notes": [each.pitches for each in played]}
    return {"ir": texts, "steps": [e.steps for e in played], "notes": [e.notes for e in played]}


def texts_of(connection: Connection, view: Table, ids: list[int]) -> list[str]:
    texts = dict(rows_where_in(connection, select(view.c[0], view.c.ir), view.c[0], ids))
    return [texts[id_] for id_ in ids]


def stored_score(connection: Connection, song_id: int) -> Score:
    from corpus.tokenizer.decoder import decode

    query = select(tokens.c.zstd).where(tokens.c.song_id == song_id)
    return decode(unpack_ids(connection.execute(query).scalar_one()))


def groove_in(connection: Connection, groove_id: int, song_id: int) -> str:
    """Its text, which is not stored, from a song that has it."""
    score = stored_score(connection, song_id)
    found = find_grooves(score)
    return groove_text(score, found.measures[found.ids == groove_id][0])


def _example_in(connection: Connection, key: int, song_id: int, roles: Sequence[str]) -> Example:
    """A song's first cell with this pattern or bag, spelt for its key. Drums go by number."""
    query = select(cells.c.measure, cells.c.channel).where(
        cells.c.song_id == song_id,
        or_(cells.c.pattern_id == key, cells.c.bag_id == key),
        channels.c.song_id == song_id,
        channels.c.channel == cells.c.channel,
        channels.c.role.in_(roles),
    )
    measure, channel = connection.execute(query.order_by(*query.selected_columns).limit(1)).one()
    so_far = select(keys.c.tonic, keys.c.mode).filter_by(song_id=song_id)
    so_far = so_far.where(keys.c.measure <= measure).order_by(keys.c.measure.desc())
    tonic, mode = connection.execute(so_far).first() or _C_MAJOR

    score = stored_score(connection, song_id)
    onsets = score.cell(measure, channel)
    steps, pitches = score.steps[onsets].tolist(), score.pitches[onsets].tolist()
    names = {
        pitch: str(pitch) if score.roles[channel] == DRUMS else _pitch_name(pitch, tonic, mode)
        for pitch in sorted(set(pitches))
    }
    struck = groupby(zip(steps, pitches, strict=True), lambda onset: onset[0])
    chords = [[names[pitch] for _, pitch in chord] for _, chord in struck]
    drawn = draw_steps(steps, int(score.measure_steps[measure]))
    return Example(_in_order(chords), drawn, " ".join(names.values()))


def _rhythm_steps(ir: str) -> str:
    """A rhythm has no meter, so it gets at least four quarter notes."""
    steps = list(accumulate(QUARTERS.read(word.partition("_")[2]) for word in ir.split()))
    return draw_steps(steps, max(STEPS_PER_WHOLE, steps[-1] + 1))


def _progression_notes(ir: str) -> str:
    return " ".join(_note_name(int(root), *_C_MAJOR) for root in ir.split())


def _in_order(chords: list[list[str]]) -> str:
    words = []
    for chord, run in groupby(chords):
        word, count = f"[{' '.join(chord)}]" if chord[1:] else chord[0], len(list(run))
        words += [f"{word}*{count}"] if count > 2 else [word] * count
    return " ".join(words)


def _note_name(pitch: int, tonic: int, mode: str) -> str:
    return chord_name(pitch % OCTAVE, "maj", pitch % OCTAVE, tonic, mode)


def _pitch_name(pitch: int, tonic: int, mode: str) -> str:
    """The octave is the letter's, so Cb4 is B3."""
    name = _note_name(pitch, tonic, mode)
    return f"{name}{round((pitch - _LETTERS.index(name[0])) / OCTAVE) - 1}"
