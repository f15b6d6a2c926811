"""The page of a song, and what its script asks for."""

import io
import re
from typing import Any

from flask import Response, abort, jsonify, request, send_file
from flask import render_template as render
from sqlalchemy import Row

from corpus.analysis import lineage, listings
from corpus.analysis.clips import playable
from corpus.analysis.form import chords_in, measures_of, returns
from corpus.analysis.grid import Grid, load_grid
from corpus.analysis.layout import notes_by_kind
from corpus.analysis.names import channel_names, channel_rows, chord_name, instrument, pitch_names
from corpus.analysis.picture import form_svg, lines_svg
from corpus.analysis.played import played
from corpus.convert import Decoded
from corpus.printable import printable
from corpus.store.filters import SongFilter
from corpus.web.site import asked_measures, asked_number, pages, site

_SONG = "/songs/<int(max=2147483647):song_id>"
_NARROWEST, _USUAL_WIDTH, _WIDEST = 240, 900, 2400
_LONGEST_FILE_NAME = 100


@pages.get(_SONG)
def song(song_id: int) -> str:
    database, row, family = site().database, _row(song_id), None
    if row.family_id is not None and listings.families_are_current(database):
        relatives = SongFilter.parse(f"family_id={row.family_id}")
        family = listings.page_of_songs(database, relatives, "", "id", 0)
    with database.read() as connection:
        channels = channel_rows(connection, song_id)
    names = channel_names(channels, row.title)
    return render("song.html", song=row, channels=channels, names=names, family=family)


@pages.get(f"{_SONG}/drawing.json")
def drawing(song_id: int) -> Response:
    """The form, and the lines of the part that holds a measure, each to fit its width."""
    grid = _part(song_id, asked_number("measure") or 0)
    form, lines = (
        min(max(request.args.get(name, _USUAL_WIDTH, int), _NARROWEST), _WIDEST)
        for name in ("form", "lines")
    )
    return jsonify(
        form=form_svg(grid, form),
        lines=lines_svg(grid, lines),
        first=grid.measures[0],
        last=grid.measures[-1],
    )


@pages.get(f"{_SONG}/cells/<int:measure>/<int:channel>")
def cell(song_id: int, measure: int, channel: int) -> str:
    grid, place = _part(song_id, measure, words=True), (measure, channel)
    if place not in grid.cells:
        abort(404, "That cell is silent.")
    role, program, _ = grid.channels[channel]
    return render(
        "cell.html",
        song=_row(song_id),
        grid=grid,
        place=place,
        instrument=instrument(role, program),
        pitches=pitch_names(grid, place),
        kinds=notes_by_kind(grid, place),
        ir=lineage.cell_ir(site().database, song_id, place),
        sources=lineage.sources(grid, place),
        origin=lineage.origin(grid, place),
        copies=lineage.copies(grid, place),
    )


@pages.get(f"{_SONG}/passage")
def passage(song_id: int) -> str:
    measures, channel = asked_measures() or range(1), asked_number("channel")
    grid = _part(song_id, measures[0])
    if measures.stop > grid.score.measure_count or (channel or 0) >= grid.score.channel_count:
        abort(404, "The song has no such passage.")
    _, keys, sections, _ = grid.analysis
    section = next((each for each in sections if measures_of(each) == measures), None)
    source = dict(returns(sections)).get(section) if section else None
    return render(
        "passage.html",
        song=_row(song_id),
        grid=grid,
        measures=measures,
        channel=channel,
        section=section,
        source=source,
        alike=source and lineage.share_alike(grid.score, measures, source.measure),
        keys=[key for key in keys if -key.length < key.measure - measures[0] < len(measures)],
        chords=[
            (chord_name(chord, keys, place), chord.numeral)
            for place, chord in chords_in(grid.analysis, measures)
        ],
    )


@pages.get(f"{_SONG}/notes.json")
def notes(song_id: int) -> Response:
    music = played(site().database, _row(song_id).id)
    if measures := asked_measures():
        music = music.excerpt(measures.start, measures.stop)[0]
        if not music.score.channel_count:
            abort(404, "Those measures are silent.")
    return jsonify(playable(*music))


@pages.get(f"{_SONG}/decoded.mid")
def midi(song_id: int) -> Response:
    score, expression = played(site().database, _row(song_id).id)
    return _download(Decoded(score, expression=expression).to_midi(), song_id, "mid")


@pages.get(f"{_SONG}/picture.svg")
def picture(song_id: int) -> Response:
    return _download(_part(song_id, asked_number("measure") or 0).svg().encode(), song_id, "svg")


def _row(song_id: int) -> Row[*tuple[Any, ...]]:
    return listings.song_row(site().database, song_id) or abort(404, f"There is no song {song_id}.")


def _part(song_id: int, measure: int, words: bool = False) -> Grid:
    return load_grid(site().database, _row(song_id).id, around=measure, words=words)


def _download(content: bytes, song_id: int, suffix: str) -> Response:
    row = _row(song_id)
    name = printable(" - ".join(filter(None, [row.artist, row.title])))[:_LONGEST_FILE_NAME]
    name = re.sub(r'[\\/:*?"<>|]', "_", name).lstrip(". ") or "Song"
    return send_file(
        io.BytesIO(content), as_attachment=True, download_name=f"{name} ({song_id}).{suffix}"
    )
