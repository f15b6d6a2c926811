"""The Flask application: its guards, its error pages, and what its templates can call."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from urllib.parse import urlencode

from flask import Flask, Response, render_template, request
from werkzeug.exceptions import HTTPException, SecurityError

from corpus.analysis.listings import PAGE_SIZE
from corpus.errors import CorpusError
from corpus.store.database import DatabaseError, Location
from corpus.store.migrate import open_database
from corpus.web.memo import Memo
from corpus.web.pages import Site, pages

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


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
        app.config["TRUSTED_HOSTS"] = hosts
        app.extensions["corpus"] = Site(database, memo, broker_url)
        app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
        app.jinja_env.filters |= {"number": _number, "percent": _percent, "runs": _runs}
        app.jinja_env.globals |= {"amended": _amended, "PAGE_SIZE": PAGE_SIZE}
        app.register_blueprint(pages)
        app.after_request(_add_headers)
        app.register_error_handler(SecurityError, _refuse_host)
        app.register_error_handler(HTTPException, _explain)
        app.register_error_handler(CorpusError, _explain)
        yield app


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _refuse_host(_: SecurityError) -> Response:
    """Another site's page could otherwise read ours, by pointing its own name at this machine."""
    return Response("This explorer answers only to localhost.\n", 400, mimetype="text/plain")


def _explain(error: Exception) -> tuple[str, int]:
    if isinstance(error, HTTPException):
        message, status = error.description, error.code or 500
    else:
        message, status = str(error), 503 if isinstance(error, DatabaseError) else 400
    return render_template("error.html", message=message), status


def _amended(**changes: object) -> str:
    """This page's query with some arguments changed. Any other change goes back to page 1."""
    arguments = {**request.args.to_dict(), "page": None, **changes}
    return "?" + urlencode({name: value for name, value in arguments.items() if value})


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
