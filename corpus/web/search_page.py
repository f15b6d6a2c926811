"""The search page."""

from flask import render_template as render
from flask import request

from corpus.analysis.clips import passage_clip
from corpus.analysis.listings import song_row
from corpus.analysis.search.model import Hit
from corpus.analysis.search.queries import Query
from corpus.analysis.search.queries import search as find
from corpus.analysis.svg import draw_clip
from corpus.errors import CorpusError, RejectedFile
from corpus.limits import MAX_FILE_BYTES
from corpus.store.database import DatabaseError
from corpus.store.filters import SongFilter
from corpus.store.songs import find_song
from corpus.web.site import asked_measures, asked_number, pages, site

WAYS = ("chords", "notes", "midi", "song")
_HITS = 20
_MEASURES_DRAWN = 8


@pages.route("/search", methods=["GET", "POST"])
def search() -> str:
    asked = (way for way in WAYS if way in request.args or way in request.files)
    way, hits, mistake = next(asked, WAYS[0]), None, None
    try:
        if query := _query(way):
            song_filter = SongFilter.parse(request.values.get("filter"))
            hits = find(site().database, query, song_filter, _HITS, "all" in request.values)
    except DatabaseError:
        raise
    except RejectedFile as error:
        mistake = f"That file cannot be searched for: {error}."
    except CorpusError as error:
        mistake = str(error)  # shown beside the form, which keeps what was typed
    return render(
        "search.html",
        way=way,
        hits=hits,
        subject=None if hits is None else _subject(way),
        rolls=[_roll(hit) for hit in hits or ()],
        mistake=mistake,
        most_hits=_HITS,
        measures_drawn=_MEASURES_DRAWN,
        most_bytes=MAX_FILE_BYTES,
    )


def _query(way: str) -> Query | None:
    """Text never names a file here, as it may on the command line."""
    text, file = request.args.get(way, "").strip(), request.files.get("midi")
    if way == "chords":
        return Query(pattern=text) if text else None
    if way == "notes":
        return Query(notes=text) if text else None
    measures, channel = asked_measures(), asked_number("channel")
    span = (measures[0], measures[-1]) if measures else None
    if way == "song":
        return Query(song=text, measures=span, channel=channel) if text else None
    return Query(midi=file.read(), measures=span, channel=channel) if file else None


def _subject(way: str) -> str | None:
    """What was searched for, where the form does not show it."""
    if way == "midi":
        return request.files["midi"].filename
    if way == "song":
        with site().database.read() as connection:
            song_id = find_song(connection, request.args["song"].strip())
        row = song_row(site().database, song_id)
        return row.title if row else None
    return None


def _roll(hit: Hit) -> str | None:
    if hit.channel is None:
        return None
    first, last = hit.spans[0]
    measures = range(first, last + 1)[:_MEASURES_DRAWN]
    score = passage_clip(site().database, hit.song_id, measures, hit.channel)
    return draw_clip(score, "Piano roll of the passage") if len(score.steps) else None
