"""The labelled text that the shipped detector is fitted on: the corpora, and text derived from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, cycle
from string import ascii_uppercase

import numpy as np
import wordfreq

from ducklink import Document, Entity, Linker
from ducklink.kb.store import Store
from ducklink.training.detector_examples import recased
from scripts import name_lists as lists
from scripts import planting as p
from scripts import rewriting
from scripts import small_worlds as small
from scripts.name_lists import sample
from scripts.worlds import FIRST_THREE, WORLDS, Worlds

CHARACTERS_A_WORLD = 1_200_000
WORLD_WEIGHTS = {"wiki": 3.0, "places": 2.0, "diseases": 2.5, "diagnoses": 0.6, "tumours": 0.6}
"""1 for the other worlds that are fully marked."""
PARTLY_MARKED_WEIGHT, SMALL_WEIGHT, PLANTED_WEIGHT, PLANTED_SENTENCES = 0.4, 0.12, 1.0, 4000


@dataclass(frozen=True)
class Source:
    """Labelled text for one KB. Its mentions weigh `weight` worlds in all."""

    families: set[str]
    """Whose text or entities it uses."""
    store: Store
    documents: list[Document]
    weight: float
    unmarked_names: bool = False
    """Whether a name of the KB that is not marked may still be a mention."""
    any_size: bool = False
    """Whether it also stands for large KBs of its kind."""
    every_name: bool = False
    """Whether every proper name is marked, in the KB or not."""
    unmarked_famous: bool = False
    """Whether a well-known name that is not marked may still be a mention: any text can name a country."""


def some_text(documents: Sequence[Document], characters: int, rng: np.random.Generator) -> list[Document]:
    shuffled = sample(documents, len(documents), rng)
    return shuffled[: np.searchsorted(np.cumsum([len(d.text) for d in shuffled]), characters) + 1]


def loosened(document: Document, rng: np.random.Generator) -> Document:
    draw = rng.random()
    if draw < 0.06:
        return rewriting.careless(document, rng)
    return rewriting.abbreviated(document) if draw > 0.92 else document


def varied(
    documents: list[Document], rng: np.random.Generator, recased_share: float = 0.45
) -> list[Document]:
    """Some whole and some as lone sentences, then some of both again in another case."""
    cut = len(documents) // 4
    documents = sample(documents, len(documents), rng)
    mixed = [*rewriting.sentences(documents[:cut]), *documents[cut:]]
    return mixed + recased(mixed, recased_share, rng)


class DetectorData:
    def __init__(self, worlds: Worlds, rng: np.random.Generator) -> None:
        self.worlds, self.rng, self._numbers = worlds, rng, count()
        self.stores = {name: worlds.linker(name).store for name in WORLDS}
        self.train = {
            name: worlds.documents(name, w.train[-1]) for name, w in WORLDS.items() if w.running_text
        }

    def sources(self) -> list[Source]:
        return [*self._corpora(), *self._other_subjects(), *self._small_kbs(), *self._planted()]

    def _corpora(self) -> Iterator[Source]:
        rng = self.rng
        for name, documents in self.train.items():
            world, store = WORLDS[name], self.stores[name]
            if world.fully_marked:
                documents = varied(some_text(documents, CHARACTERS_A_WORLD, rng), rng, 0.15)
                yield Source(
                    {world.family}, store, documents, WORLD_WEIGHTS.get(name, 1), every_name=name == "wiki"
                )
            elif name != "nouns":
                documents = some_text(documents, CHARACTERS_A_WORLD // 2, rng)
                yield Source({world.family}, store, documents, PARTLY_MARKED_WEIGHT, unmarked_names=True)
        for script in ("Cyrillic", "Han"):
            places = self.stores["places"]
            foreign = rewriting.with_foreign_names(places, sample(self.train["places"], 70, rng), script)
            yield Source({"places"}, places, varied(foreign, rng), SMALL_WEIGHT)

    def _other_subjects(self) -> Iterator[Source]:
        """Text on another subject, taken to mention nothing."""
        for kb, text in (
            ("places", "diseases"),
            ("places", "cells"),
            ("places", "westeros"),
            ("places", "apis"),
            ("processes", "wiki"),
            ("threats", "diseases"),
        ):
            texts = [Document(d.text, []) for d in some_text(self.train[text], 150_000, self.rng)]
            families = {WORLDS[kb].family, WORLDS[text].family}
            yield Source(families, self.stores[kb], varied(texts, self.rng), 0.2, unmarked_famous=True)

    def _small_kbs(self) -> Iterator[Source]:
        rng, articles = self.rng, self.worlds.documents("wiki", "wikipedia-train")
        train = {name: [loosened(document, rng) for document in self.train[name]] for name in FIRST_THREE}
        for world, (entities, documents) in small_worlds(self.stores, train, articles, rng):
            concepts = all(entity["id"].startswith(small.CONCEPT) for entity in entities)
            store, documents = self._built(entities), varied(some_text(documents, 120_000, rng), rng)
            yield Source({WORLDS[world].family}, store, documents, SMALL_WEIGHT, any_size=concepts)

    def _planted(self) -> Iterator[Source]:
        rng, wiki = self.rng, self.stores["wiki"]
        nouns, names = p.slots_of(self.train["nouns"]), p.slots_of(self.train["wiki"])
        for world, size in (
            ("diseases", 0),
            ("phenotypes", 0),
            ("diseases", 60),
            ("phenotypes", 300),
            ("jobs", 0),
            ("nouns", 200),
        ):
            entities = lists.entities_like(self.stores[world], None, size or 12_000, rng)
            store = self._built([_record(e) for e in entities]) if size else self.stores[world]
            planter = p.Planter.of(
                [_alone(e) for e in entities] if size else entities, p.CONCEPT_FORMS, concepts=True
            )
            source = self._source({WORLDS[world].family, "nouns"}, store, planter, nouns)
            yield replace(source, weight=PLANTED_WEIGHT * (0.6 if size else 2.5))
        for world in ("wiki", "places"):
            planter = p.Planter.of(
                lists.entities_like(self.stores[world], None, 4000, rng),
                (*p.PROPER_FORMS, p.with_an_initial),
                concepts=False,
            )
            source = self._source({world, "wiki"}, self.stores[world], planter, names)
            yield replace(source, unmarked_names=world != "wiki", weight=1.4 * PLANTED_WEIGHT)
        numbered = [e for e in lists.entities_like(wiki, None, 30_000, rng) if p.is_numbered(e)]
        planter = p.Planter.of(numbered, (p.other_symbols,), concepts=False)
        yield replace(self._source({"wiki"}, wiki, planter, names), weight=0.3 * PLANTED_WEIGHT)
        for _ in range(2):
            records, planter = self._symbols_and_products()
            yield replace(
                self._source({"nouns", "diseases"}, self._built(records), planter, nouns),
                weight=PLANTED_WEIGHT / 2,
            )
        places = p.well_known(lists.entities_like(wiki, lists.SETTING, 6000, rng))
        things = p.everyday_nouns(lists.entities_like(self.stores["nouns"], None, 20_000, rng))
        nameless = [slot for slot in nouns if slot.sentence.text[1:].islower()]
        stranger = p.as_a_surname(
            [e.name.split()[0] for e in lists.entities_like(wiki, lists.PERSON, 3000, rng)]
        )
        people = (*p.PERSON_FORMS, *2 * [lists.as_in_a_register(wiki)])
        for pattern, forms in (
            (lists.COMPANY, p.COMPANY_FORMS),
            (lists.PERSON, people),
            (lists.INSTITUTION, p.COMPANY_FORMS),
        ):
            decoys = [stranger, *2 * [p.common_piece, p.as_a_word]]
            if pattern is lists.PERSON:
                decoys = [stranger, p.common_piece, p.with_another_initial]
            for size in (25, 500):
                entities = sample(lists.entities_like(wiki, pattern, 6000, rng), 6000, rng)
                listed, strangers = entities[:size], lists.near_strangers(entities[:size], entities[size:])
                if pattern is not lists.PERSON:
                    listed[::4] = map(p.named_after, listed[::4], cycle(sample(places, size, rng)))
                    listed[1::8] = map(p.named_as, listed[1::8], sample(things, size, rng))
                planter = p.Planter.of(listed, forms, concepts=False)._replace(
                    decoys=decoys, decoy_share=0.3, strangers=strangers, chat=True, noun_slots=nameless
                )
                source = self._source(
                    {"wiki", "nouns"}, self._built([_record(e) for e in listed]), planter, names
                )
                yield replace(source, unmarked_names=False, every_name=True, weight=0.6 * PLANTED_WEIGHT)

    def _symbols_and_products(self) -> tuple[list[small.Record], p.Planter]:
        """Symbols, some of which spell everyday words, and packages named by a plural, among concepts."""
        rng, common = self.rng, [word for word in wordfreq.top_n_list("en", 3000)[30:] if word.isalpha()]
        symbols = [word.upper() for word in sample([word for word in common if 1 < len(word) < 7], 60, rng)]
        symbols += [f"{''.join(sample(ascii_uppercase, 3, rng))}{rng.integers(1, 20)}" for _ in range(20)]
        symbols += [
            f"{a}{b}{c}"
            for a, b, c in zip(
                sample(ascii_uppercase, 12, rng), "aeioumngsalr", cycle(["", "", "2+", "+"]), strict=False
            )
        ]
        symbols += sample(ascii_uppercase, 6, rng)
        plurals = [word for word in sample(common, 400, rng) if word.endswith("s") and word[:-1] in common]
        concepts = [
            p.in_running_text(e.name) for e in lists.entities_like(self.stores["phenotypes"], None, 60, rng)
        ]
        names = [
            *dict.fromkeys([*symbols, *plurals, *concepts, *(f"{symbol}+ cell" for symbol in symbols[60:70])])
        ]
        return [{"id": name, "name": name} for name in names], p.Planter(
            [(name, name) for name in names], [p.broken], [p.as_a_word, p.after_a_noun, p.in_a_compound]
        )

    def _source(self, families: set[str], store: Store, planter: p.Planter, slots: list[p.Slot]) -> Source:
        documents = list(planter.documents(slots, PLANTED_SENTENCES, self.rng))
        return Source(
            families,
            store,
            documents,
            PLANTED_WEIGHT,
            unmarked_names=True,
        )

    def _built(self, entities: list[small.Record]) -> Store:
        out = self.worlds.linkers / f"small-{next(self._numbers)}"
        return Linker.build(entities, out=out, threads=1).store


def _record(entity: Entity) -> small.Record:
    return {"id": entity.id, "name": entity.name, "description": entity.description}


def _alone(entity: Entity) -> Entity:
    return replace(entity, aliases=())


def small_worlds(
    stores: dict[str, Store],
    train: dict[str, list[Document]],
    articles: list[Document],
    rng: np.random.Generator,
) -> Iterator[tuple[str, small.SmallWorld]]:
    def excerpt(world: str, bare: bool) -> small.SmallWorld:
        return small.excerpt(stores[world], sample(train[world], 100, rng), rng, bare=bare)

    def unlabelled() -> small.SmallWorld:
        return small.SmallWorld([], [Document(a.text[:1500], []) for a in sample(articles, 80, rng)])

    concepts = small.common_concepts(stores["wiki"], articles)
    phrases = [concept for concept in concepts if " " in concept["name"]]
    for world, script in (("wiki", "Cyrillic"), ("places", "Hebrew"), ("wiki", "Han")):
        yield world, small.enciphered(excerpt(world, True), script)
    for bare in (True, False):
        for world in FIRST_THREE:
            yield world, excerpt(world, bare)
        yield "wiki", small.renamed(excerpt("wiki", bare), 0.4, rng)
        yield "places", small.renamed(excerpt("places", bare), 0.35, rng)
        some = [c | {"description": None} if bare else c for c in concepts[bare::2]]
        mixed = small.with_concepts(excerpt("wiki", bare), some, capitalised=False)
        yield "wiki", small.renamed(mixed, 0.2, rng)
        entities, documents = small.with_concepts(excerpt("wiki", bare), phrases, capitalised=True)
        yield (
            "wiki",
            small.SmallWorld(entities, [rewriting.abbreviated(d) for d in documents[:30]] + documents[30:]),
        )
        yield "wiki", small.inverted(small.with_concepts(unlabelled(), phrases, capitalised=True))
        for capitalised in (True, False):
            yield "wiki", small.with_concepts(unlabelled(), some, capitalised=capitalised)
