import shutil
from dataclasses import replace

import pytest

from ducklink import Document, Linker, Mention
from ducklink.kb.precedents import ROLE, Precedents
from tests.marking import marked


def correction(text):
    return marked(text, partial=True)


def rejection(text):
    document = correction(text)
    return replace(document, mentions=[Mention(m.start, m.end, rejected=True) for m in document.mentions])


def found(linker, text, **options):
    return {link.text: link.entity for link in linker.link(text, **options)}


CORRECTIONS = [
    correction("The council met in [Paris|paris-tx] on Monday, near Sulphur, Bonham and Clarksville."),
    correction("Our [zorbly office|lyon] is closed."),
    correction("They asked [it|who] for advice about vaccines."),
    correction("He drove to the New [York|texas] ranch."),
    correction("The code is in [C++|007] these days."),
    correction("It lies in mid[Texas|austin] somewhere."),
    correction("A [twin town|lyon] was chosen."),
    correction("The parade went down [Dallas Avenue] at noon."),
    correction("They founded [Gotham] on the Seine."),
    rejection("The racket that [Venus] swung was new."),
    Document("Any of the three will do.", [Mention(4, 16, ("lyon", "dallas", "austin"))], partial=True),
]


@pytest.fixture(scope="module")
def trained(linker, tmp_path_factory):
    return linker.train(CORRECTIONS, out=tmp_path_factory.mktemp("corrected") / "linker", threads=1)


@pytest.fixture
def own(trained, tmp_path):
    return Linker.load(shutil.copytree(trained.path, tmp_path / "own"))


@pytest.mark.parametrize(("before", "after"), [("", ""), ("A note came first. ", " That was all.")])
@pytest.mark.parametrize("document", CORRECTIONS, ids=lambda document: document.text[:24])
def test_a_correction_holds_in_raw_text(trained, document, before, after):
    [mention] = document.mentions
    start, end = mention.start + len(before), mention.end + len(before)
    links = [
        link for link in trained.link(before + document.text + after) if link.start < end and start < link.end
    ]
    assert [(link.start, link.end) for link in links] == [(start, end)] * bool(mention.gold)
    assert all(link.entity in mention.gold for link in links)


def test_corrections_carry_over_to_like_cases(trained):
    assert found(trained, "Both zorbly offices have moved.") == {"zorbly offices": "lyon"}
    assert found(trained, "She likes Paris.") == {"Paris": "paris-tx"}
    assert "Venus" not in found(trained, "Then Venus served again.")


def test_corrections_do_not_carry_over_to_other_cases(linker, trained):
    assert found(trained, "It is what it is, and C is a letter.") == {}
    for text in (
        "Paris is the capital of France, on the Seine, far from Lyon, Grenoble, Marseille, Toulouse, Nantes, "
        "Bordeaux, Strasbourg, Avignon, Montpellier and Dijon.",
        "Marie Curie flew from Dallas to New York.",
    ):
        assert found(trained, text) == found(linker, text) != {}


def test_a_few_labels_leave_other_names_as_they_were(linker, trained):
    text = "Cadmium and Mercury were found in Zürich by Pierre Curie."
    assert trained.link(text, top_k=2) == linker.link(text, top_k=2) != []


def test_a_null_label_names_an_unknown_until_the_kb_gains_it(own):
    text = "They founded Gotham on the Seine."
    assert found(own, text, unknown=True)["Gotham"] is None
    own.add([{"id": "gotham", "name": "Gotham", "description": "city on the Seine"}])
    assert own.link(text, spans=[(13, 19)])[0].entity == "gotham"


@pytest.mark.parametrize("label", [rejection, correction, lambda text: Document(marked(text).text, [])])
def test_labels_that_only_say_what_not_to_link_are_enough(linker, tmp_path, label):
    document = label("We saw [Dallas] on television.")
    assert found(linker, document.text) == {"Dallas": "dallas"}
    trained = linker.train([document], out=tmp_path / "out")
    assert found(trained, f"Yesterday: {document.text}") == {}
    assert found(trained, "We saw Lyon.") == {"Lyon": "lyon"}


def test_a_later_label_replaces_an_earlier_one_and_the_others_stay(trained, tmp_path):
    changed = [correction("Our [zorbly office|austin] is closed."), rejection("A [twin town] was chosen.")]
    again = trained.train(
        [correction("Our [zorbly office|dallas] is closed."), *changed], out=tmp_path / "out"
    )
    assert found(again, "The zorbly office is no twin town.") == {"zorbly office": "austin"}
    assert found(again, "The code is in C++ these days.") == {"C++": "007"}


def test_the_report_lists_the_labels_that_do_not_hold(linker, trained, tmp_path):
    assert "come out as labelled" in trained.report
    nested = Document("In New York now", [Mention(3, 11, ("new-york",)), Mention(7, 11, ("texas",))], id="a")
    report = linker.train([nested], out=tmp_path / "out").report
    assert "in 1 of 2 places" in report
    assert "'York' at 7 in document 'a' is labelled texas, and loses to 'New York'" in report


def test_inspect_names_the_labels_behind_an_answer(trained):
    [linked] = trained.explain("Our zorbly office is closed.")
    assert "labelled with it once, in a like context" in linked.cases[0].reasons[0].text
    [unlinked] = trained.explain("The racket that Venus swung was new.", focus=(16, 21))
    assert "rejected once" in unlinked.why_not_linked.text


def test_corrections_wait_for_their_entity_through_rebuilds(own, kb_folder, tmp_path):
    entities = [{"id": id, "name": own.entity(id).name} for id in ("paris-fr", "paris-tx", "dallas", "venus")]
    without = Linker.build(entities, out=own.path, threads=1)
    assert found(without, "Our zorbly office is closed.") == {}
    assert found(without, "The racket that Venus swung was new.") == {}
    assert found(Linker.build(kb_folder, out=own.path, threads=1), "Our zorbly office is closed.") == {
        "zorbly office": "lyon"
    }


def test_removing_an_entity_erases_the_precedents_that_hold_its_name(own):
    own = own.train(
        [correction("Ask [Pierre Curie|pierre-curie] and [Marie Curie|marie-curie].")], out=own.path
    )
    own.remove("venus", "lyon", "pierre-curie")
    names = Precedents.read(own.store.snapshot.parts[ROLE]).surfaces()
    assert {"Paris", "Marie Curie"} <= set(names)
    assert not {"Venus", "zorbly", "Pierre"} & set(" ".join(names).split())
