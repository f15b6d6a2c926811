"""The explorer's addresses."""

import io
from typing import Any, NamedTuple, cast

from flask import Blueprint, Response, abort, current_app, jsonify, request, send_file
from flask import render_template as render
from sqlalchemy import Row

from corpus.analysis import lineage, listings
from corpus.analysis.clips import note_name, playable
from corpus.analysis.grid import Grid, load_grid
from corpus.analysis.patterns import REUSABLES
from corpus.analysis.picture import channel_name
from corpus.analysis.played import played
from corpus.convert import Decoded
from corpus.errors import CorpusError, choice
from corpus.store.database import Database, DatabaseError
from corpus.store.filters import SongFilter
from corpus.web import figures
from corpus.web.memo import Memo
from corpus.workers.status import queue_status

PATTERN_KINDS = ("patterns", "grooves", "progressions", "bags")
_SONG = "/songs/<int(max=2147483647):song_id>"
_LAST_PAGE = 10**6

pages = Blueprint("pages", __name__)


class Site(NamedTuple):
    database: Database
    memo: Memo
    broker_url: str | None


def site() -> Site:
    return cast(Site, current_app.extensions["corpus"])


@pages.get("/")
def home() -> str:
    topics = site().memo.get(figures.corpus_topics)
    files = None if topics.value else site().memo.get(figures.file_counts).value
    return render("corpus.html", answer=topics, files=files)


@pages.get("/songs")
def songs() -> str:
    search, where, sort = (request.args.get(name, "") for name in ("q", "filter", "sort"))
    offset, page, mistake = _offset(listings.PAGE_SIZE), listings.Page([], 0), None
    try:
        song_filter = SongFilter.parse(where)
        page = listings.page_of_songs(site().database, song_filter, search, sort or "id", offset)
    except DatabaseError:
        raise
    except CorpusError as error:
        mistake = error  # shown beside the form, which keeps what was typed
    settled = listings.families_are_current(site().database)
    return render("songs.html", page=page, offset=offset, mistake=mistake, settled=settled)


@pages.get("/files")
def files() -> str:
    status, reason = request.args.get("status", ""), request.args.get("reason", "")
    offset, memo = _offset(listings.PAGE_SIZE), site().memo
    counts = memo.get(figures.file_counts)
    page = listings.page_of_files(site().database, status, reason, offset)
    return render("files.html", answer=counts, page=page, offset=offset)


@pages.get(_SONG)
def song(song_id: int) -> str:
    database, row, family = site().database, _row(song_id), None
    if row.family_id is not None and listings.families_are_current(database):
        relatives = SongFilter.parse(f"family_id={row.family_id}")
        family = listings.page_of_songs(database, relatives, "", "id", 0)
    grid = load_grid(database, song_id)
    names = [channel_name(grid, channel) for channel in range(len(grid.channels))]
    return render("song.html", song=row, grid=grid, names=names, family=family)


@pages.get(f"{_SONG}/cells/<int:measure>/<int:channel>")
def cell(song_id: int, measure: int, channel: int) -> str:
    grid, place = _grid(song_id), (measure, channel)
    if place not in grid.cells:
        abort(404, "That cell is silent.")
    pitches = sorted(set(grid.score.pitches[grid.score.cell(*place)].tolist()))
    return render(
        "cell.html",
        grid=grid,
        place=place,
        name=channel_name(grid, channel),
        pitches=[f"{note_name(pitch)}{pitch // 12 - 1}" for pitch in pitches],
        ir=lineage.cell_ir(site().database, song_id, place),
        sources=lineage.sources(grid, place),
        origin=lineage.origin(grid, place),
        copies=lineage.copies(grid, place),
    )


@pages.get(f"{_SONG}/notes.json")
def notes(song_id: int) -> Response:
    return jsonify(playable(*played(site().database, _row(song_id).id)))


@pages.get(f"{_SONG}/decoded.mid")
def midi(song_id: int) -> Response:
    score, expression = played(site().database, _row(song_id).id)
    return _download(Decoded(score, expression=expression).to_midi(), f"song-{song_id}.mid")


@pages.get(f"{_SONG}/picture.svg")
def picture(song_id: int) -> Response:
    return _download(_grid(song_id).svg().encode(), f"song-{song_id}.svg")


@pages.get("/patterns")
def patterns() -> str:
    kind = choice("kind", request.args.get("kind", "patterns"), PATTERN_KINDS)
    role = request.args.get("role") or None
    answer = site().memo.get(figures.cards, kind, role)
    choices = {"kinds": PATTERN_KINDS, "roles": REUSABLES[kind].roles}
    return render("patterns.html", answer=answer, kind=kind, role=role, **choices)


@pages.get("/patterns/<key>")
def pattern(key: str) -> str:
    size = figures.SONGS_PER_PAGE
    answer = site().memo.get(figures.places, key, _offset(size))
    return render("pattern.html", answer=answer, offset=_offset(size), size=size)


@pages.get("/queues")
def queues() -> str:
    return render("queues.html", status=queue_status(site().database, site().broker_url))


def _offset(page_size: int) -> int:
    return (min(max(request.args.get("page", 1, int), 1), _LAST_PAGE) - 1) * page_size


def _row(song_id: int) -> Row[*tuple[Any, ...]]:
    return listings.song_row(site().database, song_id) or abort(404, f"There is no song {song_id}.")


def _grid(song_id: int) -> Grid:
    return load_grid(site().database, _row(song_id).id)


def _download(content: bytes, name: str) -> Response:
    return send_file(io.BytesIO(content), as_attachment=True, download_name=name)
