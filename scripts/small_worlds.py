"""Small knowledge bases with labelled text, made from the large ones. Many users bring a list of names."""

import re
from collections import Counter
from collections.abc import Sequence
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from ducklink.kb.store import Store
from ducklink.records import Document, Mention
from scripts.name_lists import Record, sample
from scripts.rewriting import encipher, rewritten

CONCEPT = "concept:"
"""What the ids of concepts begin with."""
_CODES = (
    "{0}",
    "{1}",
    "{0}++",
    "{0}#",
    "{0}{1}",
    "{0}{1}{2}",
    "{0}{3}",
    "{3}{0}",
    "{4} {3}",
    "{4}!",
    "i{4}",
    "{4}{0}",
)


class SmallWorld(NamedTuple):
    entities: list[Record]
    documents: list[Document]


def excerpt(store: Store, documents: list[Document], rng: np.random.Generator, *, bare: bool) -> SmallWorld:
    """Most of the entities that the documents mention, by name alone if `bare`."""
    ids = sorted({m.gold[0] for document in documents for m in document.mentions or () if m.gold})
    rows = dict(zip(store.find(ids).tolist(), ids, strict=True))
    entities = []
    for row in sample([row for row in rows if row >= 0], len(rows) * 2 // 3, rng):
        entity = store.entity(row)
        details = {"description": entity.description, "aliases": list(entity.aliases[:8])}
        entities.append({"id": rows[row], "name": entity.name} | ({} if bare else details))
    return SmallWorld(entities, documents)


def common_concepts(store: Store, documents: Sequence[Document]) -> list[Record]:
    """The entities that the documents most often link by their own name in lower case."""
    uses = Counter(
        (document.text[m.start : m.end], m.gold[0]) for document in documents for m in document.mentions or ()
    )
    concepts = {}
    for (name, id), _ in uses.most_common(12_000):
        if name.islower() and name.replace(" ", "").isalpha() and name == id.replace("_", " ").lower():
            description = store.entity(store.row(id)).description
            concepts[name] = {"id": CONCEPT + name, "name": name, "description": description}
    return list(concepts.values())


def with_concepts(world: SmallWorld, pool: list[Record], *, capitalised: bool) -> SmallWorld:
    """Add concepts that the documents use. Every use is a mention, unless it is part of a longer name."""
    everything = " ".join(document.text for document in world.documents)
    concepts = [concept for concept in pool if f" {concept['name']} " in everything]
    names = sorted((concept["name"] for concept in concepts), key=len, reverse=True)
    use = re.compile(rf"\b({'|'.join(names)})(?:e?s)?\b", re.IGNORECASE | re.ASCII)
    documents = []
    for document in world.documents:
        text, mentions = document.text, list(document.mentions or ())
        for found in use.finditer(text):
            start, end = found.span()
            beside_capital = re.search(r"[A-Z][a-z]+ $", text[max(start - 20, 0) : start])
            proper = text[start].isupper() and (
                beside_capital or re.match(" [A-Z][a-z]", text[end : end + 3])
            )
            if not proper and not any(m.start < end and start < m.end for m in mentions):
                mentions.append(Mention(start, end, (CONCEPT + found[1].lower(),)))
        documents.append(Document(text, mentions))
    written = [c | {"name": c["name"].capitalize()} if capitalised else c for c in concepts]
    return SmallWorld(world.entities + written, documents)


def renamed(world: SmallWorld, share: float, rng: np.random.Generator) -> SmallWorld:
    """Name a share of the entities as products often are: with a word that the text also uses, or a code."""
    chosen = sample(
        [e for e in world.entities if e["name"][0].isupper()], int(share * len(world.entities)), rng
    )
    uses = Counter(word for d in world.documents for word in re.findall(r"(?<= )[a-z]{2,}(?= )", d.text))
    taken = {entity["name"].lower() for entity in world.entities}
    words = sample([word.title() for word, _ in uses.most_common(1500)[50:] if word not in taken], 1500, rng)
    names = {}
    for entity, word in zip(chosen, words, strict=False):
        code = rng.choice(_CODES).format(*sample(ascii_uppercase, 3, rng), rng.integers(2, 400), word)
        names[entity["id"]] = code if rng.random() < 0.3 else word
    entities = [{"id": e["id"], "name": names[e["id"]]} if e["id"] in names else e for e in world.entities]
    documents = [rewritten(d, lambda entity, name: [names.get(entity, name)]) for d in world.documents]
    return SmallWorld(entities, documents)


def inverted(world: SmallWorld) -> SmallWorld:
    """Every other concept is named as in an index, with its last word first."""
    entities = list(world.entities)
    for place, entity in list(enumerate(entities))[::2]:
        if entity["id"].startswith(CONCEPT):
            modifiers, _, head = entity["name"].title().rpartition(" ")
            entities[place] = entity | {"name": f"{head}, {modifiers}"}
    return SmallWorld(entities, world.documents)


def enciphered(world: SmallWorld, script: str) -> SmallWorld:
    def cipher(text: str) -> str:
        return encipher(text, script)

    entities = [{"id": entity["id"], "name": cipher(entity["name"])} for entity in world.entities]
    return SmallWorld(
        entities, [rewritten(d, lambda _, name: [cipher(name)], cipher) for d in world.documents]
    )
