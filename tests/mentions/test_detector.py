from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ducklink import Linker
from ducklink.batch.tokenised import TokenisedBatch
from ducklink.mentions.detector import Detector
from ducklink.mentions.selection import heaviest_disjoint
from ducklink.records import DEFAULT_MIN_SCORE
from tests.mentions.marking import build, found

PRODUCTS = (
    "Mercury;Apple;Falcon;Atlas;Slack;Beacon;Anchor;Widget Pro;Widget Pro Max;C++;C#;Yahoo!;.NET;Node.js;"
    "iPhone 15;X200;Zorblax;Togo;IE;Ada Lovelace;Alan Turing;Bill Green;Jackson"
)
FOODS = "salt;sugar;flour;butter;egg;milk;olive;olive oil;oil;black pepper;garlic;onion;honey;rice"
FOREIGN = "北京;上海;北京大学;東京;トヨタ;กรุงเทพ;القاهرة;Москва;दिल्ली;München;Köln;Angela Merkel"


@pytest.fixture(scope="module")
def products(tmp_path_factory):
    return build(PRODUCTS, tmp_path_factory.mktemp("products") / "linker")


@pytest.fixture(scope="module", params=[FOODS, FOODS.title()], ids=["lower case", "title case"])
def foods(request, tmp_path_factory):
    return build(request.param, tmp_path_factory.mktemp("foods") / "linker")


@pytest.fixture(scope="module")
def foreign(tmp_path_factory):
    return build(FOREIGN, tmp_path_factory.mktemp("foreign") / "linker")


@pytest.mark.parametrize(
    "marked",
    [
        "From [Paris] we drove to [Dallas], [Texas].",
        "from [paris] we drove to [dallas], [texas].",
        "FROM [PARIS] WE DROVE TO [DALLAS], [TEXAS].",
        "Floods Hit [Paris] And [Lyon]",
        "[Paris]",
        "It was the best of times, and the police knew it.",
        "He left [New York City] for another part of the [U.S.] last year.",
        "She moved to [New\r\nYork] in May.",
        "We saw [Zurich], [Sao Paulo] and [GIESSEN].",
        "😀 We love [Zu\u0308rich]\tand [Dal\u200blas].",
        "He suffers from [kidney stones] and a [renal calculus].",
        "The [World Health Organization] ([WHO]) met. The [WHO] said so, but who cares?",
        "[Marie Curie] won twice. Later [Curie] taught.",
        "",
        " ...\n",
    ],
)
def test_finds_names_and_leaves_common_words(linker, marked):
    assert found(linker, marked) == marked


@pytest.mark.parametrize(
    "marked",
    [
        "We shipped [Mercury] and [Falcon] last week.",
        "[Apple] released a new phone.",
        "She works at [Apple] and uses [Slack] daily.",
        "The ship dropped anchor, so we cut him some slack.",
        "We write [C++] and [C#] on [.NET], not [Node.js].",
        "He left [Yahoo!] in 2010.",
        "The [Widget Pro Max] replaces the [Widget Pro] and the [X200].",
        "my [zorblax] is broken and so is my [iphone 15]",
        "we have to go to [togo]",
        "Name one, i.e. not [IE] but a product.",
        "[Ada Lovelace] wrote to [Alan Turing]. Later [Turing] replied.",
        "We heard Michael Jackson sing.",
    ],
)
def test_finds_the_names_of_a_short_list(products, marked):
    assert found(products, marked) == marked


@pytest.mark.parametrize(
    "marked",
    [
        "Mix the [flour], [sugar] and [salt], then add two [eggs].",
        "Fry the [onions] and [garlic] in [olive oil].",
        "[Butter] goes well with [honey], said John in Paris.",
    ],
)
def test_finds_concepts_however_the_kb_writes_them(foods, marked):
    assert found(foods, marked) == marked


@pytest.mark.parametrize(
    "marked",
    [
        "我昨天从[上海]坐火车去了[北京大学]。",
        "[トヨタ]は[東京]にあります。",
        "ฉันไป[กรุงเทพ]เมื่อวาน",
        "زرت [القاهرة] أمس",
        "मैं [दिल्ली] में रहता हूँ",
        "Наш город [Москва] встретил гостей.",
        "Gestern fuhr [Angela Merkel] von [München] nach [Köln]. Dort sprach [Merkel] lange.",
    ],
)
def test_finds_names_in_other_languages(foreign, marked):
    assert found(foreign, marked) == marked


def test_follows_edits_at_once(linker_copy):
    linker = Linker.load(linker_copy)
    linker.add([{"id": "quillby", "name": "Quillby Harbour"}])
    linker.remove("dallas")
    marked = "We sailed from [Quillby Harbour] and never saw Dallas."
    assert found(linker, marked) == marked


def test_without_nil_it_still_leaves_common_words(linker):
    links = linker.link("The best of the police drove to Dallas on Monday.", nil=False)
    assert [link.text for link in links] == ["Dallas"]


def test_alternatives_share_one_probability(linker):
    (link,) = linker.link("We stayed in Paris for a week.", top_k=5)
    scores = [alternative.score for alternative in link.alternatives]
    assert len(scores) > 1
    assert scores == sorted(scores, reverse=True)
    assert link.score == scores[0] >= DEFAULT_MIN_SCORE
    assert sum(scores) <= 1 + 1e-6


PIECES = ["Paris", "New", "York", "U.S", "of", "Curie", "Marie", "WHO", "texas", "北", "İ", "😀", "\u0301"]
GAPS = [" ", " ", "", ".", ", ", "\n", "\n\n", " (", ") ", "++", "#", "!", "-"]
TEXTS = st.lists(st.tuples(st.sampled_from(GAPS), st.sampled_from([*PIECES, ""])), max_size=14).map(
    lambda pairs: "".join(gap + piece for gap, piece in pairs)
)


@given(st.lists(TEXTS, max_size=5))
def test_links_are_disjoint_and_the_same_in_any_batch(linker, texts):
    for text, together in zip(texts, linker.link_many(texts, threads=1), strict=True):
        alone = linker.link(text)
        assert [(x.start, x.end, x.entity) for x in alone] == [(x.start, x.end, x.entity) for x in together]
        assert [x.score for x in alone] == pytest.approx([x.score for x in together], abs=1e-4)
        assert all(x.text == text[x.start : x.end] == x.text.strip() != "" for x in alone)
        assert all(one.end <= other.start for one, other in pairwise(alone))


@given(st.lists(TEXTS.map("{} Paris".format), min_size=2, max_size=4))
def test_no_feature_of_a_span_depends_on_the_other_texts_of_its_batch(linker, texts):
    texts = [text + " Dr" * (len(text) % 2) for text in texts]
    detector = Detector.load(linker.store)

    def features(batch):
        return next(detector.survey(TokenisedBatch(batch, linker.store)))[1]

    alone = [features([text]) for text in texts]
    for name, values in features(texts).items():
        assert values == pytest.approx(np.concatenate([own[name] for own in alone]), abs=1e-5), name


@given(st.lists(st.tuples(st.integers(0, 8), st.integers(1, 4), st.integers(1, 9)), min_size=1, max_size=7))
def test_overlaps_are_settled_as_well_as_by_trying_every_subset(runs):
    firsts, lengths, weights = np.array(sorted(runs)).T.copy()

    def disjoint(subset):
        return all(firsts[one] + lengths[one] <= firsts[other] for one, other in pairwise(subset))

    subsets = [list(s) for size in range(len(runs)) for s in combinations(range(len(runs)), size + 1)]
    chosen = np.flatnonzero(heaviest_disjoint(firsts, firsts + lengths, weights.astype(np.float64)))
    assert disjoint(chosen)
    assert weights[chosen].sum() == max(weights[subset].sum() for subset in subsets if disjoint(subset))
