import pytest

from ducklink import Linker


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("Paris", "paris-fr"),
        ("Paris, Texas", "paris-tx"),
        ("paris (lamar county)", "paris-tx"),
        ("Paris texas", "paris-tx"),
        ("Paris, Lone Star State", "paris-tx"),
        ("Paris, France", "paris-fr"),
        ("Paris, Narnia", "paris-fr"),
        ("Mercury, element", "mercury-element"),
        ("Mercury (planet)", "mercury-planet"),
        ("Calculus, Renal", "kidney-stone"),
        ("007", "007"),
    ],
)
def test_a_qualifier_picks_among_namesakes(linker, query, first):
    assert linker.search(query)[0].id == first


@pytest.mark.parametrize("query", ["", " ", ",", "(", ", ,", "?!, ?!"])
def test_a_query_without_words_finds_nothing(linker, query):
    assert linker.search(query) == []


def test_a_qualifier_reaches_the_least_known_of_many_namesakes(linker_copy):
    linker = Linker.load(linker_copy)
    towns = [{"id": f"s{n}", "name": "Salem", "description": "a town", "popularity": n} for n in range(300)]
    linker.add({"entities": towns, "edges": [{"subject": "s0", "relation": "in", "object": "california"}]})
    assert linker.search("Salem, California")[0].id == "s0"
