"""Serving the explorer."""

import ipaddress
import socket
from contextlib import closing

import waitress

from corpus.analysis.search.queries import Query, search
from corpus.beat.grid import load_kernels
from corpus.convert import read_music
from corpus.decoding import decode
from corpus.errors import CorpusError
from corpus.progress import Progress
from corpus.store.database import Database, Location
from corpus.store.filters import SongFilter
from corpus.tokenizer.text import parse, to_words
from corpus.web import figures
from corpus.web.app import MAX_REQUEST_BYTES, open_app
from corpus.web.memo import Memo

_ONE_NOTE = "start tempo_120 role_bass program_0 pitch_36 bar meter_4/4 ch_0 bass_+0 t_0.00 end"
# Waitress would keep a large request in a temporary file.
_IN_MEMORY = dict.fromkeys(("inbuf_overflow", "max_request_body_size"), 2 * MAX_REQUEST_BYTES)


def serve(
    location: Location, broker_url: str | None, host: str, port: int, progress: Progress
) -> None:
    with closing(_listen(host, port)) as listener:
        address, port = listener.getsockname()[:2]
        name = f"[{address}]" if ":" in address else address
        is_local = ipaddress.ip_address(address).is_loopback
        with open_app(location, broker_url, ["localhost", name, host] if is_local else None) as app:
            if not is_local:
                progress.say("Anyone who can reach this address can read the corpus.")
            server = waitress.create_server(app, sockets=[listener], threads=8, **_IN_MEMORY)
            progress.say(f"The explorer is at http://{name}:{port}/ (Ctrl-C stops it)")
            _prepare(app.extensions["corpus"].memo)
            server.run()


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        remedy = "choose another --port or --host"
        raise CorpusError(f"cannot listen on {host} port {port}: {cause}; {remedy}") from error


def _prepare(memo: Memo) -> None:
    """So that few visitors wait. None of it holds up the start, since it grows with the corpus."""
    memo.prepare(_load_kernels)
    memo.prepare(figures.corpus_topics)
    memo.prepare(figures.file_counts)
    for kind in figures.PATTERN_KINDS:
        memo.prepare(figures.cards, kind, None)
    for kind in figures.PATTERN_KINDS:
        for role in figures.roles_of(kind):
            memo.prepare(figures.cards, kind, role)
    memo.prepare(_search_once)


def _load_kernels(_: Database) -> None:
    ids = parse(_ONE_NOTE)
    to_words(ids)
    load_kernels()
    read_music(decode(ids).to_midi(), expression=True).excerpt(0, 1)


def _search_once(database: Database) -> None:
    """Among a few songs, which is enough to load a search's kernels."""
    search(database, Query(notes="C D E F G"), SongFilter.parse("id<50"), 1, all_versions=False)
