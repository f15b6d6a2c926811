import re

import pytest
from playwright.sync_api import expect

from tests.corpora import tune, wait_until

# Whether a shape is in the window, and nothing lies over its top.
_IS_SEEN = """shape => {
    const { x, y, width } = shape.getBoundingClientRect();
    return Boolean(document.elementFromPoint(x + width / 2, y + 4)?.closest("#grid"));
}"""


@pytest.fixture
def open_song(page, examples):
    def open_song(name="Harbour Lights.mid", place="", width=1280, height=720):
        page.set_viewport_size({"width": width, "height": height})
        page.goto(f"/songs/{examples.find(name)}{place}")
        page.wait_for_selector("#chosen h2" if place else "#grid svg")
        return examples.grid(name)

    return open_song


def cell(page, measure, channel):
    return page.locator(f'[data-channel="{channel}"] [data-measure="{measure}"]')


def leave_and_come_back(page, leave):
    """Playwright loses hold of a page that returns from the cache, so this returns a way to ask."""
    page.evaluate("addEventListener('pageshow', (event) => (window.wasKept = event.persisted))")
    with page.expect_navigation():
        leave()
    session = page.context.new_cdp_session(page)

    def ask(expression):
        return session.send("Runtime.evaluate", {"expression": expression})["result"].get("value")

    ask("history.back()")
    wait_until(lambda: ask("window.wasKept"), seconds=30)
    return ask


def test_from_the_corpus_to_a_song_a_pattern_and_another_song(page):
    assert page.request.get("/", headers={"Host": "example.org"}).status == 400
    page.goto("/")
    expect(page.get_by_text("A family is")).to_be_visible()
    page.locator("section", has_text="commonest forms").get_by_role("link").first.click()
    expect(page.locator("tbody tr").first).to_be_visible()
    page.get_by_role("link", name="Songs", exact=True).click()
    page.get_by_role("link", name="Harbour Lights").first.click()
    page.locator('[data-channel="1"] [data-measure][fill="#d5e4f7"]').first.click()
    expect(page.locator(".mark.source")).to_have_count(1)
    first_song, copy = page.url.split("#")
    source = page.locator("a.source").get_attribute("href")
    page.keyboard.press("s")
    expect(page).to_have_url(first_song + source)
    expect(page.locator(f'a.copy[href="#{copy}"]')).to_have_count(1)

    page.get_by_role("link", name="Find this pattern").click()
    page.wait_for_selector("#occurrences")
    page.get_by_role("button", name="Play").click()
    expect(page.get_by_role("button", name="Stop")).to_be_visible()
    page.locator("#occurrences th a").last.click()
    expect(page.locator(".mark.chosen")).to_have_count(1)
    assert not page.url.startswith(f"{first_song}#")


def test_a_song_opens_with_its_form_at_any_width(page, open_song):
    _, keys, sections, _ = open_song().analysis
    assert len(keys) > 1 and len(sections) > 3
    for width in (1280, 900, 420):
        page.set_viewport_size({"width": width, "height": 720})
        page.wait_for_function("() => form.firstChild.getAttribute('width') == form.clientWidth")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        expect(page.locator("#form")).to_be_in_viewport(ratio=1)
        named = page.locator("#form .section g").all_text_contents()
        assert (
            [text for text in named if "chorus" in text]
            == [each.letter + each.name for each in sections if each.name == "chorus"]
            != []
        )
        firsts = page.locator(".line [data-column]:first-child")
        starts = firsts.evaluate_all("rects => rects.map((rect) => +rect.dataset.column)")
        assert {section.measure for section in sections} <= set(starts)
    expect(page.locator("#form .key")).to_have_count(len(keys))

    page.locator("#form .return path").last.click()
    expect(page.locator("#chosen")).to_contain_text("A return")
    expect(page.locator(".pin.source")).to_have_count(1)
    page.locator("#form .section").last.click()
    expect(page.locator(".line").last).to_be_in_viewport()
    for always in ("#legend", "#play"):
        expect(page.locator(always)).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("width", [900, 420])
def test_the_page_follows_the_cursor_on_every_playing(page, open_song, width):
    open_song("Wall.mid", "#m14c25", width)
    cursor, position = page.locator("#grid .cursor"), page.locator("#position")
    page.keyboard.press("Space")
    page.wait_for_function("(top) => scrollY > top + 600", arg=page.evaluate("scrollY"))
    assert cursor.evaluate(_IS_SEEN)
    page.get_by_role("button", name="Stop").click()
    page.keyboard.press("Space")
    expect(position).to_contain_text("measure")
    assert cursor.evaluate(_IS_SEEN)


def test_it_is_silent_after_back(page, open_song):
    open_song()
    page.get_by_role("button", name="Play").click()
    expect(page.locator("#position")).to_contain_text("measure")
    ask = leave_and_come_back(page, page.get_by_role("link", name="Compare them").click)
    assert ask("document.getElementById('play').textContent") == "Play"
    assert ask("document.querySelector('#grid .cursor').getAttribute('d')") == ""


@pytest.mark.parametrize(
    ("query", "first", "second"),
    [("/songs?q", "harbour", "odd"), ("/search?notes", "C4 D4 E4 F4", "E4 D4 C4")],
)
def test_after_back_the_box_has_what_was_searched_for(page, query, first, second):
    page.goto(f"{query}={first}")
    page.locator("form input").first.fill(second)
    ask = leave_and_come_back(page, page.get_by_role("button", name="Find").click)
    assert ask("document.querySelector('form input').value") == first


def test_keys_work_after_a_click_on_a_control(page, open_song):
    open_song(place="#m8c1")
    play, box = page.locator("#play"), page.locator("[name=channel]").nth(2)
    play.click()
    expect(page.locator("#position")).to_contain_text("measure")
    page.keyboard.press("ArrowUp")
    expect(page.locator("#chosen h2")).to_contain_text("channel 0")
    page.get_by_text("Channels", exact=True).click()
    box.click()
    page.keyboard.press("Space")
    expect(play).to_have_text("Play")
    expect(box).not_to_be_checked()
    assert page.locator('.muted[data-channel="2"]').count()

    play.focus()
    for key in ("Tab", "Tab", "Space"):  # by keyboard, the boxes are near and Space works them
        page.keyboard.press(key)
    expect(page.locator("[name=channel]").first).not_to_be_checked()
    expect(play).to_have_text("Play")


def test_two_quick_presses_leave_it_stopped(page, open_song):
    open_song()
    held = []
    page.route("**/notes.json", lambda route: held.append(route))
    page.keyboard.press("Space")
    page.keyboard.press("Space")
    wait_until(lambda: page.title() and held)
    with page.expect_request_finished():
        held[0].continue_()
    page.wait_for_timeout(100)
    assert page.locator("#play").text_content() == "Play"


def test_a_download_is_named_for_its_song(page, open_song):
    grid = open_song()
    with page.expect_download() as download:
        page.get_by_role("link", name="MIDI").click()
    assert download.value.suggested_filename == f"{grid.title} ({grid.song_id}).mid"
    expect(page.locator("#family [aria-current]")).to_contain_text("Harbour Lights.mid")
    expect(page.locator("#family li a")).to_have_text(["Harbour Lights.1.mid"])


def test_chosen_measures_are_found_elsewhere_and_the_hit_plays(page, open_song):
    open_song()
    cell(page, 8, 1).click()
    cell(page, 11, 1).click(modifiers=["Shift"])
    expect(page.locator("#chosen h2")).to_contain_text(re.compile("easures 8.11"))
    page.get_by_role("link", name="Find this elsewhere").click()
    expect(page.get_by_label("Measures")).to_have_value("8-11")
    expect(page.locator("#hits h3", has_text="Harbour")).to_have_count(0)
    page.get_by_label("Filter").clear()
    page.get_by_role("button", name="Find").click()
    hit = page.locator("#hits li", has_text="Harbour Lights")
    hit.get_by_role("button", name="Play").click()
    expect(hit.locator(".cursor")).to_have_attribute("d", re.compile("M"))
    hit.get_by_role("link").first.click()
    expect(page.locator("#chosen h2")).to_contain_text("easures")


def test_a_progression_on_the_front_page_is_found_and_played(page):
    page.goto("/")
    page.locator("section", has_text="reused progressions").get_by_role("link").first.click()
    expect(page.locator("h2")).to_contain_text(re.compile(r"songs? in \d+ famil"))
    hit = page.locator("#hits li").first
    with page.expect_response("**/notes.json?*") as notes:
        hit.get_by_role("button", name="Play").click()
    assert notes.value.json()["starts"]
    expect(hit.get_by_role("button")).to_have_text("Stop")
    first_chord = hit.locator(".progression").inner_text().split()[0]
    hit.get_by_role("link").first.click()
    expect(page.locator("#chosen .chords")).to_contain_text(first_chord)


def test_an_upload_and_typed_notes_find_their_song(page):
    page.goto("/search")
    page.get_by_role("link", name="A MIDI file").click()
    for content, answer in ((b"words", "not a MIDI file"), (tune(27), "Quick")):
        file = {"name": "<i>mine</i>.mid", "mimeType": "audio/midi", "buffer": content}
        page.get_by_label("File").set_input_files(file)
        page.get_by_role("button", name="Find").click()
        expect(page.locator("#hits h3, #trouble:visible").first).to_contain_text(answer)
    expect(page.locator("h2")).to_contain_text("<i>mine</i>.mid")
    page.get_by_role("link", name="Notes").click()
    page.get_by_label("Notes").fill("F#5 E5 D5 C5 C5 C5 C5 C5 F#5 E5 D5")
    page.keyboard.press("Enter")
    expect(page.locator("#hits h3").first).to_contain_text("Quick")


def test_a_huge_song_is_drawn_a_part_at_a_time(page, open_song):
    grid = open_song("Wall.mid", "#m199c3")
    assert 0 < page.locator("[data-measure]").count() < len(grid.cells) / 2
    expect(page.locator("#later")).to_be_hidden()
    page.locator("#earlier").click()
    expect(cell(page, 0, 0)).to_be_attached()
    page.keyboard.press("Space")  # from the last measure of this part, and on into the next
    expect(cell(page, 199, 3)).to_be_attached()
