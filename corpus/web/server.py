"""Serving the explorer."""

import ipaddress
import socket
from contextlib import closing

import waitress
from flask import Flask

from corpus.analysis.patterns import REUSABLES
from corpus.beat.grid import load_kernels
from corpus.convert import read_music
from corpus.decoding import decode
from corpus.errors import CorpusError
from corpus.progress import Progress
from corpus.store.database import Location
from corpus.tokenizer.text import parse, to_words
from corpus.web.app import open_app
from corpus.web.pages import PATTERN_KINDS

_ONE_NOTE = "start tempo_120 role_bass program_0 pitch_36 bar meter_4/4 ch_0 bass_+0 t_0.00 end"


def serve(
    location: Location, broker_url: str | None, host: str, port: int, progress: Progress
) -> None:
    with closing(_listen(host, port)) as listener:
        address, port = listener.getsockname()[:2]
        name = f"[{address}]" if ":" in address else address
        is_local = ipaddress.ip_address(address).is_loopback
        with open_app(location, broker_url, ["localhost", name, host] if is_local else None) as app:
            _warm_up(app)
            if not is_local:
                progress.say("Anyone who can reach this address can read the corpus.")
            server = waitress.create_server(app, sockets=[listener], threads=8)
            progress.say(f"The explorer is at http://{name}:{port}/ (Ctrl-C stops it)")
            server.run()


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        remedy = "choose another --port or --host"
        raise CorpusError(f"cannot listen on {host} port {port}: {cause}; {remedy}") from error


def _warm_up(app: Flask) -> None:
    """Load the kernels and templates and fill the memo, so that no visitor waits for them."""
    ids = parse(_ONE_NOTE)
    to_words(ids)
    load_kernels()
    read_music(decode(ids).to_midi(), expression=True)
    for template in app.jinja_env.list_templates():
        app.jinja_env.get_template(template)
    lists = [
        f"/patterns?kind={kind}&role={role}"
        for kind in PATTERN_KINDS
        for role in ("", *(REUSABLES[kind].roles if len(REUSABLES[kind].roles) > 1 else ()))
    ]
    for address in ("/", "/songs", "/files", *lists):
        app.test_client().get(address)
