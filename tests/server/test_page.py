"""The web page, in a real browser."""

import random
import re
import shutil
from itertools import combinations

import pytest
from playwright.sync_api import expect, sync_playwright
from rapidfuzz.distance import LCSseq

from ducklink import Linker
from ducklink.evaluation import evaluate
from ducklink.evaluation.report import Section, render_report
from tests.evaluation.scripted import labelled
from tests.inspection.boxed import with_boxes
from tests.server import awkward_kb
from tests.server.browsing import (
    PHONE,
    button,
    decide,
    download,
    downloaded_labels,
    fail_once,
    link,
    mark,
    select,
    tab_to,
)
from tests.server.reviewing import CORPUS, labels_in, read_lines

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
"""With none on the path, Playwright's own is used. `make test` installs one or the other."""
TEXT = "🦆 From Paris we drove to Dallas, Texas, past the metal mercury."

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser):
    """Open the page in a new tab, and link a text. No script may fail, nor anything come from elsewhere."""
    context, faults = browser.new_context(), []
    context.on(
        "weberror",
        lambda fault: re.search("Not saved|usable", fault.error.message) or faults.append(fault.error),
    )
    context.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
    context.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))

    def open_page(address, text=None, viewport=None):
        page = context.new_page()
        if viewport:
            page.set_viewport_size(viewport)
        page.goto(address)
        if text:
            link(page, text)
        return page

    yield open_page
    context.close()
    assert not faults


@pytest.fixture
def reviewing(review_server):
    review_server.corrections.write_text("")
    return review_server


def test_a_link_is_explained_and_corrected_by_keyboard(visit, address):
    page = visit(address, TEXT)
    tab_to(page, mark(page, "Paris"))
    page.keyboard.press("Enter")
    expect(page.locator(".case.chosen")).to_contain_text("Paris → located in → Texas")
    expect(page.locator("#picture .label.current")).to_contain_text("located in")
    tab_to(page, button(page, "Choose Paris, paris-fr"))
    page.keyboard.press("Enter")
    expect(page.locator("mark.checked.differs")).to_be_focused()
    mention = {"start": 7, "end": 12, "text": "Paris", "entity": "paris-fr", "name": "Paris"}
    assert read_lines(download(page)) == [{"text": TEXT, "partial": True, "mentions": [mention]}]
    button(page, "Learn").click()
    expect(page.get_by_role("dialog")).to_contain_text("--corrections")


def test_a_review_takes_one_key_a_mention_and_each_is_on_disk_first(visit, reviewing, linker):
    picks = sorted(
        (mention.extra["rank"], document.text, document.text[mention.start : mention.end])
        for document in linker.suggest(CORPUS.values())
        for mention in document.mentions
    )
    (_, text, first), (_, other_text, second), (*_, third), (*_, fourth), *_ = picks
    page = visit(reviewing.address)
    title = page.locator("#panel h2")
    expect(title).to_have_text(f"“{first}”")
    fail_once(page, "/corrections")
    page.keyboard.press("n")
    expect(page.locator("#panel")).to_contain_text(f"Not saved: the decision on “{first}”")
    expect(title).to_have_text(f"“{first}”")

    runner_up = page.locator(".case .id").nth(1).inner_text().strip()
    page.keyboard.press("2")
    expect(title).to_have_text(f"“{second}”")
    assert labels_in(reviewing.corrections) == {text: {first: runner_up}}
    assert CORPUS[read_lines(reviewing.corrections)[0]["id"]] == text
    page.keyboard.press("x")
    expect(title).to_have_text(f"“{third}”")
    assert labels_in(reviewing.corrections)[other_text][second] == "no mention"
    page.keyboard.press("s")
    expect(title).to_have_text(f"“{fourth}”")

    page.reload()
    expect(title).to_have_text(f"“{third}”")
    page.keyboard.press("u")
    expect(title).to_have_text(f"“{second}”")
    assert labels_in(reviewing.corrections) == {text: {first: runner_up}}


def test_correct_learn_and_link_again(visit, reviewing):
    text = "We flew to the Big Onion and drove on to Austin."
    page = visit(f"{reviewing.address}/#/text", text)
    select(page, "Big Onion")
    page.keyboard.press("/")
    page.keyboard.type("Dallas\n")
    button(page, "Choose Dallas").click()
    expect(mark(page, "Big Onion")).to_contain_class("differs")

    button(page, "Learn").click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("now agrees with 1 of your 1 decision. Before, it agreed with 0.")
    expect(dialog.get_by_role("listitem").first).to_contain_text(re.compile("Big Onion.*Dallas.*was no link"))
    page.keyboard.press("Escape")
    expect(mark(page, "Big Onion")).to_have_class("checked")

    Linker.load(reviewing.linker).add([{"id": "waco", "name": "Waco"}])
    link(page, "Nobody in Waco has seen the Big Onion, or Texas.")
    expect(mark(page, "Big Onion")).to_have_attribute("title", "Dallas (the linker's link)")
    expect(mark(page, "Waco")).to_be_visible()
    assert labels_in(reviewing.corrections) == {text: {"Big Onion": "dallas"}}


def test_link_merges_a_new_answer_with_decisions_and_selections_of_two_tabs(visit, reviewing):
    text = "From Dallas past Zorbville and the old mill to Lyon."
    page, other = (visit(f"{reviewing.address}/#/text", text) for _ in range(2))
    decide(other, "Lyon", "Not in the KB")
    decide(page, "Dallas", "Not a mention")
    assert labels_in(reviewing.corrections) == {text: {"Dallas": "no mention", "Lyon": None}}
    select(page, "old mill")
    Linker.load(reviewing.linker).add([{"id": "zorbville", "name": "Zorbville"}])
    button(page, "Link").click()
    expect(mark(page, "Zorbville")).to_have_attribute("title", "Zorbville (the linker's link)")
    expect(mark(page, "old mill")).to_have_attribute("title", re.compile("your selection"))
    expect(mark(page, "Dallas")).to_have_attribute(
        "title", "not a mention (your decision; the linker says Dallas)"
    )


def test_the_browser_keeps_decisions_through_reload_back_edits_and_overlaps(visit, address):
    page = visit(address, TEXT)
    decide(page, "Paris", "Choose Paris, paris-fr")
    decide(page, "Texas", "Not a mention")
    page.reload()
    expect(page.locator("mark.checked")).to_have_count(2)
    page.get_by_role("link", name="API").click()
    page.go_back()
    expect(page.locator("mark.checked")).to_have_count(2)

    edited = "So. " + TEXT.replace(" we ", "  we ") + " "
    link(page, edited)
    assert downloaded_labels(page) == {edited: {"Paris": "paris-fr", "Texas": "no mention"}}
    select(page, "From Paris ")
    expect(page.locator("#covered mark.checked")).to_have_text("Paris")
    page.keyboard.press("n")
    expect(mark(page, "From Paris")).to_contain_class("checked")
    assert downloaded_labels(page)[edited] == {"From Paris": None, "Paris": "paris-fr", "Texas": "no mention"}

    # Another neighbour may mean another entity, so that decision stays with its own text.
    changed = edited.replace("Dallas", "Austin")
    link(page, changed)
    link(page, "Paris is far from Texas, they say in another text.")
    expected = {edited: {"Texas": "no mention"}, changed: {"From Paris": None, "Paris": "paris-fr"}}
    assert downloaded_labels(page) == expected

    page.get_by_role("link", name="Decisions 3").click()
    button(page, "Take back “Texas”").click()
    expect(page.locator("#decided li")).to_have_count(2)
    page.keyboard.press("Control+z")
    expect(page.locator("#decided li")).to_have_count(3)
    assert downloaded_labels(page) == expected


def test_the_browsers_decisions_are_offered_to_a_server_with_a_file(visit, reviewing):
    page = visit(f"{reviewing.address}/docs")
    setup = {"name": "earlier", "entities": 1, "method": "hybrid", "corrections": None, "review": False}
    page.route("**/setup?", lambda route: route.fulfill(json=setup))
    page.goto(reviewing.address)
    link(page, TEXT)
    decide(page, "Dallas", "Confirm Dallas")
    assert reviewing.corrections.read_text() == ""
    page.unroute("**/setup?")
    page.reload()
    button(page, "Move to corrections.jsonl").click()
    expect(page.locator("#notices")).to_be_empty()
    assert labels_in(reviewing.corrections) == {TEXT: {"Dallas": "dallas"}}


def test_a_checked_text_is_complete_until_a_decision_is_taken_back(visit, address):
    page = visit(address, text := "From Paris we drove to Dallas, Texas.")
    decide(page, "Dallas", "Not a mention")
    page.get_by_label("I have checked every mention").click()
    expect(page.get_by_label("I have checked every mention")).to_be_checked()
    assert downloaded_labels(page) == {text: {"Paris": "paris-tx", "Dallas": "no mention", "Texas": "texas"}}
    assert not read_lines(download(page))[0]["partial"]
    mark(page, "Texas").click()
    button(page, "Take back").click()
    expect(page.get_by_label("I have checked every mention")).not_to_be_checked()
    assert read_lines(download(page))[0]["partial"]


def test_after_a_failed_explanation_the_decision_lands_on_the_chosen_mention(visit, address):
    page = visit(address, TEXT)
    mark(page, "Paris").click()
    expect(page.locator(".case")).to_have_count(2)
    fail_once(page, "/explain")
    mark(page, "Dallas").click()
    expect(page.locator("#panel").get_by_role("alert")).to_contain_text("502")
    page.keyboard.press("2")
    page.keyboard.press("n")
    expect(mark(page, "Dallas")).to_contain_class("checked")
    assert downloaded_labels(page) == {TEXT: {"Dallas": None}}
    button(page, "Try again").click()
    expect(page.locator(".case").first).to_contain_text("large city in Texas")


def test_a_selection_is_the_words_that_are_highlighted(visit, address):
    page = visit(address, "🦆 From Dallas\n\nthe old mill")
    page.locator("#text").evaluate("box => box.setSelectionRange(3, 7)")
    page.locator("#links-heading").click()
    button(page, "Link selection").click()
    expect(page.get_by_role("status")).to_contain_text("Select some words first")
    height = page.locator("#reading").bounding_box()["height"]
    page.locator("#reading").click(position={"x": 20, "y": height - 15}, click_count=3)
    button(page, "Link “the old mill”").click()
    expect(page.locator("mark.selected")).to_have_text("the old mill")


def test_on_a_phone_the_panel_lies_over_the_text_and_errors_are_in_sight(visit, address):
    cities = "Dallas, Austin and Texas; Lyon, the Seine and France; New York City, California and the USA."
    sentences = f"We flew to Paris, the capital of France. Then came {cities}"
    page = visit(address, "So it goes on.\n" * 60 + sentences + "\nAnd on." * 30, PHONE)
    mark(page, "Paris").click()
    place = mark(page, "Paris").bounding_box()
    for name in ("Confirm Paris", "Not in the KB", "Not a mention", "Close"):
        expect(page.get_by_role("button", name=name, exact=True)).to_be_in_viewport(ratio=1)
    button(page, "Close").click()
    expect(page.locator("#panel")).to_be_hidden()
    expect(mark(page, "Paris")).to_be_focused()
    assert mark(page, "Paris").bounding_box() == place
    fail_once(page, "/link")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("status").get_by_text("502")).to_be_in_viewport(ratio=1)

    boxes = page.locator("#picture text").evaluate_all("all => all.map(one => one.getBoundingClientRect())")
    assert len(boxes) > 15
    assert all(box["height"] >= 12 and box["left"] >= 0 and box["right"] <= PHONE["width"] for box in boxes)
    for one, other in combinations(boxes, 2):
        sides = (("left", "right"), ("top", "bottom"))
        assert not all(one[near] < other[far] and other[near] < one[far] for near, far in sides)


def test_search_and_edges_show_more_and_edges_read_in_their_direction(visit, reviewing):
    towns = [{"id": f"town{n}", "name": "Salem", "description": f"town {n}"} for n in range(9)]
    edges = [{"subject": town["id"], "relation": "faces", "object": "venus"} for town in towns]
    Linker.load(reviewing.linker).add({"entities": towns, "edges": edges})
    page = visit(f"{reviewing.address}/#/text", "The probe flew past Venus.")
    select(page, "Venus")
    found = page.get_by_role("list", name="Entities found").get_by_role("listitem")
    page.get_by_role("searchbox").fill("Salem, town 8")
    page.keyboard.press("Enter")
    expect(found.first).to_contain_text("town8")
    button(page, "Show more").click()
    expect(found.filter(has_text="Salem")).to_have_count(9)

    page.locator(".case .name", has_text="Venus").first.click()
    outside = page.get_by_role("listitem").filter(has_text="Venus → orbits → outside:sun")
    expect(outside).to_be_visible()
    expect(outside.get_by_role("button")).to_have_count(0)
    button(page, "Show more (4 left)").click()
    expect(page.get_by_role("listitem").filter(has_text="Salem → faces → Venus")).to_have_count(9)
    button(page, "Back").click()
    expect(found.first).to_be_visible()


def test_a_mention_leads_to_its_boxes_a_box_to_its_entities_and_those_to_theirs(visit, boxed_address, linker):
    [box, *_] = with_boxes(linker).explain("The probe flew past Mercury.", focus=(20, 27))[0].boxes
    [member] = with_boxes(linker).near_box(box.name, count=1)
    page = visit(boxed_address, "The probe flew past Mercury.")
    select(page, "Mercury")
    page.get_by_role("button", name=box.name, exact=True).click()
    expect(page.locator("#panel h2")).to_have_text(box.name)
    expect(page.locator("#panel li").first).to_contain_text(f"{member.distance:.2f} {member.entity.name}")
    page.locator("#panel li button").first.click()
    nearest = page.locator("section", has_text="Nearest relation boxes").get_by_role("button")
    expect(nearest).to_have_text(
        [box.name for box in with_boxes(linker).portrait(member.entity.id, count=6).boxes]
    )


def test_markup_stays_text(visit, awkward_address):
    page = visit(awkward_address, awkward_kb.TEXT)
    decide(page, "Zorblatt Quux", "Confirm Zorblatt Quux")
    page.locator(".case .name").first.click()
    expect(page.locator("#panel")).to_contain_text("Aliases")
    expect(page.locator("#panel")).to_contain_text(awkward_kb.MARKUP)
    assert page.locator("b, i, u, #panel a").count() == 0
    page.get_by_role("link", name="Decisions").click()
    expect(page.locator("#decided")).to_contain_text(awkward_kb.AWKWARD["id"])
    assert page.locator("b, i, u").count() == 0


def test_the_page_asks_for_the_key_and_says_when_it_is_wrong(visit, keyed_address):
    page = visit(keyed_address)
    page.get_by_role("textbox", name="Text").fill(TEXT)
    page.keyboard.press("Control+Enter")
    page.get_by_label("This server needs its API key").fill("open-barley")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_be_visible()
    page.get_by_label("This server needs its API key").fill("open-sesame")
    page.keyboard.press("Enter")
    expect(mark(page, "Dallas")).to_be_visible()


def test_the_evaluation_report_fits_a_phone(visit, linker):
    evaluation = evaluate(
        linker, [labelled("[From Paris|paris-fr] to [Dallas|austin], [Texas|texas].")], given="text"
    )
    sections = [
        Section(f"a/long/path/to/the/corpus/{split}.jsonl", evaluation, None) for split in ("dev", "test")
    ]
    page = visit("about:blank", viewport=PHONE)
    page.set_content(render_report(linker, "places", sections))
    page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_the_alignment_of_two_texts_is_a_longest_common_subsequence(visit, address):
    rng = random.Random(0)
    pairs = [["".join(rng.choices("abc", k=rng.randrange(12))) for _ in range(2)] for _ in range(300)]
    alignments = visit(f"{address}/docs").evaluate(
        """async (pairs) => {
          const { Alignment } = await import("/static/text/alignment.js");
          const spaced = (letters) => [...letters].join(" ");
          return pairs.map((pair) => Object.entries(new Alignment(...pair.map(spaced)).places));
        }""",
        pairs,
    )
    for (before, after), aligned in zip(pairs, alignments, strict=True):
        places = [new for _, new in aligned]
        assert places == sorted(set(places))
        assert all(before[int(old)] == after[new] for old, new in aligned)
        assert len(aligned) == LCSseq.similarity(before, after)
