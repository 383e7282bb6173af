from lxml import html

from ducklink.evaluation import evaluate
from ducklink.evaluation.comparison import compare
from ducklink.evaluation.evaluator import Given
from ducklink.evaluation.report import Section, render_report
from tests.evaluation.scripted import ScriptedLinker, labelled


def page(linker, documents, other=None, **options):
    evaluation = evaluate(linker, documents, **options)
    against = other and {"linker": "other", **compare(evaluation, evaluate(other, documents))}
    return html.fromstring(
        render_report(linker, "<u>mine</u>", [Section("<u>file</u>", evaluation, against)])
    )


def test_each_error_stands_in_its_context_as_text():
    text = '<script src="x.js"></script> [<u>Rome</u>|rome-ga] & [Oslo|oslo] {{ 1 + 1 }}'
    linker = ScriptedLinker({"<u>Rome</u>": "rome", "Oslo": "oslo"})
    root = page(linker, [labelled(text, id="<u>1</u>")] * 2, ScriptedLinker({"Oslo": "UNKNOWN"}))
    assert [mark.text for mark in root.xpath("//details[1]//mark")] == ["<u>Rome</u>"] * 2
    assert '<script src="x.js"></script> <u>Rome</u> & Oslo {{ 1 + 1 }}' in root.text_content()
    assert "About <i>rome-ga</i>" in root.text_content()
    assert "UNKNOWN" in root.text_content()
    assert root.xpath("//script | //u | //link | //*[@src]") == []
    assert len(root.xpath("//svg/polyline[normalize-space(@points)]")) == 2


def test_a_linker_that_links_nothing_or_makes_no_error_still_gets_a_page():
    documents = [labelled("[Oslo|oslo]")]
    assert "Right entity not a candidate" in page(ScriptedLinker({}), documents).text_content()
    assert "No errors." in page(ScriptedLinker({"Oslo": "oslo"}), documents).text_content()


def test_a_boundary_error_shows_what_was_linked():
    documents = [labelled("[New York City|nyc] or [York|york]"), labelled("[New York City|nyc] Hall")]
    linker = ScriptedLinker({"New York City Hall": "hall", "New York": "state", "York": "york"})
    answers = page(linker, documents, given=Given.TEXT).xpath("//td[@data-column='Answer']")
    shown = [(cell.findtext(".//q"), cell.findtext(".//code")) for cell in answers]
    assert shown == [("New York", "state"), ("New York City Hall", "hall")]


def test_only_errors_with_the_same_label_are_folded():
    documents = [labelled("[Rome|ROME-GA], [Rome|ROME-NY], [Rome|], [Rome|ROME-GA], [Rome|rome]")]
    labels = page(ScriptedLinker({"Rome": "rome"}), documents).xpath("//td[@data-column='Label']")
    shown = [cell.text_content().strip() for cell in labels]
    assert shown == ["ROME-GA (not in the KB)", "ROME-NY (not in the KB)", "NIL"]
