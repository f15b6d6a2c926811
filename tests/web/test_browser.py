import os
import re
import signal

import pytest
from playwright.sync_api import expect, sync_playwright

from corpus import Corpus
from examples.compose import write_examples
from tests.corpora import start
from tests.postgres import find_program

_OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@pytest.fixture
def page():
    chromium = find_program("chromium", "chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_OFFLINE).new_page()


@pytest.fixture
def address(tmp_path):
    with Corpus(tmp_path / "corpus.db") as corpus:
        corpus.ingest(write_examples(tmp_path))
    with start(tmp_path / "corpus.db", "serve", "--port", 0) as server:
        try:
            line = next(line for line in server.stderr if "http://" in line)
            yield re.search(r"http://127\.0\.0\.1:\d+/", line)[0]
        finally:
            os.killpg(server.pid, signal.SIGTERM)


def test_from_the_corpus_to_a_song_a_pattern_and_another_song(address, page):
    errors = []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error))
    assert page.request.get(address, headers={"Host": "example.org"}).status == 400
    page.goto(address)
    page.get_by_role("link", name="Songs", exact=True).click()
    page.get_by_role("link", name="Harbour Lights").first.click()
    page.wait_for_load_state()
    first_song = page.url

    page.locator('[data-channel="1"] [data-measure][fill="#d5e4f7"]').first.click()
    expect(page.locator(".mark.source")).to_have_count(1)
    copy, source = page.url, page.locator("a.source").get_attribute("href")
    page.keyboard.press("s")
    expect(page).to_have_url(first_song + source)
    expect(page.locator(f'a.copy[href="{copy.removeprefix(first_song)}"]')).to_have_count(1)
    page.keyboard.press("m")
    expect(page.get_by_role("checkbox").nth(1)).not_to_be_checked()
    page.keyboard.press("Space")
    expect(page.locator("#position")).to_contain_text("measure")
    cursor = page.locator(".cursor")
    expect(cursor).not_to_have_attribute("d", cursor.get_attribute("d"))
    page.keyboard.press("ArrowUp")
    expect(page.locator("#cell h2")).to_contain_text("channel 0")

    page.get_by_role("link", name="Find this pattern").click()
    page.wait_for_url("**/patterns/*")
    page.get_by_role("button", name="Play").click()
    expect(page.get_by_role("button", name="Stop")).to_be_visible()
    page.locator("#occurrences th a").last.click()
    expect(page.locator(".mark.chosen")).to_have_count(1)
    assert not page.url.startswith(f"{first_song}#")
    assert errors == []
