"""The Flask application: its guards, its error pages, and what its templates can call."""

import io
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from typing import IO

from flask import Flask, Request, Response, render_template
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge, SecurityError

from corpus.analysis import names
from corpus.analysis.listings import PAGE_SIZE, has_songs
from corpus.analysis.palette import STYLES
from corpus.errors import CorpusError
from corpus.limits import MAX_FILE_BYTES
from corpus.store.database import DatabaseError, Location
from corpus.store.migrate import open_database
from corpus.web import corpus_pages, search_page, song_pages  # noqa: F401  (they add to `pages`)
from corpus.web.memo import Memo, StillCounting
from corpus.web.site import Site, amended, pages

MAX_REQUEST_BYTES = MAX_FILE_BYTES + 2**16  # a file, and the form around it
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class _InMemory(Request):
    """Werkzeug would keep a large upload in a temporary file."""

    def _get_file_stream(self, *_: object, **__: object) -> IO[bytes]:
        return io.BytesIO()


@contextmanager
def open_app(
    location: Location, broker_url: str | None = None, hosts: list[str] | None = None
) -> Iterator[Flask]:
    """It answers only to the names in `hosts`, if they are given."""
    with (
        closing(open_database(location, read_only=True)) as database,
        closing(Memo(database)) as memo,
    ):
        app = Flask(__name__)
        app.request_class = _InMemory
        app.config |= {"TRUSTED_HOSTS": hosts, "MAX_CONTENT_LENGTH": MAX_REQUEST_BYTES}
        app.extensions["corpus"] = Site(database, memo, broker_url)
        app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
        app.jinja_env.filters |= {
            "number": _number,
            "percent": _percent,
            "runs": _runs,
            "signs": names.with_signs,
        }
        app.jinja_env.globals |= {
            "amended": amended,
            "count": names.counted,
            "is_empty": lambda: not has_songs(database),
            "words": names,
            "PAGE_SIZE": PAGE_SIZE,
            "STYLES": STYLES,
        }
        app.register_blueprint(pages)
        app.after_request(_add_headers)
        app.register_error_handler(SecurityError, _refuse_host)
        app.register_error_handler(HTTPException, _explain)
        app.register_error_handler(CorpusError, _explain)
        app.register_error_handler(StillCounting, _ask_to_wait)
        yield app


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _refuse_host(_: SecurityError) -> Response:
    """Another site's page could otherwise read ours, by pointing its own name at this machine."""
    return Response("This explorer answers only to localhost.\n", 400, mimetype="text/plain")


def _explain(error: Exception) -> tuple[str, int]:
    if isinstance(error, RequestEntityTooLarge):
        message, status = f"That file is over the limit of {MAX_FILE_BYTES >> 20} MiB.", 413
    elif isinstance(error, HTTPException):
        message, status = str(error.description), error.code or 500
    else:
        message, status = str(error), 503 if isinstance(error, DatabaseError) else 400
    return render_template("error.html", message=message), status


def _ask_to_wait(_: StillCounting) -> Response:
    return Response(render_template("counting.html"), 202, {"Refresh": "1"})


def _number(value: float | None) -> str:
    if value is None:
        return "\N{EN DASH}"
    return f"{value:,.2f}" if isinstance(value, float) else f"{value:,}"


def _percent(share: float | None) -> str:
    if share is None:
        return "\N{EN DASH}"
    return f"{share:.1%}" if 0 < share < 0.095 else f"{share:.0%}"


def _runs(numbers: list[int]) -> list[tuple[int, int]]:
    """The first and last of each run of consecutive numbers."""
    runs = (list(run) for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return [(run[0][1], run[-1][1]) for run in runs]
