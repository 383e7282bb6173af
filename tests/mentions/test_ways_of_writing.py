"""Each way in which people write a name, and each kind of look-alike, in raw text and with no labels."""

import pytest

from ducklink import Linker
from tests.marking import marked

KBS = {
    "companies": """
        Halvorsen Marine Inc.|shipbuilder; Johnson & Webb|law firm; Georgia Timber|paper mill operator;
        San Diego Optics|lens maker; Kestrel Dynamics Corporation|drone maker; Zentrix|software company;
        Northern Rail Partners|railway operator; Quorvo Holdings plc|insurer; Target|retailer;
        AT&T|telephone company; Shopify|web shop provider
    """,
    "people": """
        William Thackeray Ames|novelist; Katherine Oduya|chemist; Robert J. Lindqvist|engineer;
        Ingrid Vasquez|architect; Tomasz Wrobel|painter; Margaret Brown|surgeon
    """,
    "medicine": """
        hepatitis A|liver infection from food; hepatitis E|liver infection from water;
        Huntington's disease|inherited brain disorder; Cushing syndrome|excess of cortisol;
        tumor|abnormal growth; lung cancer|malignant tumor of the lung;
        liver cancer|malignant tumor of the liver; inflammation of the cornea|eye disorder;
        Staphylococcus aureus|bacterium of the skin; interferon gamma|cytokine;
        type II collagen|protein of cartilage; type IV collagen|protein of membranes;
        CD4+ T cell|helper lymphocyte; osteomyelitis|bone infection; fungus|organism such as a mould;
        louse|wingless parasite; psoriasis|skin disease; glaucoma|eye disease;
        Lupus (disease)|autoimmune disorder
    """,
    "symbols": """
        CAT|gene for catalase; REST|gene for a transcription factor; TP53|tumor suppressor gene;
        PAX6|human gene for eye development; Pax6|mouse gene for eye development; F#|programming language;
        F|programming language; pandas|data frame library; Kubernetes|container orchestrator
    """,
    "glossary": """
        Gargoyle|A gargoyle is a carved spout.; Marlow Abbey|ruin by the river; Edith Marlow|its founder;
        Henry Vane|a mason; Tolbury|market town; Winch RX-4410|lifts stone
    """,
    "places": """
        Mount Hollis|mountain; Saint Brendan|village; Fort Kinsale|fortress; Göttingen|university town;
        Oslo|capital of Norway; Bergen|city in Norway; Carver Boulevard|street
    """,
}
"""Each entity's name, which is also its id, and its description."""


@pytest.fixture(scope="module")
def linkers(tmp_path_factory):
    def build(kb):
        pairs = (" ".join(entry.split()).split("|") for entry in KBS[kb].split(";"))
        entities = [{"id": name, "name": name, "description": description} for name, description in pairs]
        return Linker.build(entities, out=tmp_path_factory.mktemp(kb) / "linker", threads=1)

    return {kb: build(kb) for kb in KBS}


def check(linker, text):
    """A mention that is marked without an entity is of the entity with that very name."""
    document = marked(text)
    wanted = [(document.text[m.start : m.end], *m.gold) for m in document.mentions]
    links = linker.link(document.text)
    assert [(link.text, link.entity) for link in links] == [(one[0], one[-1]) for one in wanted]
    assert all(document.text[link.start : link.end] == link.text for link in links)


MENTIONS = {
    "ampersand": ("companies", "We asked [Johnson & Webb] about the [AT&T] contract."),
    "and for an ampersand": ("companies", "She joined [Johnson and Webb|Johnson & Webb] in May."),
    "character reference": ("companies", "Shares of [AT&amp;T|AT&T] fell."),
    "no legal form": ("companies", "An order went to [Halvorsen Marine|Halvorsen Marine Inc.] today."),
    "other legal form": ("companies", "[Kestrel Dynamics Corp|Kestrel Dynamics Corporation] said no."),
    "distinctive word": ("companies", "Analysts expect [Quorvo|Quorvo Holdings plc] to raise prices."),
    "trademark sign": ("companies", "Buy from [Kestrel® Dynamics|Kestrel Dynamics Corporation] now."),
    "lower case in chat": ("companies", "anyone know why [shopify|Shopify] is down"),
    "nickname": ("people", "Yesterday [Kate Oduya|Katherine Oduya] gave a talk."),
    "no middle initial": ("people", "We met [Robert Lindqvist|Robert J. Lindqvist] there."),
    "initial": ("people", "The house is by [I. Vasquez|Ingrid Vasquez], they say."),
    "surname after a title": ("people", "Please write to Mr [Wrobel|Tomasz Wrobel] soon."),
    "sibling names": ("medicine", "He caught [hepatitis E], never [hepatitis A]."),
    "British spelling": ("medicine", "The scan showed a [tumour|tumor]."),
    "irregular plurals": ("medicine", "The attic was full of [fungi|fungus] and [lice|louse]."),
    "eponym without 's": ("medicine", "It runs like [Huntington disease|Huntington's disease] in families."),
    "eponym with 's": ("medicine", "They suspected [Cushing's syndrome|Cushing syndrome] at once."),
    "of-phrase": ("medicine", "He died of [cancer of the lung|lung cancer] last year."),
    "derived form": ("medicine", "The drops ease [corneal inflammation|inflammation of the cornea]."),
    "coordination": ("medicine", "Smokers get more [lung|lung cancer] and [liver cancer]."),
    "abbreviated genus": ("medicine", "The swab grew [S. aureus|Staphylococcus aureus] overnight."),
    "Greek letter": ("medicine", "The cells released [interferon γ|interferon gamma] in turn."),
    "Arabic numeral": ("medicine", "It is made of [type 4 collagen|type IV collagen] mostly."),
    "plus sign": ("medicine", "We counted [CD4+ T cells|CD4+ T cell] in blood."),
    "typo": ("medicine", "The X-ray suggests [osteomylitis|osteomyelitis] in the foot."),
    "line break": ("medicine", "The X-ray suggests [osteo-\nmyelitis|osteomyelitis] in the foot."),
    "footnote mark": ("medicine", "This was also seen in [psoriasis]12 and elsewhere."),
    "bracket in the KB": ("medicine", "She was treated for [lupus|Lupus (disease)] for years."),
    "name after a modifier": ("medicine", "He came in with severe [psoriasis] again."),
    "heading of a common noun": (
        "glossary",
        "In May the [gargoyles|Gargoyle] of [Marlow Abbey] were cleaned.",
    ),
    "bare list": ("medicine", "known: [psoriasis] [glaucoma] [osteomyelitis]"),
    "case tells apart": ("symbols", "Both [PAX6] and [Pax6] were sequenced."),
    "code without its hyphen": ("glossary", "The [RX4410|Winch RX-4410] is down again."),
    "full stop before a lower-case name": ("symbols", "It runs on [Kubernetes]. [pandas] reads the logs."),
    "symbol tells apart": ("symbols", "The tool is written in [F#] today."),
    "lower-case product": ("symbols", "We load the table with [pandas] first."),
    "abbreviations": ("places", "From [St Brendan|Saint Brendan] you can see [Mt. Hollis|Mount Hollis]."),
    "abbreviation with a stop": ("places", "The army held [Ft. Kinsale|Fort Kinsale] all winter."),
    "umlaut spelt out": ("places", "He studied in [Goettingen|Göttingen] for a year."),
    "dash between names": ("places", "The [Oslo]–[Bergen] line is closed."),
}
LOOK_ALIKES = {
    "piece of a name": ("companies", "A Georgia judge threw the case out."),
    "long piece of a name": ("companies", "They spent the summer in San Diego with friends."),
    "everyday word": ("companies", "We missed the target again."),
    "address": ("companies", "Write to help@zentrix.com or see https://www.zentrix.com/Shopify today."),
    "markup": ("companies", 'See <a class="Zentrix" href="x">this page</a> for more.'),
    "stranger with the surname": ("people", "The prize went to Carlos Vasquez this year."),
    "other initial": ("people", "A letter from P. Oduya arrived."),
    "sibling that the KB lacks": ("medicine", "She was tested for hepatitis D last week."),
    "symbol as a word": ("symbols", "The cat needs some rest."),
    "symbol among capitals": ("symbols", "PLEASE LET THE ENGINE REST BEFORE YOU OPEN IT."),
    "word in an idiom": ("companies", "It was an off-the-target-again kind of day."),
}


@pytest.mark.parametrize("way", MENTIONS)
def test_a_mention_is_linked(linkers, way):
    check(linkers[MENTIONS[way][0]], MENTIONS[way][1])


@pytest.mark.parametrize("kind", LOOK_ALIKES)
def test_a_look_alike_is_left_alone(linkers, kind):
    check(linkers[LOOK_ALIKES[kind][0]], LOOK_ALIKES[kind][1])


def test_a_lower_threshold_only_adds_links(linkers):
    text = "Quorvo, Zentrx and a Georgia firm bid for Halvorsen, as did Kestrel Dynamics Corporation."
    links = [linkers["companies"].link(text, min_score=least) for least in (0.1, 0.5, 0.9)]
    assert len(links[0]) > len(links[-1]) > 0
    assert links[1:] == [[link for link in links[0] if link.score >= least] for least in (0.5, 0.9)]


def test_unknown_adds_the_names_that_the_kb_lacks(linkers):
    text = "Last week Zentrix hired Amara Nwosu from Bluefield Partners."
    links = linkers["companies"].link(text, unknown=True)
    assert [(link.text, link.entity) for link in links] == [
        ("Zentrix", "Zentrix"),
        ("Amara Nwosu", None),
        ("Bluefield Partners", None),
    ]
    assert links[:1] == linkers["companies"].link(text)
