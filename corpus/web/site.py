"""What all pages share: the blueprint, the database, and ways to read a request."""

import re
from typing import NamedTuple, cast
from urllib.parse import urlencode

from flask import Blueprint, current_app, request

from corpus.errors import CorpusError
from corpus.store.database import Database
from corpus.web.memo import Memo

pages = Blueprint("pages", __name__)


class Site(NamedTuple):
    database: Database
    memo: Memo
    broker_url: str | None


def site() -> Site:
    return cast(Site, current_app.extensions["corpus"])


def amended(**changes: object) -> str:
    """This page's query with some arguments changed. Any other change goes back to page 1."""
    arguments = {**request.args.to_dict(), "page": None, **changes}
    return "?" + urlencode({name: value for name, value in arguments.items() if value})


def asked_number(name: str) -> int | None:
    text = request.values.get(name, "").strip()
    if text and not re.fullmatch("[0-9]{1,9}", text):
        raise CorpusError(f"give the {name} as a whole number")
    return int(text) if text else None


def asked_measures() -> range | None:
    text = request.values.get("measures", "").strip()
    if not text:
        return None
    match = re.fullmatch("([0-9]{1,9})(?: *[-\N{EN DASH}] *([0-9]{1,9}))?", text)
    if not match or not (measures := range(int(match[1]), int(match[2] or match[1]) + 1)):
        raise CorpusError("give one measure or a range, as in 8 or 8-15")
    return measures
