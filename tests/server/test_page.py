"""The web page, in a real browser."""

import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.inspection.boxed import with_boxes
from tests.server import awkward_kb

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
TEXT = "🦆 From Paris we drove to Dallas, Texas, past the metal mercury."

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser):
    """Open the page and link a text by keyboard. No script may fail, nor anything come from elsewhere."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))

    def open_page(address, text):
        page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        page.goto(address)
        page.get_by_role("textbox", name="Text").fill(text)
        page.keyboard.press("Control+Enter")
        return page

    yield open_page
    page.close()
    assert not faults


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(40):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"Tab never reaches {target}")


def downloaded(page):
    with page.expect_download() as download:
        page.locator("#download").press("Enter")
    return download.value.path()


def test_a_link_is_explained_and_corrected_by_keyboard_and_the_correction_trains(
    visit, address, linker, tmp_path
):
    page = visit(address, TEXT)
    tab_to(page, page.locator("mark", has_text="Paris"))
    page.keyboard.press("Enter")
    expect(page.locator(".case.chosen")).to_contain_text("Paris → located in → Texas")
    expect(page.locator("#picture .edge.current")).to_contain_text("located in")
    tab_to(page, page.get_by_role("button", name="Choose Paris, paris-fr"))
    page.keyboard.press("Enter")
    expect(page.locator("mark.checked")).to_be_focused()

    corrections = shutil.copy(downloaded(page), tmp_path / "corrections.jsonl")
    mention = {"start": 7, "end": 12, "text": "Paris", "entity": "paris-fr"}
    assert json.loads(corrections.read_text()) == {"text": TEXT, "partial": True, "mentions": [mention]}
    assert linker.train([corrections], out=tmp_path / "trained", threads=1).seen(["paris-fr"]) == [True]


def test_selected_words_are_linked_and_a_checked_text_is_complete(visit, address):
    page = visit(address, TEXT)
    page.locator("mark", has_text="Dallas").click()
    page.get_by_role("button", name="Not a mention").click()
    # After the duck, which JavaScript counts twice, and with a space too many.
    page.locator("#reading").evaluate(
        "e => getSelection().setBaseAndExtent(e.firstChild, 2, e.firstChild, 7)"
    )
    page.get_by_role("button", name="Link selection").click()
    expect(page.locator("#panel h2")).to_have_text("“From”")
    page.get_by_role("searchbox").fill("James Bond")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Choose James Bond").click()

    page.locator("#text").evaluate(
        "e => { e.focus(); e.setSelectionRange(e.value.length - 8, e.value.length - 1) }"
    )
    page.keyboard.press("Control+Enter")
    expect(page.locator("#panel h2")).to_have_text("“mercury”")
    page.get_by_role("button", name="Not in the KB", exact=True).click()
    page.get_by_label("I have checked every mention").check()

    document = json.loads(downloaded(page).read_text())
    labels = {TEXT[mention["start"] : mention["end"]]: mention["entity"] for mention in document["mentions"]}
    assert not document["partial"]
    assert labels == {"From": "007", "Paris": "paris-tx", "Texas": "texas", "mercury": None}


def test_a_mention_leads_to_its_boxes_and_a_box_to_its_entities(visit, boxed_address, linker):
    [box, *_] = with_boxes(linker).explain("The probe flew past Mercury.", focus=(20, 27))[0].boxes
    [member] = with_boxes(linker).near_box(box.name, count=1)
    page = visit(boxed_address, "The probe flew past Mercury.")
    page.locator("#text").evaluate("e => e.setSelectionRange(20, 27)")
    page.get_by_role("button", name="Link selection").click()
    page.get_by_role("button", name=box.name, exact=True).click()
    expect(page.locator("#panel h2")).to_have_text(box.name)
    expect(page.locator("#panel li").first).to_contain_text(member.entity.name)


def test_markup_stays_text(visit, awkward_address):
    page = visit(awkward_address, awkward_kb.TEXT)
    page.locator("mark", has_text="Zorblatt Quux").click()
    page.locator(".case .name").click()
    expect(page.locator("#panel")).to_contain_text("Aliases")
    expect(page.locator("#panel")).to_contain_text(awkward_kb.MARKUP)
    assert page.locator("#reading").text_content() == awkward_kb.TEXT
    assert page.locator("b, i, u, #panel a").count() == 0


def test_the_page_asks_for_the_key(browser, keyed_address):
    page = browser.new_page()
    page.goto(keyed_address)
    page.get_by_role("textbox", name="Text").fill(TEXT)
    page.keyboard.press("Control+Enter")
    page.get_by_label("This server needs its API key").fill("open-sesame")
    page.keyboard.press("Enter")
    expect(page.locator("mark", has_text="Dallas")).to_be_visible()
