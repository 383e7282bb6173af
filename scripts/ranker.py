"""Fit the ranker that every new linker starts with, on the train corpora of all the worlds.

With --held-out, also write one ranker for each family of worlds, fitted without it, for `benchmarks.worlds`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ducklink import Document, Linker
from ducklink.kb.segment import STATISTICS
from ducklink.kb.store import Store
from ducklink.methods.hybrid.fitting import RankerSettings, RankingExamples, fit_ranker, ranking_examples
from ducklink.methods.hybrid.method import Hybrid
from ducklink.ranking.ranker import Ranker
from ducklink.training.examples import read_examples
from ducklink.training.optimiser import OptimiserSettings
from ducklink.weights import SHIPPED
from scripts.name_lists import name_lists, sample
from scripts.planting import cities, slots_of
from scripts.starting_weights import starting_ranker
from scripts.thinning import thinned_at_random, with_entities_missing
from scripts.worlds import FAMILIES, WORLDS, Worlds

MENTIONS_A_CORPUS = 5000
WEIGHT_A_WORLD = 1000
WORLD_WEIGHTS = {"wiki": 3.0, "places": 1.5, "diseases": 1.5, "nouns": 0.5, "jobs": 0.5, "tumours": 0.5}
"""1 for the rest. Word senses, noisy labels and coding conventions say less about other KBs."""
THINNED_WEIGHT, THINNED_PARTS = 0.3, 6
MISSING_SHARE, MISSING_WEIGHT = 0.3, 0.3
MISSING_CONCEPT_WEIGHT = 0.03
"""A vocabulary of concepts is meant to cover its field, and its users want the nearest term."""
STRANGERS_WEIGHT, LIST_WEIGHT = 0.03, 0.3
CITY_WEIGHT = 1.0
SETTINGS = RankerSettings(OptimiserSettings(200, 50, steps=1000), OptimiserSettings(40, 80, steps=1000))


class Source(NamedTuple):
    """Examples, and the families whose text or KB they use."""

    families: set[str]
    examples: list[RankingExamples]


def some_documents(documents: Sequence[Document], mentions: int, rng: np.random.Generator) -> list[Document]:
    shuffled = sample(documents, len(documents), rng)
    return shuffled[: np.searchsorted(np.cumsum([len(d.mentions or ()) for d in shuffled]), mentions) + 1]


def examples_of(parts: Sequence[tuple[Store, Sequence[Document]]], weight: float) -> list[RankingExamples]:
    """They weigh `weight` worlds in all. A name that occurs n times counts as the square root of n."""
    method = Hybrid(starting_ranker())
    examples = [
        e for store, documents in parts for e in ranking_examples(method, read_examples(store, documents))
    ]
    for part in examples:
        for name in STATISTICS:  # Each KB counts these in its own way. Their weighted sum carries over.
            del part.unranked.batch.features[name]
    names = np.concatenate([e.unranked.mentions.names[: len(e.weights)] for e in examples])
    _, inverse, counts = np.unique(names, return_inverse=True, return_counts=True)
    weights = counts[inverse] ** -0.5
    split = np.split(
        weights * weight * WEIGHT_A_WORLD / weights.sum(), np.cumsum([len(e.weights) for e in examples])
    )
    return [replace(part, weights=own) for part, own in zip(examples, split, strict=False)]


def training_documents(worlds: Worlds, name: str, rng: np.random.Generator) -> list[list[Document]]:
    """By corpus. A world with no train set lends its dev set."""
    corpora = WORLDS[name].train or WORLDS[name].dev
    return [some_documents(worlds.documents(name, corpus), MENTIONS_A_CORPUS, rng) for corpus in corpora]


def world_sources(worlds: Worlds, name: str, rng: np.random.Generator) -> Iterator[Source]:
    store, corpora = worlds.linker(name).store, training_documents(worlds, name, rng)
    weight, family = WORLD_WEIGHTS.get(name, 1) / len(corpora), WORLDS[name].family
    for documents in corpora:
        shares = [documents[part :: 2 * THINNED_PARTS] for part in range(THINNED_PARTS)]
        thinned = [(thinned_at_random(store, rng), share) for share in shares]
        missing = [(with_entities_missing(store, MISSING_SHARE, rng), share) for share in shares]
        nil_weight = MISSING_CONCEPT_WEIGHT if WORLDS[name].concepts else MISSING_WEIGHT
        yield Source({family}, examples_of([(store, documents)], weight))
        yield Source({family}, examples_of(thinned, weight * THINNED_WEIGHT))
        yield Source({family}, examples_of(missing, weight * nil_weight))


def stranger_sources(worlds: Worlds, rng: np.random.Generator) -> Iterator[Source]:
    """Mentions of one subject against a KB of another, where they are NIL."""
    for kb, text in (
        *(("diseases", text) for text in ("jobs", "threats", "products")),
        *(("products", text) for text in ("diseases", "jobs")),
        *(("places", text) for text in ("phenotypes", "apis")),
        *(("processes", text) for text in ("westeros", "organisations")),
        *(("jobs", text) for text in ("diseases", "places")),
        ("threats", "chemicals"),
        ("organisations", "products"),
        ("tumours", "places"),
    ):
        documents = some_documents(training_documents(worlds, text, rng)[0], 200, rng)
        examples = examples_of([(worlds.linker(kb).store, documents)], STRANGERS_WEIGHT)
        yield Source({WORLDS[kb].family, WORLDS[text].family}, examples)


def list_sources(worlds: Worlds, rng: np.random.Generator) -> Iterator[Source]:
    stores = {name: worlds.linker(name).store for name in WORLDS}
    for number, (world, (entities, documents)) in enumerate(name_lists(stores, rng)):
        linker = Linker.build(entities, out=worlds.linkers / f"list-{number}", threads=1)
        yield Source({WORLDS[world].family}, examples_of([(linker.store, documents)], LIST_WEIGHT))


def city_source(worlds: Worlds, rng: np.random.Generator) -> Source:
    places, slots = worlds.linker("places").store, slots_of(worlds.documents("wiki", "aida-train"))
    return Source(
        {"places", "wiki"}, examples_of([(places, [*cities(places, slots, 3000, rng)])], CITY_WEIGHT)
    )


def all_sources(worlds: Worlds) -> list[Source]:
    rng = np.random.default_rng(0)
    of_worlds = [source for name in WORLDS for source in world_sources(worlds, name, rng)]
    return [*of_worlds, *stranger_sources(worlds, rng), *list_sources(worlds, rng), city_source(worlds, rng)]


def fit(
    sources: Sequence[Source], without: Sequence[str] = (), settings: RankerSettings = SETTINGS
) -> Ranker:
    examples = [part for source in sources if source.families.isdisjoint(without) for part in source.examples]
    return fit_ranker(starting_ranker(), examples, settings, np.random.default_rng(0))


def main() -> None:
    parser = Worlds.parser(__doc__)
    parser.add_argument("--held-out", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    sources = all_sources(Worlds(arguments.data, arguments.linkers))
    fit(sources).save(SHIPPED / "ranker")
    for family in FAMILIES if arguments.held_out else ():
        fit(sources, [family]).save(arguments.held_out / family / "ranker")


if __name__ == "__main__":
    main()
