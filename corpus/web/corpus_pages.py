"""The pages on the whole corpus."""

from flask import abort, redirect, request
from flask import render_template as render

from corpus.analysis import listings
from corpus.analysis.patterns import left_out
from corpus.errors import CorpusError, choice
from corpus.store.database import DatabaseError
from corpus.store.filters import SongFilter
from corpus.web import figures
from corpus.web.site import amended, pages, site
from corpus.workers.status import queue_status

_LAST_PAGE = 10**6


@pages.get("/")
def home() -> str:
    topics = site().memo.get(figures.corpus_topics)
    files = None if topics.value else site().memo.get(figures.file_counts).value
    return render("corpus.html", answer=topics, files=files)


@pages.get("/songs")
def songs() -> str:
    search, where, sort = (request.args.get(name, "") for name in ("q", "filter", "sort"))
    offset, page, mistake = _offset(listings.PAGE_SIZE), listings.Page([], 0), None
    report = None
    try:
        song_filter = SongFilter.parse(where)
        page = listings.page_of_songs(site().database, song_filter, search, sort or "id", offset)
        _stay_within(page.total, listings.PAGE_SIZE)
        if song_filter and not page.total:
            with site().database.read() as connection:
                report = song_filter.report(connection)
    except DatabaseError:
        raise
    except CorpusError as error:
        mistake = error  # shown beside the form, which keeps what was typed
    settled = listings.families_are_current(site().database)
    return render(
        "songs.html", page=page, offset=offset, mistake=mistake, report=report, settled=settled
    )


@pages.get("/files")
def files() -> str:
    status, reason = request.args.get("status", ""), request.args.get("reason", "")
    offset, memo = _offset(listings.PAGE_SIZE), site().memo
    counts = memo.get(figures.file_counts)
    page = listings.page_of_files(site().database, status, reason, offset)
    _stay_within(page.total, listings.PAGE_SIZE)
    return render("files.html", answer=counts, page=page, offset=offset)


@pages.get("/patterns")
def patterns() -> str:
    kind = choice("kind", request.args.get("kind", "patterns"), figures.PATTERN_KINDS)
    role = request.args.get("role") or None
    answer = site().memo.get(figures.cards, kind, role)
    choices = {"kinds": figures.PATTERN_KINDS, "roles": figures.roles_of(kind)}
    return render(
        "patterns.html", answer=answer, kind=kind, role=role, omitted=left_out(kind), **choices
    )


@pages.get("/patterns/<key>")
def pattern(key: str) -> str:
    size, role = figures.SONGS_PER_PAGE, request.args.get("role") or None
    answer = site().memo.get(figures.places, key, role, _offset(size))
    if answer.value:
        _stay_within(answer.value[0].song_count, size)
    return render("pattern.html", answer=answer, role=role, offset=_offset(size), size=size)


@pages.get("/queues")
def queues() -> str:
    return render("queues.html", status=queue_status(site().database, site().broker_url))


def _offset(page_size: int) -> int:
    return (min(max(request.args.get("page", 1, int), 1), _LAST_PAGE) - 1) * page_size


def _stay_within(total: int, page_size: int) -> None:
    """A page past the end leads to the last one."""
    if _offset(page_size) >= max(total, 1):
        abort(redirect(request.path + amended(page=-(-total // page_size))))
