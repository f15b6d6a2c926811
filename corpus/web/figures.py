"""What the pages on the whole corpus show, in a form that the memo can keep."""

from typing import Any, NamedTuple

from corpus.analysis.clips import cell_clips, playable, progression_clip
from corpus.analysis.names import note_name
from corpus.analysis.occurrences import Occurrences, occurrences
from corpus.analysis.patterns import REUSABLES, most_reused
from corpus.analysis.stats import statistics
from corpus.analysis.svg import draw_clip
from corpus.index.grooves import GROOVE_TEXT, groove_rows, groove_score
from corpus.score.model import ROLES, Score
from corpus.store.database import Database
from corpus.store.filters import SongFilter

PATTERN_KINDS = ("patterns", "grooves", "progressions", "bags")
SONGS_PER_PAGE = 25
_CARDS = 24
_TOPICS = (
    *("overview", "chords", "loops", "modulations", "forms"),
    *("coverage", "distances", "lengths", "transpositions", "splits"),
)

Table = list[dict[str, Any]]


class Clip(NamedTuple):
    svg: str
    notes: dict[str, Any]
    role: str
    names: list[str]
    pieces: list[tuple[str, str]]  # a groove's, each with its steps, the kick last


def corpus_topics(database: Database) -> dict[str, Table]:
    return {topic: list(statistics(database, topic, SongFilter())) for topic in _TOPICS}


def file_counts(database: Database) -> Table:
    return list(statistics(database, "files", SongFilter()))


def roles_of(kind: str) -> tuple[str, ...]:
    """Those that there are to choose among."""
    roles = REUSABLES[kind].roles
    return roles if len(roles) > 1 else ()


def cards(database: Database, kind: str, role: str | None) -> Table:
    """The most reused of a kind, each with its `key` for `places` and a `clip`."""
    found = most_reused(database, SongFilter(), kind=kind, role=role, limit=_CARDS)
    rows = list(found)
    if kind == "progressions":
        keys = [row["ir"] for row in rows]
        scores = list(map(progression_clip, keys))
    elif kind == "grooves":
        keys = [row["pattern_id"] for row in rows]
        scores = [groove_score(row["ir"]) for row in rows]
    else:
        keys = [row[found.columns[0]] for row in rows]
        songs = [row["first_song_id"] for row in rows]
        scores = list(cell_clips(database, zip(keys, songs, strict=True), role))
    return [
        {**row, "key": key, "clip": _clip(score, row["ir"])}
        for row, key, score in zip(rows, keys, scores, strict=True)
    ]


def places(
    database: Database, key: str, role: str | None, offset: int
) -> tuple[Occurrences, Clip | None]:
    """A page of occurrences, with a clip of the first."""
    result = occurrences(
        database, key, SongFilter(), role=role, limit=SONGS_PER_PAGE, offset=offset
    )
    if not result.found:
        return result, None
    if result.ir[0].isdigit():
        return result, _clip(progression_clip(result.ir), result.ir)
    if GROOVE_TEXT.fullmatch(result.ir):
        return result, _clip(groove_score(result.ir), result.ir)
    first = result.found[0]
    (score,) = cell_clips(database, [(result.id, first.song_id)], first.role)
    return result, _clip(score, result.ir)


def _clip(score: Score, ir: str) -> Clip:
    names = [note_name(pitch) for pitch in score.pitches.tolist()]
    pieces = groove_rows(ir)[::-1] if GROOVE_TEXT.fullmatch(ir) else []
    svg = draw_clip(score, f"Piano roll of {ir}")
    return Clip(svg, playable(score), ROLES[score.roles[0]], names, pieces)
