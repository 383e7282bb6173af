"""A small knowledge base full of namesakes, written for these tests."""

from pathlib import Path

import polars as pl

ENTITIES = [
    ("paris-fr", "Paris", "capital city of France, on the Seine", "City of Light", 2_100_000, "city"),
    ("paris-tx", "Paris", "city in Lamar County, Texas", "", 25_000, "city"),
    ("lyon", "Lyon", "city in France, on the Rhône", "Lyons", 510_000, "city"),
    ("dallas", "Dallas", "large city in Texas", "", 1_300_000, "city"),
    ("austin", "Austin", "capital city of Texas", "", 960_000, "city"),
    ("new-york", "New York City", "largest city of the United States", "New York|NYC", 8_800_000, "city"),
    ("zurich", "Zürich", "largest city of Switzerland", "", 420_000, "city"),
    ("sao-paulo", "São Paulo", "largest city of Brazil", "", 12_000_000, "city"),
    ("giessen", "Gießen", "university town in Hesse, Germany", "", 90_000, "city"),
    ("of", "Of", "town on the Black Sea coast of Turkey", "", 22_000, "city"),
    ("best", "Best", "town in the Netherlands", "", 30_000, "city"),
    ("police", "Police", "town in Poland", "", 32_000, "city"),
    ("texas", "Texas", "state of the United States", "Lone Star State", 29_000_000, "state"),
    ("california", "California", "state of the United States, on the Pacific", "", 39_000_000, "state"),
    ("france", "France", "country in western Europe", "French Republic", 68_000_000, "country"),
    ("usa", "United States", "country in North America", "U.S.|USA", 331_000_000, "country"),
    ("seine", "Seine", "river of northern France", "", None, "river"),
    (
        "mercury-planet",
        "Mercury (planet)",
        "the smallest planet, in orbit nearest the Sun",
        "",
        None,
        "planet",
    ),
    (
        "mercury-element",
        "Mercury (element)",
        "toxic liquid metal, a chemical element",
        "quicksilver",
        None,
        "element",
    ),
    ("venus", "Venus", "the second planet in orbit around the Sun", "", None, "planet"),
    ("cadmium", "Cadmium", "soft toxic metal, a chemical element", "", None, "element"),
    ("marie-curie", "Marie Curie", "physicist and chemist who discovered radium", "", None, "person"),
    ("pierre-curie", "Pierre Curie", "physicist who studied magnetism and crystals", "", None, "person"),
    ("who", "World Health Organization", "health agency of the United Nations", "", None, "organisation"),
    (
        "kidney-stone",
        "Kidney Stone",
        "hard deposit of minerals in the kidney",
        "Calculus, Renal",
        None,
        "disease",
    ),
    ("007", "James Bond", "fictional British secret agent", "", None, "character"),
]
EDGES = [
    *((city, "located_in", "texas") for city in ("paris-tx", "dallas", "austin")),
    *((place, "country", "france") for place in ("paris-fr", "lyon", "seine")),
    *((place, "country", "usa") for place in ("texas", "california", "new-york")),
    ("france", "capital", "paris-fr"),
    ("texas", "capital", "austin"),
    ("paris-fr", None, "seine"),
    ("mercury-planet", "orbits", "outside:sun"),
    ("venus", "orbits", "outside:sun"),
    ("mercury-planet", None, "venus"),
    ("mercury-element", None, "cadmium"),
    ("marie-curie", "spouse", "pierre-curie"),
]
RELATIONS = [
    ("located_in", "located in", "the state that a city lies in"),
    ("country", "country", "the country that a place belongs to"),
    ("capital", "capital", "seat of government"),
]


def write_tiny_kb(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    tables = {
        "entities": (ENTITIES, ["id", "name", "description", "aliases", "popularity", "types"]),
        "edges": (EDGES, ["subject", "relation", "object"]),
        "relations": (RELATIONS, ["id", "name", "description"]),
    }
    for name, (rows, columns) in tables.items():
        pl.DataFrame(rows, schema=columns, orient="row").write_csv(folder / f"{name}.csv")
    return folder
