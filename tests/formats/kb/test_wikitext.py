import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ducklink.formats.kb.wikitext import Wiki, visible


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("a {{b|{{c}}|[[d]]}} e", "a e"),
        ("a<!-- {{ --> b<ref name=x/> c<ref>d</ref>", "a b c"),
        ("[[File:x.png|thumb|A [[cat]]]]A [[dog|hound]]s", "A hounds"),
        ("a\n{| class=x\n|b\n{|\n|c\n|}\n|}\nd", "a\nd"),
        ("'''A''' ({{IPA|x}}; born 1950) &amp; [http://example.org b]", "A (born 1950) & b"),
        ("L''''eau''' [[wikt:eau|est]] [[fr:Eau]]", "L'eau est"),
        ("1775{{ndash}}83, {{convert|5|km|mi}}, {{lang|fr|[[eau|l'eau]]}}", "1775–83, 5 km, l'eau"),
        ("== Title ==\n* one\n* two", "one\ntwo"),
        ("never {{closed <ref>either", "never {{closed either"),
    ],
)
def test_plain_text(markup, text):
    assert Wiki().plain(visible(markup))[0] == text


def test_which_links_lead_to_articles():
    markup = "[[éa b]] [[CSI: Miami]] [[:de:X]] [[Category:X]] [[#Top]] [[A%26B]] [[ß]] [[Bild:x.jpg|y]]"
    assert [target for target, _ in Wiki().links(markup)] == ["Éa_b", "CSI:_Miami", "A&B", "ß"]


@settings(derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from(["[[", "]]", "{{", "}}", "|", "a", " ", "\n", "&amp;", "''", ":", "=", "<ref>", "🌊"])
    )
)
def test_anchors_are_in_order_and_hold_words_whatever_the_markup(pieces):
    text, anchors = Wiki().plain(visible("[[a]] " + "".join(pieces)))
    bounds = [bound for anchor in anchors for bound in anchor[:2]]
    assert anchors
    assert bounds == sorted(bounds)
    assert all(text[start:end] == text[start:end].strip() != "" for start, end, _ in anchors)


@pytest.mark.parametrize(
    ("trail", "taken"),
    [
        ("ě.", "ě"),
        ("ů", "ů"),
        ("ın", "ın"),
        ("ґі", "ґі"),
        ("ში", "ში"),
        ("ों ", "ों"),
        ("Ě", ""),
        ("は", ""),
        ("2", ""),
    ],
)
def test_a_link_takes_in_the_letters_after_it(trail, taken):
    assert list(Wiki().links(f"[[Ely]]{trail}")) == [("Ely", f"Ely{taken}")]
