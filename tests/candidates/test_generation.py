import polars as pl
import pytest

from ducklink import Document, Linker, Mention
from tests.marking import marked


def candidates(linker, text):
    return next(linker.candidates([marked(text)]))[-1]


@pytest.mark.parametrize(
    ("text", "entity"),
    [
        ("[quicksilver]", "mercury-element"),
        ("[ZURICH]", "zurich"),
        ("[Sao Paulo]", "sao-paulo"),
        ("[Giessen]", "giessen"),
        ("[Bond]", "007"),
        ("He had [kidney stones]", "kidney-stone"),
        ("He had a [renal calculus]", "kidney-stone"),
        ("[Kalifornia]", "california"),
        ("[Californian]", "california"),
        ("[Calif.]", "california"),
        ("[Tx.]", "texas"),
        ("[WHO]", "who"),
        ("The Lone Star State (LSS) is big. [LSS]", "texas"),
        ("[Pierre Curie] left. [Curie]", "pierre-curie"),
        ("Marie Curie left. [Curie]", "marie-curie"),
    ],
)
def test_each_way_of_naming_puts_the_entity_first(linker, text, entity):
    assert candidates(linker, text)[0] == entity


def test_dense_search_finds_a_name_in_other_words(tmp_path):
    names = ["automobile", "violin", "ocean", "physician", "bread"]
    linker = Linker.build(pl.DataFrame({"id": names, "name": names}), out=tmp_path / "linker")
    assert linker.link("She saw a doctor.", spans=[(10, 16)], nil=False)[0].entity == "physician"


def test_given_candidates_bind_the_choice_and_unknown_ids_are_skipped(linker):
    mention = Mention(0, 5, candidates={"nowhere": 9, "lyon": 0, "dallas": 2})
    assert next(linker.candidates([Document("Paris", [mention])])) == [["dallas", "lyon"]]


def test_a_comma_qualifier_is_dropped_for_a_proper_name_but_not_for_a_phrase(tmp_path):
    names = ["Anemias", "Anemia, Hemolytic", "Salem, Oregon", "Salem Witch Trials"]
    linker = Linker.build(pl.DataFrame({"id": names, "name": names}), out=tmp_path / "linker")
    assert candidates(linker, "She has [anemia]")[0] == "Anemias"
    assert candidates(linker, "She is in [Salem]")[0] == "Salem, Oregon"


@pytest.mark.parametrize(
    "names",
    [
        ("X-100", "X-1000"),
        ("Vitamin B12", "Vitamin B1"),
        ("Model 1.5", "Model 15"),
        ("Fone 15", "Fone 15 Pro"),
    ],
)
def test_numbered_names_are_not_taken_for_each_other(names, tmp_path):
    linker = Linker.build(pl.DataFrame({"id": names, "name": names}), out=tmp_path / "linker")
    links = next(linker.link_many([marked("We compared [{}] with [{}] last week.".format(*names))]))
    assert tuple(link.entity for link in links) == names


def test_alias_counts_are_priors(tmp_path):
    entities = pl.DataFrame({"id": ["a", "b"], "name": ["Alpha Works", "Beta Works"]})
    for counts, first in (([50, 1], "a"), ([1, 50], "b")):
        aliases = pl.DataFrame({"entity": ["a", "b"], "alias": ["The Mill"] * 2, "count": counts})
        linker = Linker.build(entities, aliases, out=tmp_path / "linker")
        assert linker.link("The Mill", spans=[(0, 8)], nil=False)[0].entity == first


def test_context_reaches_one_of_hundreds_of_namesakes(tmp_path):
    counties = [
        f"{start}{end}" for start in ("Ash", "Bel", "Cor", "Dun", "Elm") for end in ("by", "ton", "wick")
    ]
    counties = [f"{county}{end}" for county in counties for end in "abcdefghijklmnopqrst"]
    entities = [
        {"id": county, "name": "Mill Lane", "description": f"street in {county}", "popularity": 1000 - place}
        for place, county in enumerate(counties)
    ]
    linker = Linker.build(entities, out=tmp_path / "linker")
    documents = [marked(f"They live on [Mill Lane] in {county}.") for county in counties[::37]]
    assert [links[0].entity for links in linker.link_many(documents)] == counties[::37]


@pytest.mark.parametrize(
    ("record", "entity"),
    [
        ("NEW Voltra XR200 cordless drill 18V with case - free shipping", "Voltra XR-200 Cordless Drill"),
        ("Dept. of Physics, Univ. of Tartu, Ravila 14c, 50411 Tartu, Estonia", "University of Tartu"),
        ("Stainless steel kitchen sink, double bowl, 80 cm", None),
    ],
)
def test_a_whole_record_gets_its_entity_or_nil(record, entity, tmp_path):
    names = [f"Voltra XR-{model} Cordless Drill" for model in (100, 200, 250)]
    names += ["University of Tartu", "University of Turku", "Tallinn University", "Tartu Observatory"]
    linker = Linker.build(pl.DataFrame({"id": names, "name": names}), out=tmp_path / "linker")
    assert linker.link(record, spans=[(0, len(record))])[0].entity == entity
