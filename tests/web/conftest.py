import os
import re
import signal

import pytest
from playwright.sync_api import expect, sync_playwright

from corpus import Corpus
from examples.compose import write_examples
from tests.corpora import named_solo, start, tune, write_files
from tests.postgres import find_program
from tests.web.songs import wall_of_notes

_OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
_PATIENCE_MS = 60_000


@pytest.fixture(scope="session")
def location(tmp_path_factory):
    return tmp_path_factory.mktemp("explorer") / "corpus.db"


@pytest.fixture(scope="session")
def examples(location):
    """A Corpus of the example songs and a few odd ones, which tests only read."""
    folder = location.parent
    write_examples(folder / "midi")
    odd = {
        "Quick.mid": tune(27, tempo=900),
        "Wall.mid": wall_of_notes(30, 200),
        "One.mid": named_solo("<i>\x01Lead"),
    }
    write_files(folder / "midi" / "Odd", odd)
    with Corpus(location) as corpus:
        corpus.ingest(folder / "midi")
        yield corpus


@pytest.fixture(scope="module")
def address(examples, location):
    with start(location, "serve", "--port", 0) as server:
        try:
            line = next(line for line in server.stderr if "http://" in line)
            yield re.search(r"http://127\.0\.0\.1:\d+", line)[0]
        finally:
            os.killpg(server.pid, signal.SIGTERM)


@pytest.fixture(scope="module")
def browser(address):
    """With the back/forward cache that users have, which Playwright would turn off."""
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=find_program("chromium", "chromium"),
            args=_OFFLINE,
            ignore_default_args=["--disable-back-forward-cache"],
        )


@pytest.fixture
def page(browser, address):
    """A test fails if the page reports any error."""
    page, errors = browser.new_page(base_url=address), []
    page.set_default_timeout(_PATIENCE_MS)
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert errors == []
