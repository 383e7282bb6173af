"""Steps on the web page that its tests share."""

import pytest
from playwright.sync_api import Locator, Page, expect

from tests.server.reviewing import labels_in

PHONE = {"width": 360, "height": 640}


def link(page: Page, text: str) -> None:
    page.get_by_role("textbox", name="Text").fill(text)
    with page.expect_response("**/link?"):
        page.keyboard.press("Control+Enter")
    page.wait_for_function("text => document.getElementById('reading').textContent === text", arg=text)


def mark(page: Page, words: str) -> Locator:
    return page.locator("#links").get_by_role("button", name=f"{words}:")


def button(page: Page, name: str) -> Locator:
    return page.get_by_role("button", name=name).first


def decide(page: Page, words: str, choice: str) -> None:
    mark(page, words).click()
    button(page, choice).click()
    expect(mark(page, words)).to_contain_class("checked")


def select(page: Page, words: str) -> None:
    """Link these words by selecting them in the text box."""
    page.locator("#text").evaluate(
        """(box, words) => {
          box.focus();
          box.setSelectionRange(box.value.indexOf(words), box.value.indexOf(words) + words.length);
        }""",
        words,
    )
    page.keyboard.press("Control+Enter")
    expect(page.locator("#panel h2")).to_have_text(f"“{words.strip()}”")


def tab_to(page: Page, target: Locator) -> None:
    expect(target).to_be_visible()
    for _ in range(40):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"Tab never reaches {target}")


def download(page: Page):
    with page.expect_download() as downloading:
        page.locator("#download").press("Enter")
    return downloading.value.path()


def downloaded_labels(page: Page) -> dict[str, dict[str, str | None]]:
    return labels_in(download(page))


def fail_once(page: Page, path: str) -> None:
    """Answer the next call as a proxy does while the server is down."""
    page.route(f"**{path}?*", lambda route: route.fulfill(status=502, body="<h1>Bad Gateway</h1>"), times=1)
